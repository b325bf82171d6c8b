// A row is a layer, or one step of a compiled region.
import {memo} from "../ui/memo";
import type {Step} from "./profile";
import type {Part, Report} from "./report";

export interface Row {
  row: Step;
  layer: number;
  step: number | null;
}

export function rowAt(report: Report, layer: number, step: number | null): Step {
  const whole = report.profile.layers[layer];
  return whole.steps[step ?? -1] ?? whole;
}

/** In execution order, with each region's steps in its place. */
export const finestRows = memo((report: Report): Row[] =>
  report.profile.layers.flatMap((layer): Row[] =>
    layer.steps.length
      ? layer.steps.map((row, step) => ({row, layer: layer.id, step}))
      : [{row: layer, layer: layer.id, step: null}],
  ),
);

/** Such as "(no module)", which is all there is when names have no paths. */
export function isLeftovers(module: {label: string}): boolean {
  return module.label.startsWith("(");
}

/** The module that has most of a row's time. */
export function moduleOf(report: Report, layer: number, step: number | null): number | null {
  const [own, ...steps] = report.homes[layer];
  const id = steps[step ?? -1] ?? own;
  return id == null || isLeftovers(report.modules[id]) ? null : id;
}

/** Looks up what a row gives to a group, where that is not simply its time. */
export function partsOf(partial: Part[] = []): (layer: number, step: number | null) => Part | undefined {
  const parts = new Map(partial.map((part) => [`${part.layer} ${part.step}`, part]));
  return (layer, step) => parts.get(`${layer} ${step}`);
}
