// Counters, memory and energy, as in schema/parts.
import type {Basis} from "./profile";

export type Counters = Record<
  | `${"dram_read" | "dram_write" | "l2"}_bytes`
  | `${"sm" | "tensor" | "memory"}_share`
  | "occupancy"
  | "waves",
  number | null
>;

export interface LiveMemory {
  /** While each layer runs. */
  bytes: number[];
  peak_bytes: number;
  peak_layer: number;
  unknown_layers: number;
  tensors: {name: string; bytes: number; layer: number; module: string}[];
  modules: {name: string; bytes: number}[];
}

export type MemorySize =
  `${"engine" | "weights" | "activation" | "scratch" | "context" | "process_peak"}_bytes`;

export interface Memory extends Record<MemorySize, number | null> {
  weights_basis: Basis;
  process_peak_basis: Basis;
  live: LiveMemory | null;
}

export interface Energy {
  source: string;
  joules: number | null;
  watts: number;
  idle_watts: number | null;
  seconds: number;
  inferences: number;
}
