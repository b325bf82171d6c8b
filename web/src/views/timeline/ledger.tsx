import type {Ledger} from "../../data/profile";
import * as format from "../../format";
import {Card} from "../../ui/parts";
import {Ranking} from "../../ui/ranking";

const PARTS: [key: keyof Ledger, name: string, colour: string][] = [
  ["kernels_ms", "Kernels", "kernel"],
  ["copies_ms", "Copies", "copy"],
  ["operators_ms", "Operators on the host", "operator"],
  ["other_work_ms", "Other work on the GPU", "tint5"],
  ["launch_ms", "Idle: waiting for a launch", "slower"],
  ["gaps_ms", "Idle: gaps between kernels", "tint2"],
  ["sync_ms", "Idle: synchronising", "tint3"],
  ["host_ms", "Idle: between inferences", "neutral"],
];

export function LedgerCard({title, ledger}: {title: string; ledger: Ledger}) {
  const parts = PARTS.filter(([key]) => ledger[key] > 0);
  return (
    <Card title={title} note={<b>{format.ms(ledger.wall_ms)} ms per inference</b>}>
      <div class="stacked">
        {parts.map(([key, name, colour]) => (
          <i
            data-tip={name}
            style={{width: `${(100 * ledger[key]) / ledger.wall_ms}%`, backgroundColor: `var(--${colour})`}}
          />
        ))}
      </div>
      <Ranking
        items={parts}
        full={ledger.wall_ms}
        rank={([key, name, colour]) => ({
          name,
          size: ledger[key],
          value: `${format.ms(ledger[key])} ms`,
          aside: format.percent(ledger[key], ledger.wall_ms),
          colour: `var(--${colour})`,
        })}
      />
      <p class="caption">
        Derived from the trace. Every instant of wall time is counted once, so the rows add up.
      </p>
    </Card>
  );
}
