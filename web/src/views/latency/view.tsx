import type {Series} from "../../data/report";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {Count, Figure, Ms} from "../../ui/figures";
import {Card, classes, Link, Menu, Segments, Stat} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {Ranking} from "../../ui/ranking";
import {Sized} from "../../ui/sized";
import {times, widened} from "../timeline/sight";
import {Cause} from "./cause";
import {drawHistogram, drawSeries} from "./charts";
import {isOfSeries, selectionKey, seriesLabel, spreadOf, timingOf} from "./series";

const STATISTICS = ["median", "mean", "min", "p90", "p99", "max"] as const;

interface Props {
  page: Page;
  series: Series;
}

function SeriesChoice({page, series}: Props) {
  const {report} = page;
  const sources = report.series.filter((one) => one.measure === "layers");
  const isFrom = (source: Series) => (one: Series) => one.engine === source.engine && one.gpu === source.gpu;
  const source = sources.find(isFrom(series)) ?? sources[0];
  const show = (one: Series) => page.select({series: report.series.indexOf(one)});
  const showSource = (chosen: Series) => {
    const own = report.series.filter(isFrom(chosen));
    show(own.find(({measure}) => measure === series.measure) ?? own[0]);
  };
  const titleOf = ({engine, gpu}: Series) =>
    [gpu != null && `GPU ${gpu}`, report.engine_titles.length > 1 && report.engine_titles[engine ?? 0]]
      .filter(Boolean)
      .join(": ");
  const offered = report.series.filter((one) => one.engine == null || isFrom(source)(one));
  return (
    <div class="toolbar">
      {sources.length > 1 && (
        <Menu<Series>
          label="Which engine"
          options={sources.map((one) => [one, titleOf(one)])}
          value={source}
          onChange={showSource}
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

function Gpus({page, series}: Props) {
  const {report} = page;
  if (series.gpu == null) return null;
  return (
    <Card title="By GPU" note="median, and 99th percentile" class="roomy">
      <Ranking
        items={report.series.filter(
          ({engine, measure}) => engine === series.engine && measure === series.measure,
        )}
        rank={(one) => ({
          name: `GPU ${one.gpu}`,
          size: one.spread.median_ms,
          value: <Ms of={one.spread} field="median_ms" basis="measured" />,
          aside: <Ms of={one.spread} field="p99_ms" basis="measured" />,
          isChosen: one === series,
          onClick: () => page.select({series: report.series.indexOf(one)}),
        })}
      />
    </Card>
  );
}

function Outliers({page, series}: Props) {
  const key = selectionKey(page.report, series);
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
          isChosen: page.state[key] === outlier.inference,
          onClick: () => page.select({[key]: outlier.inference}),
        })}
      />
      <p class="caption">
        Bars are the excess over the median.
        {series.outliers.length < series.outlier_count &&
          ` Only the slowest ${format.count(series.outliers.length)} are listed.`}
      </p>
    </Card>
  );
}

function Causes({page, series}: Props) {
  const {report} = page;
  const timing = timingOf(report, series);
  const slowest = (report.profile.trace?.engines[timing]?.slowest ?? [])
    .map((slow, rank) => ({slow, ...report.timings[timing].slowest[rank]}))
    .filter(({inference}) => series.gpu == null || isOfSeries(report, inference, series));
  if (!slowest.length) return null;
  return (
    <Card
      title="Why the slowest were slow"
      note={series.gpu == null ? "by latency" : "against the median of all GPUs"}
    >
      {slowest.map(({slow, inference, gap}) => {
        // A gap lies before its layer, so the layer alone would leave it out of sight.
        const atGap = gap && {measure: gap, time: times(widened({start: gap[0], end: gap[1]}, 0.3))};
        return (
          <div class={classes("entry", page.state.inference === inference && "chosen")}>
            <div>
              <b>
                Inference {inference}, <Ms of={slow} field="latency_ms" basis="measured" />
              </b>
              <Link onClick={() => page.select({view: "timeline", inference, layer: slow.layer, ...atGap})}>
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
  const holdsSelected = (one: Series) => isOfSeries(report, state.inference, one);
  const series = report.series[state.series ?? -1] ?? report.series.find(holdsSelected) ?? report.series[0];
  const selected = state[selectionKey(report, series)];
  const spread = spreadOf(report, series);
  const place = series.inferences.indexOf(selected ?? -1);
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
              Inference {selected} took <Ms of={series.ms} field={place} basis="measured" />.{" "}
              {series.engine != null && report.timeline && (
                <Link onClick={() => page.select({view: "timeline", inference: selected})}>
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
        <Gpus page={page} series={series} />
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
