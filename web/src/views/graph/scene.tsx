import {Component} from "preact";
import {heatStep, layerColour, precisionColour} from "../../colours";
import {origin} from "../../data/origin";
import type {Timed} from "../../data/profile";
import type {Report} from "../../data/report";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {classes, Hatch} from "../../ui/parts";
import {onSecondClick} from "../../ui/second-click";
import type {Box, Drawing, Wire} from "./columns";
import {LINE_HEIGHT} from "./nodes";
import type {Graph, GraphNode} from "./nodes";

const PAD = 9;
const CODE_CHARACTER = 6.65;
const TEXT_CHARACTER = 6.1;
const STRIP_HEIGHT = 11;
const NARROWEST_CELL = 2;
const FUSED_PAD = 7;

/** Wider types get thicker wires, so that colour is not the only sign. */
export function wireWidth(precision: string | null): number {
  return precision?.endsWith("32") ? 3.2 : precision?.endsWith("16") ? 2.2 : 1.4;
}

export interface SceneProps {
  page: Page;
  graph: Graph;
  drawing: Drawing;
  /** Only what touches this box is drawn. */
  region: Box;
  /** False when text would be too small to read. */
  hasText: boolean;
  /** The nodes that a search found; null with no search. */
  found: ReadonlySet<number> | null;
  /** The node that is itself selected, or -1. */
  current: number;
  toggleFold: (fold: number) => void;
}

function overlaps(a: Box, b: Box): boolean {
  return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;
}

/** A bar as long as a fold's time, divided into its layers. A cell that stands for several shows the slowest. */
function foldStrip({page, graph}: SceneProps, node: GraphNode) {
  const {layers} = page.report.profile;
  const [full, y] = [node.width - 2 * PAD, node.height - 34];
  const cells = [<rect class="trough" x={PAD} y={y} width={full} height={STRIP_HEIGHT} />];
  let [left, right, slowest] = [0, 0, -1];
  node.layers.forEach((id, place) => {
    right += (full * (layers[id].mean_ms ?? 0)) / (graph.slowestFoldMs || 1);
    if (slowest < 0 || Number(layers[id].mean_ms) > Number(layers[slowest].mean_ms)) slowest = id;
    if (right - left < NARROWEST_CELL && place < node.layers.length - 1) return;
    const width = right - left > 4 ? right - left - 0.7 : right - left;
    cells.push(
      <rect
        x={PAD + left}
        y={y}
        width={width}
        height={STRIP_HEIGHT}
        fill={layerColour(layers[slowest], page.hottestMs)}
      />,
    );
    [left, slowest] = [right, -1];
  });
  return cells;
}

/** One ground under the ONNX nodes that became one layer. */
function fusedGround({graph, drawing, region}: SceneProps) {
  return drawing.wires.map(({from, to, path, bounds}) => {
    const layer: number | undefined = graph.nodes[from].layers[0];
    if (to < 0 || layer === undefined || layer !== graph.nodes[to].layers[0] || !overlaps(bounds, region))
      return null;
    const [a, b] = [drawing.boxes[from], drawing.boxes[to]];
    const isStacked = a.x === b.x && b.y > a.y && b.y - a.y < 2 * a.height;
    const boxes = isStacked ? [{...a, height: b.y + b.height - a.y}] : [a, b];
    return [
      !isStacked && <path d={path} />,
      boxes.map(({x, y, width, height}) => (
        <rect
          x={x - FUSED_PAD}
          y={y - FUSED_PAD}
          width={width + 2 * FUSED_PAD}
          height={height + 2 * FUSED_PAD}
          rx="12"
        />
      )),
    ];
  });
}

function foldName({folds, modules}: Report, id: number): string {
  const {module, label} = folds[id];
  return module == null ? format.clipped(label, 15) : format.tail(modules[module].name, 15);
}

