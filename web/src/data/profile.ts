// The part of `layerscope show --json` that the page draws. Unknown is null.
import type {Counters, Energy, Memory} from "./resources";
import type {Board, Load, Overlap} from "./sweep";
import type {Accuracy, Reproduction, Tuning} from "./trials";

export type Basis = "measured" | "derived" | "estimated" | null;

export interface Timed {
  mean_ms: number | null;
  /** Of the sum of all layers. */
  share: number | null;
  basis: Basis;
}

export type Spread = Record<
  `${"mean" | "median" | "min" | "max" | "p90" | "p99" | "stddev"}_ms`,
  number | null
>;

export interface Tensor {
  name: string;
  shape: number[] | null;
  dtype: string | null;
  format: string | null;
}

export interface Work {
  operations: number | null;
  bytes: number | null;
  intensity: number | null;
  operations_per_s: number | null;
  bytes_per_s: number | null;
  math: string | null;
  tensor_cores: boolean | null;
  peak_operations_per_s: number | null;
  limit_ms: number | null;
  of_limit: number | null;
  bound: string | null;
  verdict: string | null;
  /** Of `bound`, `limit_ms` and `of_limit`. */
  basis: Basis;
  bytes_basis: Basis;
  above_peak: string | null;
}

export interface Layer extends Timed {
  id: number;
  engine: number;
  name: string;
  /** What it computes and where. Its name, where nothing tells. */
  title: string;
  reported_ms: number | null;
  sources: string[];
  role: string;
  device: string;
  type: string | null;
  precision: string | null;
  layer_type: string | null;
  tactic: string | null;
  spread: Spread | null;
  inputs: Tensor[];
  outputs: Tensor[];
  kernels: {name: string; calls: number; mean_ms: number; is_copy: boolean}[];
  work: Work | null;
  counters: Counters | null;
  estimated_joules: number | null;
  placed_by: string | null;
  source_shares: number[];
  steps: Step[];
}

/** One kernel of a compiled region. */
export type Step = Omit<Layer, "id" | "engine" | "steps">;

export interface Finding {
  id: string;
  severity: string;
  message: string;
  evidence: string[];
  fix: string;
  command: string | null;
  layers: number[];
  at_stake_ms: number | null;
}

export interface Roofline {
  gpu: string;
  source: string;
  basis: Basis;
  bytes_per_s: number;
  ceilings: {math: string; tensor_cores: boolean; operations_per_s: number}[];
}

export interface ModelNode extends Omit<Timed, "share"> {
  id: number;
  name: string;
  op: string;
  inputs: number[];
  status: string;
  reason: string | null;
  layers: number[];
  shape: number[] | null;
}

export interface Model {
  path: string;
  nodes: ModelNode[];
}

/** Of one inference's wall time. */
export type Breakdown = Record<
  `${"wall" | "kernels" | "copies" | "operators" | "other_work" | "launch" | "gaps" | "sync" | "host"}_ms`,
  number
>;

export interface SlowInference {
  latency_ms: number;
  excess_ms: number;
  cause: string | null;
  layer: number | null;
  cause_ms: number | null;
}

export interface EngineTiming {
  engine: number;
  inferences: number;
  latency: Spread | null;
  gpu: Spread | null;
  ledger: Breakdown | null;
  slowest: SlowInference[];
}

export interface Trace {
  overlap: Overlap | null;
  phases: {kind: string; start_ms: number; end_ms: number; evidence: string}[];
  kernels: {name: string; calls: number; sum_ms: number; layers: number[]}[];
  engines: EngineTiming[];
  shapes: {id: number; engine: number; inferences: number; total_ms: number; shown: boolean}[];
  tensorrt_share: number | null;
}

export interface Stage {
  name: string;
  mean_ms: number;
  basis: Basis;
  cpu_ms: number | null;
  gpu_ms: number | null;
  wait_ms: number | null;
  /** Null for one that runs beside the loop. */
  share: number | null;
  engine: number | null;
  kind: string;
  place: string | null;
  parts: {name: string; place: string | null; depth: number; mean_ms: number}[];
}

export interface Frame {
  unit: string;
  source: string;
  count: number | null;
  mean_ms: number;
  period_ms: number | null;
  per_second: number | null;
  per_second_without_engines: number | null;
  slowest: number;
  overlaps: boolean;
  includes_profiler: boolean;
}

export interface Profile {
  inputs: {path: string; format: string}[];
  warnings: string[];
  run: Record<"gpu" | "tensorrt" | "command" | "model" | "precision", string | null> & {
    throttling: string[];
    board: Board | null;
  };
  engines: {id: number; name: string; iterations: number | null; total_ms: number | null}[];
  iterations: number | null;
  total_ms: number | null;
  latency: Record<`${"host" | "gpu" | "enqueue" | "h2d" | "d2h"}_ms` | "throughput_qps", number | null> & {
    includes_profiler: boolean;
    untraced: {inferences: number; enqueue: Spread} | null;
    spread: Record<"host" | "gpu", Spread | null>;
  };
  stages: Stage[];
  frame: Frame | null;
  load: Load | null;
  layers: Layer[];
  edges: {from: number; to: number}[];
  trace: Trace | null;
  model: Model | null;
  roofline: Roofline | null;
  memory: Memory;
  energy: Energy | null;
  accuracy: Accuracy | null;
  tuning: Tuning | null;
  reproduce: Reproduction | null;
  findings: Finding[];
  notes: {text: string}[];
}
