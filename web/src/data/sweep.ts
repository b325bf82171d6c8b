// schema/parts/load.json and board.json.

export interface Point {
  label: string;
  batch: number | null;
  context: number | null;
  phase: string | null;
  items_per_inference: number;
  items_per_second: number | null;
  p50_ms: number | null;
  p99_ms: number | null;
  model_share: number | null;
  memory_bytes: number | null;
  memory_basis: string | null;
  note: string | null;
  within_limit: boolean;
}

export interface Growth {
  from: number;
  to: number;
  by: string;
  parts: {name: string; from_ms: number; to_ms: number}[];
}

export interface Load {
  best: number | null;
  p99_limit_ms: number | null;
  over_shapes: boolean;
  includes_profiler: boolean;
  points: Point[];
  growth: Growth[];
  settings: {host: string; file: string; text: string}[];
}

export interface Board {
  power_mode: string | null;
  gpu_mhz: number | null;
  clocks_locked: boolean | null;
}

export interface Overlap {
  streams: number;
  slowdown: number | null;
}
