import type {ComponentChildren} from "preact";
import * as format from "../format";

const MOST_ENTRIES = 200;

export function Section({title, children}: {title: string; children?: ComponentChildren}) {
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

export interface Entry {
  name: string;
  value?: ComponentChildren;
  note?: ComponentChildren;
}

/** A section that lists names. With no names there is no section. */
export function Entries({title, entries}: {title: string; entries: Entry[]}) {
  if (!entries.length) return null;
  return (
    <Section title={title}>
      {entries.slice(0, MOST_ENTRIES).map(({name, value, note}) => (
        <div class="entry">
          <div>
            <span class="code" data-tip={name.length > 100 ? format.shortened(name, 1000) : undefined}>
              {name}
            </span>
            {value && <span class="number">{value}</span>}
          </div>
          {note && <small class="prose">{note}</small>}
        </div>
      ))}
      {entries.length > MOST_ENTRIES && (
        <p class="caption">and {format.count(entries.length - MOST_ENTRIES)} more</p>
      )}
    </Section>
  );
}