function nodeText(props: SceneProps, index: number) {
  const {page, graph, toggleFold} = props;
  const node = graph.nodes[index];
  const {width, height, fold, opens} = node;
  const pad = node.kind === "reformat" ? PAD + 5 : PAD;
  const time = node.time.mean_ms == null ? "" : format.timed(node.time);
  const whole = fold >= 0 && time ? (node.time as Timed) : null;
  const room = Math.floor((width - 2 * pad - (fold < 0 ? 0 : 18)) / CODE_CHARACTER);
  const footerRoom = Math.floor((width - 2 * pad) / TEXT_CHARACTER) - Math.ceil(1.2 * time.length) - 1;
  const toggle = (id: number) => (event: Event) => {
    event.stopPropagation();
    toggleFold(id);
  };
  return [
    node.lines.map((line, row) => (
      <text class={classes("line name", row > 0 && "fused")} x={pad} y={17 + row * LINE_HEIGHT}>
        {format.shortened(line, room)}
      </text>
    )),
    <text class="footer" x={pad} y={height - 9.5}>
      <tspan class="name">{format.shortened(node.footer, footerRoom)}</tspan>
      {whole && (
        <>
          {" · "}
          <tspan {...origin(whole, "share")}>{format.percent(whole.share)}</tspan>
        </>
      )}
    </text>,
    <text
      class={`time ${node.time.basis}`}
      {...origin(node.time, "mean_ms")}
      x={width - pad}
      y={height - 9.5}
      text-anchor="end"
    >
      {time}
    </text>,
    node.shape !== graph.nodes[index - 1]?.shape && (
      <text class="outside" x={width / 2 - 8} y={height + (node.kind === "fold" ? 17 : 13)} text-anchor="end">
        {format.shortened(node.shape, 18)}
      </text>
    ),
    node.fault && (
      <text class="fault-label" x={width} y="-9" text-anchor="end">
        {node.fault === "culprit" ? "At fault" : "Keep in FP32"}
      </text>
    ),
    node.kind === "dla" && (
      <text class="region-label" x={width} y="-8" text-anchor="end">
        DLA
      </text>
    ),
    fold >= 0 && foldStrip(props, node),
    fold >= 0 && (
      <g class="unfold" transform={`translate(${width - 15} 13)`} data-tip="Unfold" onClick={toggle(fold)}>
        <circle r="12" />
        <path d="M-4 0h8M0-4v8" />
      </g>
    ),
    opens >= 0 && (
      <text
        class="outside refold name"
        x="2"
        y="-6"
        data-tip={`Fold ${page.report.folds[opens].label}`}
        onClick={toggle(opens)}
      >
        ▾ {foldName(page.report, opens)}
      </text>
    ),
  ];
}

function drawNode(props: SceneProps, index: number, isChosen: boolean) {
  const {page, graph, found, hasText} = props;
  const node = graph.nodes[index];
  const {x, y, width, height} = props.drawing.boxes[index];
  const radius = node.kind === "reformat" ? height / 2 : 7;
  const {mean_ms, basis} = node.time;
  const heat =
    mean_ms === 0 ? "free" : mean_ms != null && node.fold < 0 && `heat${heatStep(mean_ms, page.hottestMs)}`;
  const onClick = () => {
    page.select({...node.selects, camera: page.state.camera});
    if (node.fold >= 0) onSecondClick(() => props.toggleFold(node.fold));
  };
  return (
    <g
      key={index}
      class={classes(
        "node",
        node.kind,
        heat,
        node.fault,
        isChosen && "chosen",
        found && (found.has(index) ? "found" : "faded"),
      )}
      transform={`translate(${x} ${y})`}
      data-tip={node.tip}
      onClick={onClick}
    >
      {node.kind === "dla" && (
        <rect class="region" x="-10" y="-22" width={width + 20} height={height + 32} rx="12" />
      )}
      {node.kind === "fold" && (
        <rect class="body behind" x="4" y="4" width={width} height={height} rx={radius} />
      )}
      {isChosen && <rect class="ring" x="-4" y="-4" width={width + 8} height={height + 8} rx={radius + 4} />}
      <rect class="body" width={width} height={height} rx={radius} />
      {hasText && mean_ms != null && basis === "estimated" && (
        <rect width={width} height={height} rx={radius} fill="url(#hatch)" />
      )}
      {hasText && nodeText(props, index)}
    </g>
  );
}

/** Drawn again only when its props change, not on every step of a pan. */
export class Scene extends Component<SceneProps> {
  shouldComponentUpdate(next: SceneProps) {
    return (["page", "drawing", "region", "hasText", "found"] as const).some(
      (key) => next[key] !== this.props[key],
    );
  }

  render(props: SceneProps) {
    const {page, graph, drawing, region} = props;
    const isChosen = graph.nodes.map((node, index) =>
      page.state.node != null && graph.linksAre === "model"
        ? index === props.current
        : page.chosen.size > 0 && node.layers.some((id) => page.chosen.has(id)),
    );
    const byPrecision = new Map<string | null, Wire[]>();
    for (const wire of drawing.wires) {
      if (!overlaps(wire.bounds, region)) continue;
      const precision = graph.linksAre === "order" ? null : graph.nodes[wire.from].precision;
      if (!byPrecision.get(precision)?.push(wire)) byPrecision.set(precision, [wire]);
    }
    return (
      <g>
        <Hatch />
        <g class="fused-ground">{graph.linksAre === "model" && fusedGround(props)}</g>
        <g class={classes("wires", graph.linksAre)}>
          {[...byPrecision].map(([precision, wires]) => [
            <path
              class="wire"
              stroke={precisionColour(precision)}
              stroke-width={wireWidth(precision)}
              d={wires.map((wire) => wire.path).join("")}
            />,
            <path fill={precisionColour(precision)} d={wires.map((wire) => wire.head).join("")} />,
          ])}
        </g>
        <g>
          {drawing.boxes.flatMap((box, index) =>
            overlaps(box, region) ? [drawNode(props, index, isChosen[index])] : [],
          )}
        </g>
      </g>
    );
  }
}
