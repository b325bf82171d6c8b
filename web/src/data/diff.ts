// `layerscope diff --json`, and the waterfalls that the page gets with it.
import type {LayerscopeDiffJson} from "./generated/diff";
import type {Whole} from "./profile";

export type DiffGroup = Diff["groups"][number];

export interface Step {
  /** Of a group or a cause; -1 for all the smaller ones together. */
  index: number;
  count: number;
  from_ms: number;
  delta_ms: number;
}

export interface Diff extends Whole<LayerscopeDiffJson> {
  group_steps: Step[];
  cause_steps: Step[];
  speedup: number | null;
  slowdown: number | null;
  within_noise: boolean;
  outside_ms: number | null;
}
