// Labelled points that lines join, as of throughput against latency.
import {largest} from "../colours";
import {Axes, MARGIN, xAxis, yAxis} from "./axes";
import {around, labelPlacer, PointName} from "./labels";
import {classes} from "./parts";
import {Sized} from "./sized";
import type {Size} from "./sized";

export interface Dot {
  x: number;
  y: number;
  name: string;
  /** The dots of one line share it. */
  line?: string;
  look?: "best" | "refused";
}

interface Props {
  dots: Dot[];
  label: string;
  xTitle: string;
  /** On the horizontal axis. */
  limit?: number | null;
}

const FEW_DOTS = 6;

function drawCurves({dots, label, xTitle, limit}: Props, size: Size) {
  const mostX = largest(dots, (dot) => dot.x);
  // A limit that is far off would push the dots together.
  const shownLimit = limit != null && limit <= 2 * mostX ? limit : null;
  const x = xAxis([0, 1.1 * Math.max(mostX, shownLimit ?? 0)], size);
  const y = yAxis([0, 1.15 * largest(dots, (dot) => dot.y)], size);
  const spots = dots.map((dot) => ({
    dot,
    x: x.scale(dot.x),
    y: y.scale(dot.y),
    radius: dot.look === "best" ? 7 : 5,
  }));
  const floor = size.height - MARGIN.bottom;
  const limitX = shownLimit == null ? null : x.scale(shownLimit);
  const place = labelPlacer(
    {left: MARGIN.left, right: size.width, top: 0, bottom: floor},
    spots,
    limitX == null ? [] : [around(limitX - 20, floor - 10, 20)],
  );
  const bestFirst = [...spots].sort((a, b) => b.radius - a.radius);
  return (
    <svg {...size} role="img" aria-label={label}>
      <Axes x={x} y={y} size={size} title={xTitle} />
      {limitX != null && [
        <path class="limit-line" d={`M${limitX} ${MARGIN.top}V${floor}`} />,
        <text class="tick" x={limitX - 5} y={floor - 6} text-anchor="end">
          limit
        </text>,
      ]}
      {[...new Set(dots.map((dot) => dot.line))].map((line) => {
        const own = spots.filter((spot) => spot.dot.line === line);
        return <path class="series-line" d={`M${own.map((spot) => `${spot.x} ${spot.y}`).join("L")}`} />;
      })}
      {bestFirst.map((spot) => {
        const {name, look} = spot.dot;
        const centre = place(spot, 7 * name.length);
        return [
          <circle class={classes("dot", look)} cx={spot.x} cy={spot.y} r={spot.radius} data-tip={name} />,
          centre && <PointName label={centre} name={name} />,
        ];
      })}
    </svg>
  );
}

export function Curves(props: Props) {
  const height = props.dots.length > FEW_DOTS ? "crowded" : "histogram";
  return props.dots.length ? <Sized class={height} draw={(size) => drawCurves(props, size)} /> : null;
}
