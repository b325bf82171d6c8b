import {scaleLinear} from "d3-scale";
import {Component} from "preact";
import {largest} from "../colours";
import type {Series} from "../data/report";
import * as format from "../format";
import type {Page} from "../selection";
import {Card, classes, Menu, Segments, Stat} from "../ui/parts";
import {Ranking} from "../ui/ranking";
import {Sized} from "../ui/sized";
import type {Size} from "../ui/sized";
import {showTip} from "../ui/tooltip";

const MARGIN = {top: 14, right: 14, bottom: 40, left: 56};
const FEW_POINTS = 200;
const MOST_SEGMENTS = 3;

type Scale = (value: number) => number;

interface Axis {
  scale: Scale;
  ticks: [number, string][];
}

function linearAxis(domain: number[], pixels: number[], isWhole: boolean): Axis {
  const scale = scaleLinear().domain(domain).range(pixels);
  const count = Math.max(2, Math.abs(pixels[1] - pixels[0]) / (pixels[0] > pixels[1] ? 55 : 110));
  const label = isWhole ? format.count : scale.tickFormat(count);
  const values = scale.ticks(count).filter((value) => !isWhole || Number.isInteger(value));
  return {scale: (value) => Number(scale(value)), ticks: values.map((value) => [value, label(value)])};
}

function Axes({x, y, size, title}: {x: Axis; y: Axis; size: Size; title: string}) {
  const floor = size.height - MARGIN.bottom;
  return (
    <g>
      {y.ticks.map(([value, label]) => [
        <path class="grid" d={`M${MARGIN.left} ${y.scale(value)}H${size.width - MARGIN.right}`} />,
        <text class="tick" x={MARGIN.left - 8} y={y.scale(value)} dy="0.32em" text-anchor="end">
          {label}
        </text>,
      ])}
      <path class="bracket" d={`M${MARGIN.left} ${floor}H${size.width - MARGIN.right}`} />
      {x.ticks.map(([value, label]) => (
        <text class="tick" x={x.scale(value)} y={floor + 16} text-anchor="middle">
          {label}
        </text>
      ))}
      <text class="axis-title" x={(MARGIN.left + size.width) / 2} y={size.height - 4} text-anchor="middle">
        {title}
      </text>
    </g>
  );
}

function drawSeries(page: Page, series: Series, size: Size) {
  const {inferences, ms, spread} = series;
  const [least, most, median] = [spread.min_ms ?? 0, spread.max_ms ?? 0, spread.median_ms ?? 0];
  const pad = Math.max(0.08 * (most - least), 0.002 * most, 1e-6);
  const x = linearAxis(
    [inferences[0] - 0.5, inferences[inferences.length - 1] + 0.5],
    [MARGIN.left, size.width - MARGIN.right],
    true,
  );
  const y = linearAxis(
    [Math.max(0, least - pad), most + pad],
    [size.height - MARGIN.bottom, MARGIN.top],
    false,
  );
  const points = ms.map((value, place) => ({
    id: inferences[place],
    value,
    x: x.scale(inferences[place]),
    y: y.scale(value),
  }));
  const nearest = (event: MouseEvent) => {
    const {left, top} = (event.currentTarget as Element).getBoundingClientRect();
    const distance = (point: {x: number; y: number}) =>
      Math.hypot(point.x + left - event.clientX, point.y + top - event.clientY);
    return points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
  };
  const describe = (event: MouseEvent) => {
    const {id, value} = nearest(event);
    showTip(`Inference ${id}\n${format.ms(value)} ms`, event.clientX, event.clientY);
  };
  const dots = (isOutlier: boolean) =>
    points
      .filter((point) => point.value > series.outlier_above_ms === isOutlier)
      .map((point) => `M${point.x.toFixed(1)} ${point.y.toFixed(1)}h0`)
      .join("");
  const selected = points.find((point) => point.id === page.selection.inference);
  const isSparse = points.length <= FEW_POINTS;
  return (
    <svg
      {...size}
      class="clickable"
      role="img"
      aria-label={`${series.label} of each inference`}
      onPointerMove={describe}
      onClick={(event) => page.select({inference: nearest(event).id})}
    >
      <Axes x={x} y={y} size={size} title="Inference" />
      {isSparse && (
        <path class="series-line" d={`M${points.map((point) => `${point.x} ${point.y}`).join("L")}`} />
      )}
      <path class="samples" stroke-width={isSparse ? 7 : 2.5} d={dots(false)} />
      <path class="samples outliers" stroke-width={isSparse ? 10 : 5} d={dots(true)} />
      <path class="reference" d={`M${MARGIN.left} ${y.scale(median)}H${size.width - MARGIN.right}`} />
      {selected && <circle class="ring" cx={selected.x} cy={selected.y} r="9" />}
    </svg>
  );
}

