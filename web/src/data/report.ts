// What src/present/report adds to the profile for this page.
import type {Diff} from "./diff";
import type {Basis, Breakdown, Profile, Spread, Timed} from "./profile";

export const GROUPINGS = ["module", "source", "type", "precision", "tactic", "kernel"] as const;
/** A "part" is one of the modules that best divide the model, with like blocks folded. */
export type GroupingName = (typeof GROUPINGS)[number] | "reformat" | "part";

export interface Members {
  layers: number[];
  /** Of the compiled regions among `layers`, where only some of their steps belong. */
  steps: [layer: number, step: number][];
}

/** What a layer or a step gives to a group, where that is not simply its time. */
export interface Part extends Timed {
  layer: number;
  step: number | null;
}

export interface Group extends Members, Timed {
  name: string;
  partial: Part[];
}

export interface Module extends Group {
  label: string;
  parent: number | null;
  /** What is in none of its children. */
  own: Timed;
}

/** A stretch of consecutive layers. */
export interface Fold extends Timed {
  kind: "engine" | "module" | "repeat" | "block" | "quiet";
  label: string;
  module: number | null;
  /** How much of that module. "all" is the module and nothing else. */
  holds: "all" | "most" | "part" | null;
  first: number;
  last: number;
  count: number;
  parent: number;
}

/** Rows that are alike, as one kernel is in each repeat of a block. */
export interface RowSum extends Members, Timed {
  name: string;
  /** What it computes. */
  title: string;
  placed_by: string | null;
  is_divided: boolean;
  count: number;
}

export interface RegionModule extends Members, Timed {
  name: string;
  label: string;
  parent: number | null;
  repeats: number;
  each_ms: number | null;
  is_compiled: boolean;
  kernels: RowSum[];
}

export interface Regions {
  layers: number[];
  evidence: RowSum[];
  folded: RegionModule[];
  unfolded: RegionModule[];
}

export interface Outlier {
  inference: number;
  ms: number;
  excess_ms: number;
}

export interface Series {
  measure: "latency" | "gpu" | "host" | "layers";
  /** Null unless it is from a trace. */
  engine: number | null;
  /** Null unless that engine ran on several. */
  gpu: number | null;
  spread: Spread;
  count: number;
  inferences: number[];
  ms: number[];
  histogram: {start_ms: number; bin_ms: number; counts: number[]; beyond: number};
  outlier_above_ms: number;
  outlier_count: number;
  outliers: Outlier[];
}

/** Columns with a cell for each event. -1 is none, and "steps" of a start or a launch add up. */
export interface Lane {
  label: string;
  busy_percent: number[];
  start_steps: number[];
  durations: number[];
  names: number[];
  /** Null in a lane of CUDA calls. */
  work: Record<
    "layers" | "steps" | "inferences" | "kinds" | "gpus" | "streams" | "bytes" | "launch_steps",
    number[]
  > | null;
}

/** In nanoseconds. */
export interface Stretch {
  start: number;
  end: number;
}

export interface Inference extends Stretch {
  id: number;
  /** Null for one that the report's times leave out, as in the warm-up. */
  latency_ms: number | null;
  queued_ms: number | null;
  engine: number;
  gpu: number;
  phase: string;
}

export interface Timeline {
  end: number;
  names: string[];
  kinds: string[];
  typical: number | null;
  slowest: number | null;
  aggregated: string | null;
  detailed: Stretch[];
  /** Where the recorder was off. */
  pauses: Stretch[];
  /** One for each of the trace's. */
  phases: Stretch[];
  lanes: Lane[];
  stage_lanes: {label: string; spans: (Stretch & {stage: number})[]}[];
  inferences: Inference[];
}

export interface Sizes {
  bytes: number | null;
  layers: {layer: number; bytes: number; share: number | null}[];
}

export interface Report {
  profile: Profile;
  diff: Diff | null;
  title: string;
  headline: {label: string; advice: string; mean_ms: number | null; basis: Basis};
  total_basis: Basis;
  engine_titles: string[];
  /** One for each of the profile's: its saving as a share, and the rows that its message counts. */
  findings: (Members & {share: number | null; count: number})[];
  slowest: number[];
  rest: Group;
  groupings: Record<GroupingName, Group[]>;
  reformats: Timed;
  modules: Module[];
  /** For each layer, its module and then its steps'. */
  homes: (number | null)[][];
  folds: Fold[];
  regions: Regions | null;
  sizes: {weights: Sizes; outputs: Sizes; unsized_layers: number; from_model: boolean};
  series: Series[];
  /** One for each of the trace's engines: where its slowest inferences and their gaps are, and its time breakdown as shares. */
  timings: {slowest: {inference: number; gap: number[] | null}[]; shares: Breakdown | null}[];
  timeline: Timeline | null;
}
