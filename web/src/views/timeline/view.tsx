import type {Trace} from "../../data/profile";
import type {Timeline} from "../../data/report";
import * as format from "../../format";
import type {Page} from "../../selection";
import {Card, HeatKey, Swatch} from "../../ui/parts";
import {Ranking} from "../../ui/ranking";
import {Sized} from "../../ui/sized";
import {TimelineChart} from "./chart";
import {LedgerCard} from "./ledger";

function Kernels({page, trace}: {page: Page; trace: Trace}) {
  return (
    <Card title="Kernels" note="total time and calls, over the whole trace">
      <Ranking
        items={trace.kernels}
        rank={({name, calls, sum_ms, layers}, index) => ({
          name,
          size: sum_ms,
          value: `${format.ms(sum_ms)} ms`,
          aside: `${format.count(calls)}×`,
          colour: "var(--kernel)",
          isCode: true,
          isChosen: page.selection.group === `launched:${index}`,
          onClick: layers.length ? () => page.select({group: `launched:${index}`}) : undefined,
        })}
      />
    </Card>
  );
}

export function TimelineView({page}: {page: Page}) {
  const timeline = page.report.timeline as Timeline;
  const trace = page.report.profile.trace as Trace;
  return (
    <div class="sheet">
      <Card title="Timeline" note="Drag, scroll or pinch; double-click to fit a span">
        <Sized
          class="timeline"
          draw={({width}) => <TimelineChart page={page} timeline={timeline} width={width} />}
        />
        <div class="legend">
          <Swatch colour="var(--kernel)">Kernel</Swatch>
          <Swatch colour="var(--copy)">Copy or memset</Swatch>
          <Swatch colour="var(--call)">CUDA call</Swatch>
          {timeline.aggregated && <Swatch colour="var(--aggregated)">Aggregated: height is how busy</Swatch>}
          <span class="swatch">
            Layer, by its mean time <HeatKey mostMs={page.hottestMs} />
          </span>
        </div>
        {timeline.aggregated && <p class="notice">{timeline.aggregated}</p>}
      </Card>
      <div class="cards">
        {trace.engines.map(
          ({engine, ledger}) =>
            ledger && (
              <LedgerCard
                title={trace.engines.length > 1 ? `Ledger of engine ${engine}` : "Ledger"}
                ledger={ledger}
              />
            ),
        )}
        {trace.kernels.length > 0 && <Kernels page={page} trace={trace} />}
      </div>
    </div>
  );
}
