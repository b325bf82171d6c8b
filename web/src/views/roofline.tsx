import {scaleLog} from "d3-scale";
import {largest} from "../colours";
import type {Layer, Roofline} from "../data/profile";
import type {Report} from "../data/report";
import * as format from "../format";
import {fittedName, stepName} from "../names";
import type {Page} from "../selection";
import {Card, classes, Time} from "../ui/parts";
import type {Missing} from "../ui/parts";
import {layerRank, Ranking} from "../ui/ranking";
import {Sized} from "../ui/sized";
import type {Size} from "../ui/sized";

const MARGIN = {top: 12, right: 8, bottom: 42, left: 70};
const LABEL_HEIGHT = 14;
const NAMED_POINTS = 5;
const NARROW = 500;
const BOUNDS = ["compute", "memory", "launch"];

interface Point {
  layer: Layer;
  intensity: number;
  rate: number;
}

/** A region's steps stand in its place, and select it. */
function rowsOf(report: Report): Layer[] {
  return report.profile.layers.flatMap((layer) =>
    layer.steps.some((step) => step.work?.intensity)
      ? layer.steps.map((step) => ({...layer, ...step, name: stepName(step)}))
      : [layer],
  );
}

function pointsOf(report: Report): Point[] {
  return rowsOf(report).flatMap((layer) => {
    const {intensity, operations_per_s: rate} = layer.work ?? {};
    return intensity && rate ? [{layer, intensity, rate}] : [];
  });
}

export function missingForRoofline(report: Report): Missing | null {
  if (pointsOf(report).length === 0) {
    return {
      what: "No layer has both a time and a known amount of work",
      remedy: "A roofline needs each layer's shapes. Add the ONNX model, or detailed layer information:",
      command:
        "trtexec --onnx=model.onnx --profilingVerbosity=detailed --exportLayerInfo=layers.json --exportProfile=profile.json",
    };
  }
  if (report.profile.roofline) return null;
  return {
    what: "The GPU's limits are not known",
    remedy: "Add trtexec's log, which describes the GPU, or name it:",
    command: 'layerscope report FILE... --gpu "RTX 3090" -o report.html',
  };
}

