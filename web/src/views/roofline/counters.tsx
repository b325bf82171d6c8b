// What the GPU's hardware counters measured.
import type {Counters} from "../../data/profile";
import * as format from "../../format";
import {briefName} from "../../names";
import type {Page} from "../../state/page";
import {useState} from "preact/hooks";
import {Figure, Time} from "../../ui/figures";
import {Bar, Card, classes, Link, Swatch} from "../../ui/parts";
import {workingRows} from "./points";

const FIRST_ROWS = 12;
const MORE_ROWS = 100;

export const ACTIVITIES: [keyof Counters, string][] = [
  ["sm_share", "SMs"],
  ["tensor_share", "Tensor Cores"],
  ["memory_share", "Memory"],
  ["occupancy", "Occupancy"],
];

export function Activity({counters, field}: {counters: Counters; field: keyof Counters}) {
  return (
    <span class="activity">
      <Bar part={counters[field] ?? 0} />
      <Figure of={counters} field={field} as={format.wholePercent} />
    </span>
  );
}

export function CountersCard({page}: {page: Page}) {
  const [limit, setLimit] = useState(FIRST_ROWS);
  const counted = workingRows(page.report).filter(({row}) => row.counters);
  if (!counted.length) return null;
  return (
    <Card
      title="Why they are slow"
      note="measured by hardware counters, as shares of the peak; slowest first"
    >
      <table class="figures broad counters">
        <thead>
          <tr>
            <th>Layer</th>
            <th class="number">Time</th>
            {ACTIVITIES.map(([, title]) => (
              <th>{title}</th>
            ))}
            <th class="number">DRAM</th>
            <th>Verdict</th>
          </tr>
        </thead>
        <tbody>
          {counted.slice(0, limit).map(({row, layer, step}) => (
            <tr class={classes(page.chosenRows.has(row) && "chosen")}>
              <th scope="row" class="name">
                <Link onClick={() => page.select({layer, step})}>
                  <code>{briefName(row.title, 40)}</code>
                </Link>
              </th>
              <td class="number" data-label="Time">
                <Time of={row} />
              </td>
              {ACTIVITIES.map(([field, title]) => (
                <td data-label={title}>
                  <Activity counters={row.counters as Counters} field={field} />
                </td>
              ))}
              <td class="number" data-label="DRAM">
                {row.work?.bytes_basis === "measured" && (
                  <Figure of={row.work} field="bytes" as={format.bytes} />
                )}
              </td>
              <td>
                {row.work?.basis === "measured" && (
                  <Swatch colour={`var(--${row.work.bound})`}>
                    {format.capitalised(row.work.verdict ?? "")}
                  </Swatch>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {counted.length > limit && (
        <Link onClick={() => setLimit(limit + MORE_ROWS)}>{format.count(counted.length - limit)} more</Link>
      )}
    </Card>
  );
}
