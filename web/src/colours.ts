// Colours are CSS variables (styles/theme.css), so that a change of theme needs no new drawing.
import type {Stage, Step} from "./data/profile";

export const HEAT_STEPS = 7;

const PRECISIONS = ["fp32", "tf32", "fp16", "bf16", "fp8", "int8", "fp4", "int4"];

/** From 0 for no time to HEAT_STEPS - 1 for `most`. */
export function heatStep(value: number | null, most: number): number {
  if (value == null || most <= 0) return 0;
  return Math.max(0, Math.min(HEAT_STEPS - 1, Math.floor((HEAT_STEPS * value) / most)));
}

/** A layer has the same colour in every view. This is its CSS variable; its text's has "-ink" added. */
export function layerColourName(layer: Step, hottestMs: number): string {
  if (layer.device === "dla") return "dla";
  return layer.role === "reformat" ? "reformat" : `heat${heatStep(layer.mean_ms, hottestMs)}`;
}

export function layerColour(layer: Step, hottestMs: number): string {
  return `var(--${layerColourName(layer, hottestMs)})`;
}

/** An engine's stage looks like its kernels, and the program's own stages take two colours in turn. */
export function stageColourName(stages: Stage[], id: number): string {
  const {kind} = stages[id];
  if (kind === "engine") return "kernel";
  if (kind === "copies") return "copy";
  if (kind === "other") return "setup";
  return id % 2 ? "module" : "operator";
}

export function precisionColour(precision: string | null): string {
  return precision && PRECISIONS.includes(precision) ? `var(--${precision})` : "var(--neutral)";
}

/** Math.max(...values) overflows the stack on a long list. */
export function largest<T>(items: readonly T[], value: (item: T) => number | null): number {
  return items.reduce((most, item) => Math.max(most, value(item) ?? 0), 0);
}
