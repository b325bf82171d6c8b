import {hierarchy, treemap, treemapSquarify} from "d3-hierarchy";
import type {HierarchyRectangularNode} from "d3-hierarchy";
import {Component} from "preact";
import {layerColourName} from "../../colours";
import type {Timed} from "../../data/profile";
import type {Report} from "../../data/report";
import * as format from "../../format";
import {briefName} from "../../names";
import type {Page} from "../../selection";
import {memo} from "../../ui/memo";
import {Card, classes, HeatKey, NoTimes} from "../../ui/parts";
import {Sized} from "../../ui/sized";
import type {Size} from "../../ui/sized";

const WHOLE_MODEL = -1;
const TINTS = 7;
const LEVELS_SHOWN = 5;
/** A module with this much of its parent's time is all but the same thing. */
const NEARLY_ALL = 0.75;
const HEADER = 22;

/** A module, or with `isOwn` the part of it that is in none of its children. */
interface Tile extends Timed {
  module: number;
  label: string;
  level: number;
  isOwn?: boolean;
  /** Set for a layer of no module. */
  layer?: number;
}

type Placed = HierarchyRectangularNode<Tile>;

const childrenOf = memo((report: Report) => {
  const children = new Map<number, number[]>();
  report.modules.forEach((module, id) => {
    const parent = module.parent ?? WHOLE_MODEL;
    if (module.mean_ms && !children.get(parent)?.push(id)) children.set(parent, [id]);
  });
  return children;
});

/** Such as "(no module)", which is all there is when names have no paths. */
function isLeftovers(report: Report, id: number): boolean {
  return id !== WHOLE_MODEL && report.modules[id].label.startsWith("(");
}

/** Leftovers show their layers once they fill the picture. Estimated ones have only parts of layers. */
function showsLayers(report: Report, {module, level, mean_ms, basis}: Tile): boolean {
  const fills = level === 0 || (mean_ms ?? 0) > 0.4 * (report.profile.total_ms ?? 0);
  return fills && basis !== "estimated" && isLeftovers(report, module);
}

/** A chain of only children is one tile, and a bare index is shown with what it indexes. */
function moduleTile(report: Report, id: number, level: number): Tile {
  const {name, label, mean_ms, basis} = report.modules[id];
  const onlyChild = (module: number) => {
    const [child, sibling] = childrenOf(report).get(module) ?? [];
    return sibling === undefined && !report.module_own_ms[module] ? child : undefined;
  };
  let module = id;
  for (let child = onlyChild(id); child !== undefined; child = onlyChild(child)) module = child;
  const own = /^\d+$/.test(label) ? (/[^./]+[./]\d+$/.exec(name)?.[0] ?? label) : label;
  return {module, label: own + report.modules[module].name.slice(name.length), level, mean_ms, basis};
}

function innerTiles(report: Report, tile: Tile): Tile[] | null {
  if (tile.isOwn || tile.layer != null || tile.level === LEVELS_SHOWN) return null;
  const level = tile.level + 1;
  if (showsLayers(report, tile)) {
    const layers = report.modules[tile.module].layers.map((id) => report.profile.layers[id]);
    layers.sort((a, b) => (b.mean_ms ?? 0) - (a.mean_ms ?? 0));
    return layers.map(({id, name, mean_ms, basis}) => ({
      ...tile,
      layer: id,
      label: name,
      mean_ms,
      basis,
      level,
    }));
  }
  const ids = childrenOf(report).get(tile.module);
  if (!ids) return null;
  const tiles = ids.map((module) => moduleTile(report, module, level));
  const ownMs = report.module_own_ms[tile.module];
  if (ownMs > 0) tiles.push({...tile, label: "(its own)", mean_ms: ownMs, level, isOwn: true});
  return tiles;
}

function placeTiles(report: Report, module: number, {width, height}: Size): Placed[] {
  const top: Tile = {
    module,
    label: "",
    level: 0,
    mean_ms: null,
    basis: report.modules[module]?.basis ?? "measured",
  };
  const root = hierarchy(top, (tile) => innerTiles(report, tile));
  root.sum((tile) => (innerTiles(report, tile) ? 0 : (tile.mean_ms ?? 0)));
  const hasHeader = ({depth, x0, x1, y0, y1}: Placed) =>
    depth > 0 && x1 - x0 > 110 && y1 - y0 > 3 * HEADER && (x1 - x0) * (y1 - y0) > 7000 * depth;
  const placed = treemap<Tile>()
    .tile(treemapSquarify.ratio(1.2))
    .size([width, height])
    .paddingInner((node) => (node.depth ? 2 : 4))
    .paddingOuter((node) => (node.depth ? 3 : 0))
    .paddingTop((node) => (hasHeader(node) ? HEADER : 0))
    .round(true)(root);
  // A tile too small for a header is drawn whole, without what is inside it.
  placed.each((node) => {
    if (node.depth > 0 && !hasHeader(node)) node.children = undefined;
  });
  return placed.descendants().filter((node) => node.depth > 0 && node.x1 > node.x0 && node.y1 > node.y0);
}

