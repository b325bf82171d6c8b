// The part of schema/diff.schema.json that the page draws, and its waterfalls.

export interface DiffGroup {
  name: string;
  before: string[];
  after: string[];
  before_ms: number;
  after_ms: number;
  delta_ms: number;
  cause: string;
  detail: string | null;
  matched_by: string | null;
  runs: {layers: number[]}[];
}

export interface Step {
  /** Of a group or a cause; -1 for all the smaller ones together. */
  index: number;
  count: number;
  from_ms: number;
  delta_ms: number;
}

export interface Diff {
  warnings: string[];
  runs: {label: string; gpu: string | null; layer_count: number}[];
  before_ms: number;
  after_ms: number;
  delta_ms: number;
  gate: {measure: string; before_ms: number; after_ms: number; noise_ms: number};
  groups: DiffGroup[];
  causes: {cause: string; delta_ms: number; groups: number}[];
  quantization_advice: string | null;
  stages: {name: string; ms: (number | null)[]}[];
  modules: {name: string; ms: (number | null)[]}[];
  types: {name: string; ms: (number | null)[]}[];
  precisions: {name: string; ms: (number | null)[]}[];
  group_steps: Step[];
  cause_steps: Step[];
  speedup: number | null;
  slowdown: number | null;
  within_noise: boolean;
  outside_ms: number | null;
}
