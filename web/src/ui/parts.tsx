// The small pieces that every view is made of.
import type {ComponentChildren} from "preact";
import {HEAT_STEPS, precisionColour} from "../colours";
import type {Basis} from "../data/profile";
import * as format from "../format";
import {Icon} from "./icons";
import {Command, Prose} from "./prose";

export function classes(...names: (string | false | null | undefined)[]): string {
  return names.filter(Boolean).join(" ");
}

interface CardProps {
  title: string;
  note?: ComponentChildren;
  class?: string;
  children?: ComponentChildren;
}

export function Card(props: CardProps) {
  return (
    <section class={classes("card", props.class)} aria-label={props.title}>
      <div class="card-head">
        <h2>{props.title}</h2>
        {props.note && <div class="note">{props.note}</div>}
      </div>
      {props.children}
    </section>
  );
}

export interface Missing {
  what: string;
  remedy: string;
  command: string;
}

export function Empty({what, remedy, command}: Missing) {
  return (
    <div class="empty">
      <Icon name="file" />
      <h2>{what}</h2>
      <p>
        <Prose text={remedy} />
      </p>
      <Command text={command} />
    </div>
  );
}

export function Remarks({title, lines}: {title: string; lines: string[]}) {
  if (!lines.length) return null;
  return (
    <Card title={title}>
      <ul class="remarks">
        {lines.map((line) => (
          <li>
            <Prose text={line} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function NoTimes() {
  return (
    <p class="muted">
      <Prose text="No layer has a time. Add the file that trtexec writes with --exportProfile." />
    </p>
  );
}

/** `part` is from 0 to 1. Estimates are hatched. */
export function Bar({part, basis, colour}: {part: number; basis?: Basis; colour?: string}) {
  const width = `${part > 0 ? Math.min(100, 100 * part) : 0}%`;
  return (
    <span class="bar">
      {part > 0 && <i class={classes(basis)} style={{width, backgroundColor: colour ?? "var(--bar)"}} />}
    </span>
  );
}

/** For an SVG whose estimates have `fill="url(#hatch)"`. */
export function Hatch() {
  return (
    <pattern id="hatch" width="7" height="7" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
      <path class="hatch" d="M1 0v7" />
    </pattern>
  );
}

export function Swatch({colour, children}: {colour: string; children?: ComponentChildren}) {
  return (
    <span class="swatch">
      <i style={{backgroundColor: colour}} />
      {children}
    </span>
  );
}

export function Precision({name}: {name: string | null}) {
  return name ? <Swatch colour={precisionColour(name)}>{name}</Swatch> : <span />;
}

export function HeatKey({mostMs}: {mostMs: number}) {
  return (
    <span class="heat-key scale">
      0
      <span>
        {Array.from({length: HEAT_STEPS}, (_, step) => (
          <i style={{backgroundColor: `var(--heat${step})`}} />
        ))}
      </span>
      {format.ms(mostMs)} ms
    </span>
  );
}

export function Stat({label, children}: {label: string; children: ComponentChildren}) {
  return (
    <div class="stat">
      <span>{label}</span>
      <b>{children}</b>
    </div>
  );
}

/** A view's main result. */
export function Headline(props: {label: string; class?: string; children: ComponentChildren}) {
  return (
    <div class="headline">
      <span>{props.label}</span>
      <b class={props.class}>{props.children}</b>
    </div>
  );
}

export function Link({onClick, children}: {onClick: () => void; children: ComponentChildren}) {
  return (
    <button class="link" onClick={onClick}>
      {children}
    </button>
  );
}

export type Fact = [label: string, value: ComponentChildren];

/** Rows with no value are left out. */
export function Facts({rows}: {rows: Fact[]}) {
  const known = rows.filter(([, value]) => value != null && value !== false && value !== "");
  return <dl class="facts">{known.map(([label, value]) => [<dt>{label}</dt>, <dd>{value}</dd>])}</dl>;
}

interface ChoiceProps<T> {
  label: string;
  options: [value: T, text: string][];
  value: T;
  onChange: (value: T) => void;
}

export function Segments<T>({label, options, value, onChange}: ChoiceProps<T>) {
  return (
    <div class="segments" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <button aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </div>
  );
}

export function Menu<T>({label, options, value, onChange}: ChoiceProps<T>) {
  const choose = (event: Event) => onChange(options[(event.target as HTMLSelectElement).selectedIndex][0]);
  return (
    <select aria-label={label} onChange={choose} value={options.findIndex(([option]) => option === value)}>
      {options.map(([, text], index) => (
        <option value={index}>{format.shortened(text, 80)}</option>
      ))}
    </select>
  );
}
