import type {Series} from "../../data/report";
import * as format from "../../format";
import {ON_SELECTION} from "../../state/page";
import type {Page} from "../../state/page";
import {Count, Figure, Ms} from "../../ui/figures";
import {Card, classes, Link, Menu, Segments, Stat} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {Ranking} from "../../ui/ranking";
import {Sized} from "../../ui/sized";
import {Cause} from "./cause";
import {drawHistogram, drawSeries} from "./charts";
import {seriesLabel, spreadOf, timingOf} from "./series";

const STATISTICS = ["median", "mean", "min", "p90", "p99", "max"] as const;

interface Props {
  page: Page;
  series: Series;
}

function SeriesChoice({page, series}: Props) {
  const {report} = page;
  const engines = [...new Set(report.series.flatMap(({engine}) => engine ?? []))];
  const engine = series.engine ?? engines[0];
  const show = (one: Series) => page.select({series: report.series.indexOf(one)});
  const showEngine = (id: number) => {
    const own = report.series.filter((one) => one.engine === id);
    show(own.find(({measure}) => measure === series.measure) ?? own[0]);
  };
  const offered = report.series.filter((one) => one.engine == null || one.engine === engine);
  return (
    <div class="toolbar">
      {engines.length > 1 && (
        <Menu<number>
          label="Which engine"
          options={engines.map((id) => [id, report.engine_titles[id]])}
          value={engine}
          onChange={showEngine}
        />
      )}
      <Segments<Series>
        label="Which time"
        options={offered.map((one) => [one, seriesLabel(report, one)])}
        value={series}
        onChange={show}
      />
    </div>
  );
}

function Outliers({page, series}: Props) {
  const note = (
    <span>
      <Count of={series} field="outlier_count" /> above{" "}
      <Ms of={series} field="outlier_above_ms" basis="derived" />
    </span>
  );
  return (
    <Card title="Outliers" note={note} class="roomy">
      <Ranking
        items={series.outliers}
        limit={7}
        rank={(outlier) => ({
          name: `Inference ${outlier.inference}`,
          size: outlier.excess_ms,
          value: <Ms of={outlier} field="ms" basis="measured" />,
          aside: <Figure of={outlier} field="excess_ms" as={format.signedMs} />,
          colour: "var(--slower)",
          isChosen: page.state.inference === outlier.inference,
          onClick: () => page.select({inference: outlier.inference}),
        })}
      />
      <p class="caption">Bars are the excess over the median.</p>
    </Card>
  );
}

function Causes({page, series}: Props) {
  const {report} = page;
  const timing = timingOf(report, series);
  const slowest = report.profile.trace?.engines[timing]?.slowest;
  if (!slowest?.length) return null;
  return (
    <Card title="Why the slowest were slow" note="by latency">
      {slowest.map((slow, rank) => {
        const inference = report.timings[timing].slowest[rank];
        return (
          <div class={classes("entry", page.state.inference === inference && "chosen")}>
            <div>
              <b>
                Inference {inference}, <Ms of={slow} field="latency_ms" basis="measured" />
              </b>
              <Link onClick={() => page.select({view: "timeline", inference, layer: slow.layer})}>
                Show in Timeline
              </Link>
            </div>
            <Cause report={report} slow={slow} />
          </div>
        );
      })}
    </Card>
  );
}

function Shapes({page: {report}}: {page: Page}) {
  const shapes = report.profile.trace?.shapes;
  if (!shapes?.length) return null;
  return (
    <Card title="Input shapes" note="sum of layers, and inferences" class="roomy">
      <Ranking
        items={shapes}
        rank={(shape) => ({
          name: `Shape ${shape.id}${report.engine_titles.length > 1 ? ` of engine ${shape.engine}` : ""}${shape.shown ? ", in this report" : ""}`,
          size: shape.total_ms,
          value: <Ms of={shape} field="total_ms" basis="measured" />,
          aside: <Count of={shape} field="inferences" noun="run" />,
          colour: shape.shown ? undefined : "var(--neutral)",
        })}
      />
      <p class="caption">
        <Prose text="Told apart by the sizes of their launches or copies. --shape-id picks one for the report." />
      </p>
    </Card>
  );
}

export function LatencyView({page}: {page: Page}) {
  const {report, state} = page;
  const holdsSelected = (one: Series) => one.inferences.includes(state.inference ?? -1);
  const series = report.series[state.series ?? -1] ?? report.series.find(holdsSelected) ?? report.series[0];
  const spread = spreadOf(report, series);
  const place = series.inferences.indexOf(state.inference ?? -1);
  const beyond = series.histogram.beyond > 0 && (
    <span>
      <Count of={series.histogram} field="beyond" /> slower, off the scale
    </span>
  );
  return (
    <div class="sheet">
      <Card title="Each inference" note={<SeriesChoice page={page} series={series} />}>
        <div class="stats spread">
          {STATISTICS.filter((key) => spread[`${key}_ms`] != null).map((key) => (
            <Stat label={key.startsWith("p") ? key : format.capitalised(key)}>
              <Ms of={spread} field={`${key}_ms`} basis="measured" />
            </Stat>
          ))}
          <Stat label="Inferences">
            <Count of={series} field="count" />
          </Stat>
        </div>
        <Sized class="series" draw={(size) => drawSeries(page, series, size)} />
        <p class="caption" role="status">
          {place >= 0 && (
            <b>
              Inference {state.inference} took <Ms of={series.ms} field={place} basis="measured" />.{" "}
              {series.engine != null && report.timeline && (
                <Link onClick={() => page.select({view: "timeline", layer: null, ...ON_SELECTION})}>
                  Show in Timeline
                </Link>
              )}{" "}
            </b>
          )}
          In milliseconds, measured. The line across is the median.
          {!series.outliers.length && " There is no outlier."}
          {report.profile.latency.untraced && " Only the traced inferences are drawn."}
          {series.ms.length < series.count && " Of each stretch, the fastest and the slowest are drawn."}
        </p>
      </Card>
      <div class="cards">
        <Causes page={page} series={series} />
        {series.outliers.length > 0 && <Outliers page={page} series={series} />}
        <Shapes page={page} />
        <Card title="Histogram" note={beyond}>
          <Sized class="histogram" draw={(size) => drawHistogram(page, series, size)} />
        </Card>
      </div>
    </div>
  );
}
