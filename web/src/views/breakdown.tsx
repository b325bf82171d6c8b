import type {Breakdown, Trace} from "../data/profile";
import type {Report} from "../data/report";
import * as format from "../format";
import {Figure, Ms} from "../ui/figures";
import {Card} from "../ui/parts";
import {Ranking} from "../ui/ranking";

const PARTS: [key: keyof Breakdown, name: string, colour: string][] = [
  ["kernels_ms", "Kernels", "kernel"],
  ["copies_ms", "Copies", "copy"],
  ["operators_ms", "Operators on the host", "operator"],
  ["other_work_ms", "Other work on the GPU", "tint5"],
  ["launch_ms", "Idle: waiting for a launch", "slower"],
  ["gaps_ms", "Idle: gaps between kernels", "tint2"],
  ["sync_ms", "Idle: synchronising", "tint3"],
  ["host_ms", "Idle: between inferences", "neutral"],
];

/** `timing` is a place among the trace's engines. */
export function BreakdownCard({report, timing}: {report: Report; timing: number}) {
  const {engine, ledger: times} = (report.profile.trace as Trace).engines[timing];
  const {shares} = report.timings[timing];
  if (!times || !shares) return null;
  const parts = PARTS.filter(([key]) => Number(times[key]) > 0);
  const total = (
    <b>
      <Ms of={times} field="wall_ms" basis="derived" /> per inference
    </b>
  );
  return (
    <Card title="Time breakdown" note={total}>
      {report.engine_titles.length > 1 && <p class="subtitle name">{report.engine_titles[engine]}</p>}
      <div class="stacked">
        {parts.map(([key, name, colour]) => (
          <i
            data-tip={name}
            style={{width: `${100 * Number(shares[key])}%`, backgroundColor: `var(--${colour})`}}
          />
        ))}
      </div>
      <Ranking
        items={parts}
        full={1}
        rank={([key, name, colour]) => ({
          name,
          size: shares[key],
          value: <Ms of={times} field={key} basis="derived" />,
          aside: <Figure of={shares} field={key} as={format.percent} />,
          colour: `var(--${colour})`,
        })}
      />
      <p class="caption">
        Derived from the trace. Every instant of wall time is counted once, so the rows add up.
      </p>
    </Card>
  );
}