/** Shape tells the bounds apart as well as colour. */
function mark(bound: string | null | undefined, radius: number): string {
  const r = radius;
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

/** Names the selected layer, and the slowest of those that have clear space below them. */
function pointNames(
  points: {layer: Layer; x: number; y: number; radius: number}[],
  selected: number | null,
  width: number,
) {
  const taken = [...points];
  const chosen = points.find(({layer}) => layer.id === selected);
  const wanted = points.filter((point, rank) => rank < NAMED_POINTS || point === chosen);
  return wanted.map((point) => {
    const name = fittedName(point.layer.name, 28);
    const half = 3.4 * name.length;
    const x = Math.max(MARGIN.left + half, Math.min(width - half, point.x));
    const y = point.y + 1.25 * point.radius + 9;
    const isCovered = taken.some(
      (other) =>
        other !== point &&
        Math.abs(other.x - x) < half + other.radius &&
        Math.abs(other.y - y) < 6 + other.radius,
    );
    if (isCovered && point !== chosen) return null;
    taken.push(...[-1, 0, 1].map((side) => ({...point, x: x + side * half, y, radius: 8})));
    return (
      <text class="point-name" x={x} y={y} dy="0.32em" text-anchor="middle">
        {name}
      </text>
    );
  });
}

function drawRoofline(page: Page, gpu: Roofline, {width, height}: Size) {
  const points = pointsOf(page.report).sort((a, b) => Number(b.layer.mean_ms) - Number(a.layer.mean_ms));
  const used = new Set(points.map((point) => point.layer.work?.peak_operations_per_s));
  const peaks = [...new Set(gpu.ceilings.map((ceiling) => ceiling.operations_per_s))].sort((a, b) => b - a);
  const least = (value: (point: Point) => number) => 1 / largest(points, (point) => 1 / value(point));
  const ridge = (peak: number) => peak / gpu.bytes_per_s;
  const highest = Math.max(
    peaks[0] ?? 0,
    largest(points, (point) => point.rate),
  );
  const x = scaleLog()
    .domain([
      Math.min(1, least((point) => point.intensity) / 2),
      Math.max(12 * ridge(highest), 6 * largest(points, (point) => point.intensity)),
    ])
    .range([MARGIN.left, width - MARGIN.right]);
  const [left, right] = x.domain();
  const y = scaleLog()
    .domain([
      Math.min(
        left * gpu.bytes_per_s,
        least((point) => point.rate),
      ) / 2,
      highest * 2,
    ])
    .range([height - MARGIN.bottom, MARGIN.top]);
  const at = (intensity: number, rate: number) => `${x(intensity)} ${y(rate)}`;
  const [x0, y0] = [Number(x(left)), Number(y(left * gpu.bytes_per_s))];
  const [x1, y1] = [Number(x(ridge(highest))), Number(y(highest))];
  const roof = `M${x0} ${y0}L${at(ridge(peaks[0] ?? highest), peaks[0] ?? highest)}`;
  const floor = height - MARGIN.bottom;

  const radius = (layer: Layer) =>
    3 + (width > NARROW ? 10 : 6) * Math.sqrt(Number(layer.mean_ms) / page.hottestMs);
  const placed = points.map(({layer, intensity, rate}) => ({
    layer,
    x: Number(x(intensity)),
    y: Number(y(rate)),
    radius: radius(layer),
  }));

  // A label that would sit on another is left to the tooltip; those that layers are held against go first.
  const labelled: number[] = [];
  const candidates = peaks.filter((peak) => width > NARROW || used.has(peak));
  for (const peak of candidates.sort((a, b) => Number(used.has(b)) - Number(used.has(a)))) {
    if (labelled.every((other) => Math.abs(Number(y(other)) - Number(y(peak))) >= LABEL_HEIGHT))
      labelled.push(peak);
  }
  const ceilingName = (peak: number) => {
    const kinds = gpu.ceilings.filter((ceiling) => ceiling.operations_per_s === peak);
    const names = [...new Set(kinds.map((ceiling) => ceiling.math))].join(", ");
    const units = width > NARROW && kinds.every((ceiling) => ceiling.tensor_cores) ? " Tensor Cores" : "";
    return `${names}${units} · ${format.operations(peak)}/s`;
  };

  return (
    <svg width={width} height={height} role="img" aria-label="Roofline">
      <path class="under-roof" d={`${roof}H${x(right)}V${floor}H${x0}z`} />
      {decades(x.domain(), width / 70).map((value) => [
        <path class="grid" d={`M${x(value)} ${MARGIN.top}V${floor}`} />,
        <text class="tick" x={x(value)} y={floor + 16} text-anchor="middle">
          {value < 1 ? value : format.count(value)}
        </text>,
      ])}
      {decades(y.domain(), height / 40).map((value) => [
        <path class="grid" d={`M${x0} ${y(value)}H${x(right)}`} />,
        <text class="tick" x={x0 - 6} y={y(value)} dy="0.32em" text-anchor="end">
          {format.operations(value)}/s
        </text>,
      ])}
      <text class="axis-title" x={(x0 + width) / 2} y={height - 4} text-anchor="middle">
        Operations per byte moved
      </text>
      <path class="ceiling used" d={roof} />
      <text
        class="ceiling-label used"
        dy="-8"
        text-anchor="middle"
        transform={`translate(${x0 + 0.4 * (x1 - x0)} ${y0 + 0.4 * (y1 - y0)}) rotate(${(Math.atan2(y1 - y0, x1 - x0) * 180) / Math.PI})`}
      >
        Memory · {format.bytes(gpu.bytes_per_s)}/s
      </text>
      {peaks.map((peak) => (
        <g data-tip={ceilingName(peak)}>
          <path
            class={classes("ceiling", used.has(peak) && "used")}
            d={`M${at(Math.max(left, ridge(peak)), peak)}H${x(right)}`}
          />
          {labelled.includes(peak) && (
            <text
              class={classes("ceiling-label", used.has(peak) && "used")}
              x={x(right)}
              y={y(peak)}
              dy="-4"
              text-anchor="end"
            >
              {ceilingName(peak)}
            </text>
          )}
        </g>
      ))}
      {points.map(({layer, intensity, rate}) => (
        <path
          class={classes(
            "point",
            layer.work?.bound,
            page.chosen.size > 0 && (page.chosen.has(layer.id) ? "chosen" : "faded"),
          )}
          transform={`translate(${at(intensity, rate)})`}
          d={mark(layer.work?.bound, radius(layer))}
          data-tip={`${format.layerTip(layer)}\n${format.operations(rate)}/s · ≈${format.percent(layer.work?.of_limit ?? null)} of its limit`}
          onClick={() => page.select({layer: layer.id})}
        />
      ))}
      {width > NARROW && pointNames(placed, page.selection.layer, width)}
    </svg>
  );
}

export function RooflineView({page}: {page: Page}) {
  const layers = rowsOf(page.report);
  const gpu = page.report.profile.roofline as Roofline;
  const limited = layers.filter((layer) => layer.work?.of_limit != null);
  limited.sort((a, b) => Number(b.mean_ms) - Number(a.mean_ms));
  const unplotted = layers.length - pointsOf(page.report).length;
  return (
    <div class="sheet">
      <Card title="Roofline" note={gpu.gpu}>
        <div class="legend">
          <span class="lead">The nearer the roof, the less there is to gain. Size is time.</span>
          {BOUNDS.map((bound) => (
            <span class="swatch">
              <svg width="14" height="14" viewBox="-7 -7 14 14">
                <path class={`point ${bound}`} d={mark(bound, 5)} />
              </svg>
              {format.capitalised(bound)}-bound
            </span>
          ))}
        </div>
        <Sized class="roofline" draw={(size) => drawRoofline(page, gpu, size)} />
        <p class="caption">
          Times are measured; operations and bytes are derived from shapes. Peaks: {gpu.source}.
          {unplotted > 0 &&
            ` Not drawn: ${format.counted(unplotted, "layer")} with no arithmetic or unknown work.`}
        </p>
      </Card>
      <Card
        title="How near each layer runs to its limit"
        note="slowest first; limits are estimates"
        class="wide"
      >
        <Ranking
          items={limited}
          limit={12}
          full={1}
          rank={({id, name, work, ...row}) => ({
            ...layerRank(page, id),
            name,
            value: <Time of={row} />,
            size: work?.of_limit ?? null,
            basis: "estimated",
            colour: `var(--${work?.bound && BOUNDS.includes(work.bound) ? work.bound : "neutral"})`,
            aside: `≈${Math.round(100 * Number(work?.of_limit))}% ${work?.bound ?? ""}`,
          })}
        />
      </Card>
    </div>
  );
}
