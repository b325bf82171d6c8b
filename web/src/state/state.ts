// Everything that decides what the page shows, and its form in the URL's fragment.
import {GROUPINGS} from "../data/report";

export const VIEW_NAMES = [
  "summary",
  "layers",
  "model",
  "graph",
  "roofline",
  "latency",
  "timeline",
  "diff",
  "regions",
  "resources",
  "tuning",
  "accuracy",
] as const;
export type ViewName = (typeof VIEW_NAMES)[number];

export const SORT_KEYS = ["time", "order", "name", "type", "precision", "limit"] as const;

/** Whatever cannot be read is the usual value, which is left out of the URL. */
interface Field<T> {
  usual: T;
  read(text: string): T | undefined;
  write(value: T): string;
}

/** More than any report has folds or groups. */
const MOST_IDS = 100_000;

const words: Field<string> = {usual: "", read: (text) => text, write: String};
const name: Field<string | null> = {...words, usual: null};
const flag: Field<boolean> = {usual: false, read: (text) => text === "true", write: String};

const id: Field<number | null> = {
  usual: null,
  read: (text) => (/^\d{1,9}$/.test(text) ? Number(text) : undefined),
  write: String,
};

function oneOf<T extends string, Usual extends T | null>(all: readonly T[], usual: Usual): Field<T | Usual> {
  return {usual, read: (text) => all.find((one) => one === text), write: String};
}

function numbers(count: number, isSound: (values: number[]) => boolean): Field<number[] | null> {
  const read = (text: string) => {
    const values = text.split(",").map(Number);
    return values.length === count && values.every(Number.isFinite) && isSound(values) ? values : undefined;
  };
  return {usual: null, read, write: (values) => String(values)};
}

/** As "0-4,7". */
const ids: Field<ReadonlySet<number> | null> = {
  usual: null,
  read(text) {
    const found = new Set<number>();
    for (const [, first, last = first] of text.matchAll(/(\d{1,9})(?:-(\d{1,9}))?/g)) {
      for (let one = Number(first); one <= Number(last) && found.size < MOST_IDS; one++) found.add(one);
    }
    return found;
  },
  write(set) {
    const sorted = [...(set ?? [])].sort((a, b) => a - b);
    const firsts = sorted.filter((one) => !set?.has(one - 1));
    const lasts = sorted.filter((one) => !set?.has(one + 1));
    return firsts.map((first, at) => (first === lasts[at] ? first : `${first}-${lasts[at]}`)).join(",");
  },
};

/** Of the trace, in nanoseconds. */
const stretch = numbers(2, ([start, end]) => start < end);

const FIELDS = {
  view: oneOf(VIEW_NAMES, "summary"),

  // The selection, which all views share.
  layer: id,
  step: id,
  /** A kind and an index, such as "type:2" or "finding:0". Never set together with `layer`. */
  group: name,
  inference: id,
  /** Its place among the timeline's events. */
  event: id,
  /** Of the ONNX model. */
  node: id,

  // Layers
  filter: words,
  type: name,
  precision: name,
  /** A role or a device. */
  kind: name,
  engine: id,
  by: oneOf(GROUPINGS, null),
  sort: oneOf(SORT_KEYS, "time"),
  reversed: flag,
  open: ids,

  // Model
  module: id,

  // Graph
  onnx: flag,
  unfolded: ids,
  search: words,
  camera: numbers(3, ([, , scale]) => scale > 0),

  // Latency
  series: id,
  /** An inference of a run that was not traced, whose numbers mean nothing in the timeline. */
  sample: id,

  // Timeline
  time: stretch,
  measure: stretch,
  find: words,

  // ForeignNode
  each: flag,
  expanded: ids,

  // Tuning
  trial: id,
};

export type State = {[Key in keyof typeof FIELDS]: (typeof FIELDS)[Key]["usual"]};

const ENTRIES = Object.entries(FIELDS) as [keyof State, Field<unknown>][];

export function parseState(fragment: string): State {
  const given = new URLSearchParams(fragment.replace(/^#/, ""));
  const value = (text: string | null, field: Field<unknown>) =>
    (text == null ? undefined : field.read(text)) ?? field.usual;
  return Object.fromEntries(ENTRIES.map(([key, field]) => [key, value(given.get(key), field)])) as State;
}

export function fragmentOf(state: State): string {
  const unusual = ENTRIES.filter(([key, field]) => key === "view" || state[key] !== field.usual);
  const text = String(new URLSearchParams(unusual.map(([key, field]) => [key, field.write(state[key])])));
  return `#${text.replace(/%2C|%3A/g, decodeURIComponent)}`;
}

export function toggled(set: ReadonlySet<number> | null, one: number): Set<number> {
  const result = new Set(set);
  if (!result.delete(one)) result.add(one);
  return result;
}