function drawHistogram(series: Series, size: Size) {
  const {start_ms, counts} = series.histogram;
  const bin_ms = series.histogram.bin_ms || Math.max(start_ms / 100, 1e-6);
  const x = linearAxis(
    [start_ms, start_ms + bin_ms * counts.length],
    [MARGIN.left, size.width - MARGIN.right],
    false,
  );
  const y = linearAxis(
    [0, 1.05 * largest(counts, (value) => value)],
    [size.height - MARGIN.bottom, MARGIN.top],
    true,
  );
  return (
    <svg {...size} role="img" aria-label={`Histogram of ${series.label}`}>
      <Axes x={x} y={y} size={size} title="Milliseconds" />
      {counts.map((value, bin) => {
        const from = start_ms + bin * bin_ms;
        const height = value && Math.max(1.5, y.scale(0) - y.scale(value));
        return (
          <rect
            class={classes("bin", from >= series.outlier_above_ms && "outliers")}
            x={x.scale(from) + 0.5}
            y={y.scale(0) - height}
            width={Math.max(1, x.scale(from + bin_ms) - x.scale(from) - 1)}
            height={height}
            data-tip={`${format.counted(value, "inference")}\n${format.ms(from)} to ${format.ms(from + bin_ms)} ms`}
          />
        );
      })}
      <path
        class="reference"
        d={`M${x.scale(series.spread.median_ms ?? start_ms)} ${MARGIN.top}V${y.scale(0)}`}
      />
    </svg>
  );
}

function Outliers({page, series}: {page: Page; series: Series}) {
  const {layers} = page.report.profile;
  const threshold = `${format.ms(series.outlier_above_ms)} ms`;
  const cause = (layer: number, gap: boolean) =>
    layer < 0 ? "" : `: ${gap ? "idle before " : ""}${layers[layer].name}`;
  return (
    <Card title="Outliers" note={`${format.count(series.outlier_count)} above ${threshold}`}>
      <Ranking
        items={series.outliers}
        limit={7}
        rank={({inference, ms, excess_ms, layer, gap}) => ({
          name: `Inference ${inference}${cause(layer, gap)}`,
          size: excess_ms,
          value: `${format.ms(ms)} ms`,
          aside: format.signedMs(excess_ms),
          colour: "var(--slower)",
          isChosen: page.selection.inference === inference,
          onClick: () => page.select({inference}),
        })}
      />
      <p class="caption">Bars are the excess over the median.</p>
    </Card>
  );
}

export class LatencyView extends Component<{page: Page}, {shown: number}> {
  state = {shown: 0};

  render({page}: {page: Page}, {shown}: {shown: number}) {
    const all = page.report.series;
    const series = all[shown];
    const {spread, histogram} = series;
    const {inference} = page.selection;
    const Choice = all.length > MOST_SEGMENTS ? Menu : Segments;
    const choice = (
      <Choice
        label="Which time"
        options={all.map(({label}, index): [number, string] => [index, label])}
        value={shown}
        onChange={(index: number) => this.setState({shown: index})}
      />
    );
    const selectedMs = series.ms[series.inferences.indexOf(inference ?? -1)];
    return (
      <div class="sheet">
        <Card title="Each inference" note={choice}>
          <div class="stats spread">
            {(["median", "mean", "min", "p90", "p99", "max"] as const).map((key) => (
              <Stat
                label={key.startsWith("p") ? key : format.capitalised(key)}
                value={format.ms(spread[`${key}_ms`])}
                unit="ms"
              />
            ))}
            <Stat label="Inferences" value={format.count(series.count)} />
          </div>
          <Sized class="series" draw={(size) => drawSeries(page, series, size)} />
          <p class="caption" role="status">
            {selectedMs !== undefined && (
              <b>
                Inference {inference} took {format.ms(selectedMs)} ms.{" "}
                {page.report.timeline && (
                  <button class="link" onClick={() => page.select({view: "timeline"})}>
                    Show it in the timeline.
                  </button>
                )}{" "}
              </b>
            )}
            In milliseconds, measured. The line across is the median.
            {!series.outliers.length &&
              ` There is no outlier: none is above ${format.ms(series.outlier_above_ms)} ms.`}
            {series.ms.length < series.count && " Of each stretch, the fastest and the slowest are drawn."}
          </p>
        </Card>
        <div class="cards">
          <Card
            title="Histogram"
            note={histogram.beyond > 0 && `${format.count(histogram.beyond)} slower are off the scale`}
          >
            <Sized class="histogram" draw={(size) => drawHistogram(series, size)} />
          </Card>
          {series.outliers.length > 0 && <Outliers page={page} series={series} />}
        </div>
      </div>
    );
  }
}
