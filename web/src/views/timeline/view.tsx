import type {Trace} from "../../data/profile";
import type {Timeline} from "../../data/report";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {Figure, Ms} from "../../ui/figures";
import {Card, HeatKey, Swatch} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {Ranking} from "../../ui/ranking";
import {Sized} from "../../ui/sized";
import {BreakdownCard} from "../breakdown";
import {TimelineChart} from "./chart";
import {InferenceChoice, PhaseMenu, Search} from "./controls";
import {findEvents} from "./find";

const MOST_BREAKDOWNS = 16;

function Kernels({page, trace}: {page: Page; trace: Trace}) {
  const hasBuild = trace.phases.some(({kind}) => kind === "build");
  return (
    <Card title="Kernels" note="total time and calls over the whole trace, warm-up included" class="roomy">
      {hasBuild && (
        <p class="notice">
          This trace includes a build. The kernels that the builder tried are counted too, and those that no
          layer launches are grey.
        </p>
      )}
      <Ranking
        items={trace.kernels}
        rank={(kernel, index) => ({
          name: kernel.name,
          size: kernel.sum_ms,
          value: <Ms of={kernel} field="sum_ms" basis="measured" />,
          aside: <Figure of={kernel} field="calls" as={(calls) => `${format.count(calls)}×`} />,
          colour: hasBuild && !kernel.layers.length ? "var(--neutral)" : "var(--kernel)",
          isCode: true,
          isChosen: page.state.find === kernel.name,
          onClick: () => {
            page.select({
              find: kernel.name,
              group: kernel.layers.length ? `launched:${index}` : null,
              time: kernel.layers.length ? null : [0, (page.report.timeline as Timeline).end],
            });
            document.querySelector("main")?.scrollTo(0, 0);
          },
        })}
      />
    </Card>
  );
}

export function TimelineView({page}: {page: Page}) {
  const {report} = page;
  const timeline = report.timeline as Timeline;
  const trace = report.profile.trace as Trace;
  const found = findEvents(report, page.state.find);
  return (
    <div class="sheet unbounded">
      <section class="card" aria-label="Timeline">
        <div class="toolbar timeline-tools">
          <Search page={page} found={found} />
          <PhaseMenu page={page} />
          <InferenceChoice page={page} />
        </div>
        <Sized
          class="timeline"
          draw={({width}) => <TimelineChart page={page} width={width} found={found} />}
        />
        <div class="legend">
          <Swatch colour="var(--kernel)">Kernel</Swatch>
          <Swatch colour="var(--copy)">Copy or memset</Swatch>
          <Swatch colour="var(--call)">CUDA call</Swatch>
          <Swatch colour="var(--module)">Module</Swatch>
          {timeline.aggregated && <Swatch colour="var(--aggregated)">Aggregated: height is how busy</Swatch>}
          <span class="swatch">
            Layer, by its mean time <HeatKey mostMs={page.hottestMs} />
          </span>
        </div>
        {timeline.aggregated && (
          <p class="notice">
            <Prose text={timeline.aggregated} />
          </p>
        )}
      </section>
      <div class="cards">
        {trace.engines.slice(0, MOST_BREAKDOWNS).map((_, timing) => (
          <BreakdownCard report={report} timing={timing} />
        ))}
        {trace.kernels.length > 0 && <Kernels page={page} trace={trace} />}
      </div>
    </div>
  );
}
