// Names for the parts of `layerscope show --json`. `npm run types` generates its type from the schema.
import type {LayerscopeShowJson} from "./generated/profile";

/** The schema lets older releases lack a key, but a page always holds the JSON of its own release. */
export type Whole<T> = T extends object ? {[Key in keyof T]-?: Whole<T[Key]>} : T;
type Known<T> = NonNullable<T>;

export type Profile = Whole<LayerscopeShowJson>;

export type Layer = Profile["layers"][number];
/** One kernel of a compiled region, or what a layer has in common with it. */
export type Step = Pick<Layer, keyof Layer & keyof Layer["steps"][number]>;
export type Timed = Pick<Layer, "mean_ms" | "share" | "basis">;
export type Basis = Timed["basis"];
export type Spread = Known<Layer["spread"]>;
export type Tensor = Layer["inputs"][number];
export type Work = Known<Layer["work"]>;
export type Counters = Known<Layer["counters"]>;
export type Finding = Profile["findings"][number];
export type Roofline = Known<Profile["roofline"]>;
export type Model = Known<Profile["model"]>;
export type ModelNode = Model["nodes"][number];
export type Stage = Profile["stages"][number];
export type Frame = Known<Profile["frame"]>;

export type Trace = Known<Profile["trace"]>;
export type EngineTiming = Trace["engines"][number];
export type Breakdown = Known<EngineTiming["ledger"]>;
export type SlowInference = EngineTiming["slowest"][number];

export type Memory = Profile["memory"];
export type MemorySize = keyof Memory & `${string}_bytes`;
export type LiveMemory = Known<Memory["live"]>;
export type Energy = Known<Profile["energy"]>;

export type Load = Known<Profile["load"]>;
export type Point = Load["points"][number];
export type Growth = Load["growth"][number];

export type Accuracy = Known<Profile["accuracy"]>;
export type OutputError = Accuracy["outputs"][number];
export type Fix = Known<Accuracy["fix"]>;
export type Cause = Fix["causes"][number];
export type Tuning = Known<Profile["tuning"]>;
export type Trial = Tuning["trials"][number];
export type Quantization = Known<Trial["quantization"]>;
export type NodeChoice = Quantization["nodes"][number];
export type BatchPoint = Tuning["batches"][number];
export type Reproduction = Known<Profile["reproduce"]>;
