import {largest} from "../../colours";
import type {Series} from "../../data/report";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {Axes, MARGIN, xAxis, yAxis} from "../../ui/axes";
import {onKeys} from "../../ui/keys";
import {classes} from "../../ui/parts";
import type {Size} from "../../ui/sized";
import {showTip} from "../../ui/tooltip";
import {selectionKey, seriesLabel} from "./series";

const FEW_POINTS = 200;

export function drawSeries(page: Page, series: Series, size: Size) {
  const {inferences, ms, spread} = series;
  const [least, most, median] = [spread.min_ms ?? 0, spread.max_ms ?? 0, spread.median_ms ?? 0];
  const pad = Math.max(0.08 * (most - least), 0.002 * most, 1e-6);
  const x = xAxis([inferences[0] - 0.5, inferences[inferences.length - 1] + 0.5], size, true);
  const y = yAxis([Math.max(0, least - pad), most + pad], size);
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
  const key = selectionKey(page.report, series);
  const selected = points.find((point) => point.id === page.state[key]);
  const move = (direction: number) => {
    const next = points[selected ? points.indexOf(selected) + direction : 0];
    if (next) page.adjust({[key]: next.id});
  };
  const isSparse = points.length <= FEW_POINTS;
  return (
    <svg
      {...size}
      class="clickable"
      role="application"
      tabindex={0}
      aria-label={`${seriesLabel(page.report, series)} of each inference. Arrows select.`}
      onKeyDown={onKeys({ArrowRight: () => move(1), ArrowLeft: () => move(-1)})}
      onPointerMove={describe}
      onClick={(event) => page.select({[key]: nearest(event).id})}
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

export function drawHistogram({report}: Page, series: Series, size: Size) {
  const {start_ms, counts} = series.histogram;
  const bin_ms = series.histogram.bin_ms || Math.max(start_ms / 100, 1e-6);
  const x = xAxis([start_ms, start_ms + bin_ms * counts.length], size);
  const y = yAxis([0, 1.05 * largest(counts, (value) => value)], size, true);
  return (
    <svg {...size} role="img" aria-label={`Histogram of ${seriesLabel(report, series)}`}>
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
