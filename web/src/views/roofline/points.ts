// The rows that can be set against a limit, sorted under the roof that each is held to.
import type {Roofline, Work} from "../../data/profile";
import type {Report} from "../../data/report";
import {finestRows} from "../../data/rows";
import type {Row} from "../../data/rows";
import {memo} from "../../ui/memo";

export interface Point extends Row {
  work: Work;
  intensity: number;
  rate: number;
}

export interface Roof {
  /** Null for rows whose arithmetic is not known, which have only the memory's limit. */
  ceiling: Roofline["ceilings"][number] | null;
  name: string;
  /** Slowest first. */
  points: Point[];
}

/** A region's steps stand in its place, if their work is known. Slowest first. */
export const workingRows = memo((report: Report): Row[] => {
  const {layers} = report.profile;
  const isOpened = layers.map(({steps}) => steps.some((step) => step.work?.intensity));
  return finestRows(report)
    .flatMap((one) =>
      isOpened[one.layer] ? [one] : one.step ? [] : [{row: layers[one.layer], layer: one.layer, step: null}],
    )
    .sort((a, b) => (b.row.mean_ms ?? 0) - (a.row.mean_ms ?? 0));
});

export const pointsOf = memo((report: Report): Point[] =>
  workingRows(report).flatMap((one) => {
    const {work} = one.row;
    return work?.intensity && work.operations_per_s
      ? [{...one, work, intensity: work.intensity, rate: work.operations_per_s}]
      : [];
  }),
);

function roofOver(gpu: Roofline, points: Point[]): Roof {
  const alike = gpu.ceilings.filter((one) => one.operations_per_s === points[0].work.peak_operations_per_s);
  const inUse = alike.filter(({math}) => points.some(({row, work}) => (work.math ?? row.precision) === math));
  const ceilings = inUse.length ? inUse : alike;
  if (!ceilings.length) return {ceiling: null, name: "Unknown arithmetic", points};
  const maths = [...new Set(ceilings.map(({math}) => math.toUpperCase()))].join(" or ");
  const cores = new Set(ceilings.map((one) => (one.tensor_cores ? "Tensor Cores" : "CUDA cores")));
  return {ceiling: ceilings[0], name: `${maths} on ${[...cores].join(" or ")}`, points};
}

/** The roof with the most time under it comes first. */
export const roofsOf = memo((report: Report): Roof[] => {
  const byPeak = new Map<number | null, Point[]>();
  for (const point of pointsOf(report)) {
    const peak = point.work.peak_operations_per_s;
    if (!byPeak.get(peak)?.push(point)) byPeak.set(peak, [point]);
  }
  const weight = (points: Point[]) => points.reduce((sum, {row}) => sum + (row.mean_ms ?? 0), 0);
  return [...byPeak.values()]
    .sort((a, b) => weight(b) - weight(a))
    .map((points) => roofOver(report.profile.roofline as Roofline, points));
});
