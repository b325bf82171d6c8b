import type {Step, Tensor, Timed, Work} from "./data/profile";

export const UNKNOWN = "–";

const whole = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});

export function count(value: number): string {
  return whole.format(value);
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** Milliseconds with no unit, to the digits that the terminal shows. */
export function ms(value: number | null | undefined): string {
  if (value == null) return UNKNOWN;
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size < 0.00005) return "<0.0001";
  return (value < 0 ? "−" : "") + size.toFixed(size >= 100 ? 1 : size >= 10 ? 2 : size >= 1 ? 3 : 4);
}

export function signedMs(value: number): string {
  const digits = ms(Math.abs(value));
  return `${value === 0 || digits.startsWith("<") ? "" : value > 0 ? "+" : "−"}${digits} ms`;
}

/** An estimate is marked wherever it is written. */
export function timed(time: Pick<Timed, "mean_ms" | "basis">): string {
  if (time.mean_ms == null) return UNKNOWN;
  const digits = ms(time.mean_ms);
  return time.basis === "estimated" ? `≈${digits.startsWith("<") ? 0 : digits} ms` : `${digits} ms`;
}

export function percent(share: number | null): string {
  if (share == null) return UNKNOWN;
  const value = 100 * share;
  return value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%`;
}

export function wholePercent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

/** An estimate, unless counters measured it. */
export function ofLimit({of_limit, basis}: Work): string {
  return of_limit == null ? UNKNOWN : (basis === "measured" ? "" : "≈") + wholePercent(of_limit);
}

/** To three digits, for errors and ratios of any size. */
export function figure(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e3 && size < 1e6) return count(value);
  return size === 0 || (size >= 1e-3 && size < 1e6)
    ? String(Number(value.toPrecision(3)))
    : value.toExponential(2);
}

export function rate(perSecond: number): string {
  return perSecond < 100 ? perSecond.toFixed(1) : count(perSecond);
}

export function times(ratio: number): string {
  return `${ratio.toFixed(2)}×`;
}

function scaled(value: number, units: string[], digits = 3): string {
  const step = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(Math.abs(value) * 1.0005) / 3)));
  return `${Number((value / 1000 ** step).toPrecision(digits))} ${units[step]}`;
}

export function bytes(value: number | null): string {
  return value == null ? UNKNOWN : scaled(value, ["B", "kB", "MB", "GB", "TB"]);
}

export function operations(value: number | null): string {
  return value == null ? UNKNOWN : scaled(value, ["op", "kop", "Mop", "Gop", "Top", "Pop"]);
}

export function joules(value: number): string {
  return scaled(value * 1e6, ["µJ", "mJ", "J", "kJ"]);
}

export function watts(value: number): string {
  return `${value.toFixed(1)} W`;
}

export function duration(nanoseconds: number): string {
  return scaled(nanoseconds, ["ns", "µs", "ms", "s"], 4);
}

/** A moment of the trace, to the nanosecond. */
export function instant(nanoseconds: number): string {
  return `${(nanoseconds / 1e6).toFixed(6)} ms`;
}

export function shape(dimensions: Tensor["shape"]): string {
  if (!dimensions) return "";
  return dimensions.length
    ? dimensions.map((size) => (size == null || size < 0 ? "?" : size)).join("×")
    : "scalar";
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Cuts the middle, since names differ at both ends. */
export function shortened(text: string, most: number): string {
  if (text.length <= most) return text;
  const head = Math.max(0, Math.floor((most - 1) * 0.45));
  return `${text.slice(0, head)}…${text.slice(text.length - Math.max(0, most - 1 - head))}`;
}

/** Cuts the end. */
export function clipped(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, Math.max(0, most - 1))}…`;
}

/** Cuts the start. */
export function tail(text: string, most: number): string {
  return text.length <= most ? text : `…${text.slice(text.length - most + 1)}`;
}

export function titleAndName({title, name}: Step, most: number): string {
  return [...new Set([title, name])].map((text) => shortened(text, most)).join("\n");
}

export function layerTip(layer: Step): string {
  const facts = [layer.type, layer.precision, layer.device === "gpu" ? null : layer.device.toUpperCase()];
  const time =
    layer.mean_ms == null ? "No time" : `${timed(layer)} · ${percent(layer.share)} · ${layer.basis}`;
  return [titleAndName(layer, 240), time, facts.filter(Boolean).join(" · ")].join("\n");
}
