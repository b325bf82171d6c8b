// One roof, and only the rows that are held to it.
import {scaleLog} from "d3-scale";
import {largest} from "../../colours";
import {origin} from "../../data/origin";
import type {Roofline} from "../../data/profile";
import * as format from "../../format";
import {fittedName} from "../../names";
import type {Page} from "../../state/page";
import {onKeys} from "../../ui/keys";
import {around, labelPlacer, PointName} from "../../ui/labels";
import {classes} from "../../ui/parts";
import type {Size} from "../../ui/sized";
import {pointsOf} from "./points";
import type {Point, Roof} from "./points";

const MARGIN = {top: 12, right: 8, bottom: 42, left: 70};
const NAMED_POINTS = 5;
const NARROW = 500;
const CHARACTER_WIDTH = 6.8;
const SLOPE_PIECES = 40;
const SLOPE_LABEL_WIDTH = 130;

/** Shape tells the bounds apart as well as colour. */
export function mark(bound: string | null | undefined, r: number): string {
  if (bound === "memory") return `M0 ${-1.25 * r}L${1.25 * r} 0L0 ${1.25 * r}L${-1.25 * r} 0z`;
  if (bound === "launch") return `M0 ${-1.2 * r}L${1.1 * r} ${0.8 * r}H${-1.1 * r}z`;
  return `M${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
}

function decades([low, high]: number[], room: number): number[] {
  const [first, last] = [Math.ceil(Math.log10(low)), Math.floor(Math.log10(high))];
  const stride = Math.ceil((last - first + 1) / room);
  const values = [];
  for (let power = first; power <= last; power += stride) values.push(Number(`1e${power}`));
  return values;
}

function scalesFor(gpu: Roofline, {ceiling, points}: Roof, {width, height}: Size) {
  const least = (value: (point: Point) => number) => 1 / largest(points, (point) => 1 / value(point));
  const highest = Math.max(
    ceiling?.operations_per_s ?? 0,
    largest(points, (point) => point.rate),
  );
  const left = Math.min(highest / gpu.bytes_per_s / 20, least((point) => point.intensity) / 2);
  const right = Math.max((8 * highest) / gpu.bytes_per_s, 3 * largest(points, (point) => point.intensity));
  const bottom =
    Math.min(
      left * gpu.bytes_per_s,
      least((point) => point.rate),
    ) / 2;
  return {
    x: scaleLog()
      .domain([left, right])
      .range([MARGIN.left, width - MARGIN.right]),
    y: scaleLog()
      .domain([bottom, 2.2 * highest])
      .range([height - MARGIN.bottom, MARGIN.top]),
  };
}

export function drawRoof(page: Page, roof: Roof, size: Size) {
  const gpu = page.report.profile.roofline as Roofline;
  const {ceiling, points} = roof;
  const {width, height} = size;
  const {x, y} = scalesFor(gpu, roof, size);
  const [right, floor] = [width - MARGIN.right, height - MARGIN.bottom];
  const peak = ceiling?.operations_per_s ?? y.domain()[1];
  const [x0, y0] = [MARGIN.left, y(x.domain()[0] * gpu.bytes_per_s)];
  const [x1, y1] = [x(peak / gpu.bytes_per_s), y(peak)];
  const outline = `M${x0} ${y0}L${x1} ${y1}${ceiling ? `H${right}` : ""}`;
  const angle = Math.atan2(y1 - y0, x1 - x0);
  const [slopeX, slopeY] = [(x0 + x1) / 2, (y0 + y1) / 2];

  const spots = points.map(({row, intensity, rate}) => ({
    x: x(intensity),
    y: y(rate),
    radius: 3 + (width > NARROW ? 9 : 6) * Math.sqrt(Math.min(1, Number(row.mean_ms) / page.hottestMs)),
  }));
  const slopeLabel = [-2, -1, 0, 1, 2].map((part) => {
    const along = (part * SLOPE_LABEL_WIDTH) / 5;
    return around(
      slopeX + along * Math.cos(angle) + 12 * Math.sin(angle),
      slopeY + along * Math.sin(angle) - 12 * Math.cos(angle),
      18,
      18,
    );
  });
  const slope = Array.from({length: SLOPE_PIECES}, (_, piece) => {
    const part = (piece + 0.5) / SLOPE_PIECES;
    return around(
      x0 + part * (x1 - x0),
      y0 + part * (y1 - y0),
      (x1 - x0) / SLOPE_PIECES / 2,
      (y0 - y1) / SLOPE_PIECES / 2,
    );
  });
  const place = labelPlacer(
    {left: MARGIN.left + 2, right, top: 0, bottom: floor},
    spots.map((spot) => ({...spot, radius: 1.25 * spot.radius})),
    [...slopeLabel, ...slope, {left: x1, right, top: y1 - 20, bottom: y1 + 2}],
  );
  const hasChosen = pointsOf(page.report).some(({row}) => page.chosenRows.has(row));
  const current = points.findIndex(({layer, step}) => layer === page.state.layer && step === page.state.step);
  const named = new Set([current, ...points.slice(0, NAMED_POINTS).keys()].filter((at) => at >= 0));
  const isChosen = ([, {row}]: [number, Point]) => Number(page.chosenRows.has(row));
  const slowestLast = [...points.entries()].reverse().sort((a, b) => isChosen(a) - isChosen(b));
  const move = (to: number) => points[to] && page.adjust({layer: points[to].layer, step: points[to].step});

  return (
    <svg
      {...size}
      role="application"
      tabindex={0}
      aria-label={`Roofline for ${roof.name}. Arrows select, slowest first.`}
      onKeyDown={onKeys({ArrowRight: () => move(current + 1), ArrowLeft: () => move(current - 1)})}
    >
      <path class="under-roof" d={`${outline}H${right}V${floor}H${x0}z`} />
      <g class="axes">
        {decades(x.domain(), width / 80).map((value) => [
          <path class="grid" d={`M${x(value)} ${MARGIN.top}V${floor}`} />,
          x(value) < right - 16 && (
            <text class="tick" x={x(value)} y={floor + 16} text-anchor="middle">
              {value < 1 ? value : format.count(value)}
            </text>
          ),
        ])}
        {decades(y.domain(), height / 40).map((value) => [
          <path class="grid" d={`M${x0} ${y(value)}H${right}`} />,
          <text class="tick" x={x0 - 6} y={y(value)} dy="0.32em" text-anchor="end">
            {format.operations(value)}/s
          </text>,
        ])}
        <text class="axis-title" x={(x0 + width) / 2} y={height - 4} text-anchor="middle">
          Operations per byte moved
        </text>
      </g>
      <path class="ceiling" d={outline} />
      <text
        class="ceiling-label"
        dy="-8"
        text-anchor="middle"
        transform={`translate(${slopeX} ${slopeY}) rotate(${(angle * 180) / Math.PI})`}
      >
        Memory · <tspan {...origin(gpu, "bytes_per_s")}>{format.bytes(gpu.bytes_per_s)}</tspan>/s
      </text>
      {ceiling && (
        <text class="ceiling-label peak" x={right} y={y1} dy="-6" text-anchor="end">
          <tspan {...origin(ceiling, "operations_per_s")}>{format.operations(peak)}</tspan>/s
        </text>
      )}
      {slowestLast.map(([at, {row, layer, step, work, rate}]) => (
        <path
          class={classes(
            "point",
            work.basis,
            work.bound,
            hasChosen && (page.chosenRows.has(row) ? "chosen" : "faded"),
          )}
          transform={`translate(${spots[at].x} ${spots[at].y})`}
          d={mark(work.bound, spots[at].radius)}
          data-row={[layer, step]}
          data-tip={`${format.layerTip(row)}\n${format.operations(rate)}/s${work.of_limit == null ? "" : ` · ${format.ofLimit(work)} of its limit`}`}
          onClick={() => page.select({layer, step})}
        />
      ))}
      {[...named].map((at) => {
        const name = fittedName(points[at].row.title, width > NARROW ? 28 : 18);
        const centre = place({...spots[at], radius: 1.25 * spots[at].radius}, CHARACTER_WIDTH * name.length);
        return centre && <PointName label={centre} name={name} />;
      })}
    </svg>
  );
}
