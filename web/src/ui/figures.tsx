// Every number is drawn by one of these, straight from its place in the data.
import {origin} from "../data/origin";
import type {Basis, Timed} from "../data/profile";
import * as format from "../format";

/** The members of T that hold a number, if anything. */
type Numeric<T> = {[Key in keyof T]-?: T[Key] extends number | null | undefined ? Key : never}[keyof T];

interface Props<T> {
  of: T;
  field: Numeric<T>;
}

export function Figure<T extends object>({of, field, as}: Props<T> & {as: (value: number) => string}) {
  const value = of[field] as number | null;
  return <span {...origin(of, field)}>{value == null ? format.UNKNOWN : as(value)}</span>;
}

/** Milliseconds, drawn as measured, derived or estimated. */
export function Ms<T extends object>({of, field, basis}: Props<T> & {basis: Basis}) {
  const mean_ms = of[field] as number | null;
  const [digits, unit] = format.timed({mean_ms, basis}).split(" ");
  return (
    <span
      class={`time ${mean_ms == null ? "" : basis}`}
      data-tip={mean_ms == null || basis === "measured" ? undefined : format.capitalised(basis ?? "")}
      {...origin(of, field)}
    >
      {digits}
      {unit && <small> {unit}</small>}
    </span>
  );
}

export function Time({of}: {of: Pick<Timed, "mean_ms" | "basis">}) {
  return <Ms of={of} field="mean_ms" basis={of.basis} />;
}

export function Share({of}: {of: {share: number | null}}) {
  return <Figure of={of} field="share" as={format.percent} />;
}

/** A number, or the length of a list. */
export function Count<T extends object>({of, field, noun}: {of: T; field: keyof T; noun?: string}) {
  const value = of[field];
  const count = Array.isArray(value) ? value.length : Number(value);
  return <span {...origin(of, field)}>{noun ? format.counted(count, noun) : format.count(count)}</span>;
}
