// The results of `tune` and `accuracy`, as in schema/parts/trials.json.

export interface OutputError {
  name: string;
  max_abs: number | null;
  error: number | null;
  cosine: number | null;
  nonfinite: number;
  same_shape: boolean;
  by_metric: boolean;
  passed: boolean;
}

export interface Metric {
  name: string;
  drop: number | null;
  drop_interval: number[] | null;
  max_drop: number;
  verdict: string;
  summary: string;
}

export interface Cause {
  node: string;
  cause: string;
  value: number | null;
  keep: string[];
}

export interface Fix {
  causes: Cause[];
  keep_fp32: string[];
  smallest: boolean;
  outputs: OutputError[];
  gpu_ms: number | null;
  cost_ms: number | null;
  metric: Metric | null;
}

export interface Accuracy {
  outputs: OutputError[];
  passed: boolean;
  metric: Metric | null;
  tolerance: number;
  least_cosine: number | null;
  precision: string | null;
  reference: string;
  random_inputs: boolean;
  fix: Fix | null;
  builds: number;
  notes: string[];
}

export interface NodeChoice {
  node: string;
  module: string | null;
  spared: "unsuited" | "speed" | "accuracy" | null;
  why: string | null;
}

export interface Quantization {
  type: string;
  rest: string;
  summary: string;
  nodes: NodeChoice[];
}

export interface Trial {
  id: number;
  parent: number | null;
  change: string;
  description: string;
  finding: string | null;
  predicted_ms: number | null;
  predicted_range_ms: number[] | null;
  changes_feeding: boolean;
  gpu_ms: number | null;
  interval_ms: number[] | null;
  gain_ms: number | null;
  margin_ms: number | null;
  accuracy: Accuracy | null;
  quantization: Quantization | null;
  memory_bytes: number | null;
  verdict: string;
  note: string | null;
  warnings: string[];
}

export interface BatchPoint {
  batch: number;
  gpu_ms: number | null;
  p99_ms: number | null;
  items_per_s: number | null;
  note: string | null;
}

export interface Tuning {
  baseline: number;
  best: number | null;
  speedup: number | null;
  checked: boolean;
  trials: Trial[];
  front: number[];
  batches: BatchPoint[];
}

export type Reproduction = Record<"layerscope" | "trtexec" | "python", string>;