/** One colour for each branch, from the first level at which the time divides. */
function tint(report: Report, node: Placed): string {
  const path = node.ancestors().reverse();
  const dominates = (step: Placed) => Number(step.value) > NEARLY_ALL * Number(path[0].value);
  const branch = path.find((step) => !dominates(step));
  if (!branch || isLeftovers(report, branch.data.module)) return "var(--neutral)";
  return `var(--tint${(branch.parent?.children ?? []).indexOf(branch) % TINTS})`;
}

export class ModuleTreemap extends Component<{page: Page}, {zoom: number}> {
  state = {zoom: WHOLE_MODEL};

  private choose(tile: Tile) {
    const {report, select} = this.props.page;
    if (innerTiles(report, {...tile, level: 0})) this.setState({zoom: tile.module});
    select(tile.layer == null ? {group: `tree:${tile.module}`} : {layer: tile.layer});
  }

  private tile(node: Placed) {
    const {report, selection, chosen, hottestMs} = this.props.page;
    const tile = node.data;
    const module = report.modules[tile.module];
    const layers = tile.layer == null ? module.layers : [tile.layer];
    const [width, height] = [node.x1 - node.x0, node.y1 - node.y0];
    const share = format.percent(tile.mean_ms, report.profile.total_ms);
    const isChosen = selection.group?.startsWith("tree:")
      ? selection.group === `tree:${tile.module}` && !tile.isOwn && tile.layer == null
      : !node.children && !tile.isOwn && layers.some((id) => chosen.has(id));
    const name =
      format.shortened(tile.layer == null ? module.name : tile.label, 240) +
      (tile.isOwn ? ", outside its submodules" : "");
    const heat = tile.layer != null && layerColourName(report.profile.layers[tile.layer], hottestMs);
    const colours = heat
      ? `--tint:var(--ink);background-color:var(--${heat});color:var(--${heat}-ink)`
      : `--tint:${tint(report, node)}`;
    return (
      <button
        class={classes("tile", node.children ? "holds" : tile.basis, isChosen && "chosen")}
        style={`left:${node.x0}px;top:${node.y0}px;width:${width}px;height:${height}px;${colours}`}
        data-tip={`${name}\n${format.timed(tile)} · ${share} · ${tile.basis}`}
        aria-label={`${name}, ${format.timed(tile)}`}
        tabIndex={node.depth === 1 ? 0 : -1}
        onClick={() => this.choose(tile)}
      >
        {width > Math.min(56, 14 + 7 * tile.label.length) && height > 20 && (
          <b>{briefName(tile.label, width / 7)}</b>
        )}
        {(node.children ? width > 7 * tile.label.length + 90 : width > 84 && height > 40) && (
          <span>
            {format.timed(tile)}
            {width > (node.children ? 7 * tile.label.length + 150 : 140) && ` · ${share}`}
          </span>
        )}
      </button>
    );
  }

  private breadcrumb() {
    const {modules} = this.props.page.report;
    const path = [];
    for (let id = this.state.zoom; id !== WHOLE_MODEL; id = modules[id].parent ?? WHOLE_MODEL)
      path.unshift(id);
    if (!path.length) return "Area is time. Choose a module to zoom in.";
    return (
      <nav class="breadcrumb" aria-label="Zoom">
        {[WHOLE_MODEL, ...path].map((zoom) => (
          <button class="link" disabled={zoom === this.state.zoom} onClick={() => this.setState({zoom})}>
            {modules[zoom]?.label ?? "Whole model"}
          </button>
        ))}
      </nav>
    );
  }

  render({page}: {page: Page}, {zoom}: {zoom: number}) {
    const {report} = page;
    if (!report.profile.total_ms) {
      return (
        <Card title="Time by module">
          <NoTimes />
        </Card>
      );
    }
    return (
      <Card title="Time by module" note={this.breadcrumb()}>
        <Sized
          class="treemap"
          draw={(size) => placeTiles(report, zoom, size).map((node) => this.tile(node))}
        />
        {report.modules.every((_, id) => isLeftovers(report, id)) && (
          <p class="caption legend">
            <span class="lead">
              These names have no module paths, so each tile is a layer. PyTorch 1.13 and later write the
              paths into an ONNX model.
            </span>
            <HeatKey mostMs={page.hottestMs} />
          </p>
        )}
        {report.modules.some((module) => module.basis === "estimated") && (
          <p class="caption">
            Hatched tiles and ≈ mark estimates: a fused layer's time is divided among its nodes.
          </p>
        )}
      </Card>
    );
  }
}
