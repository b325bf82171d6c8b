import {hierarchy, treemap, treemapSquarify} from "d3-hierarchy";
import type {HierarchyRectangularNode} from "d3-hierarchy";
import {layerColourName, precisionColour} from "../../colours";
import type {Timed} from "../../data/profile";
import type {Report} from "../../data/report";
import {isLeftovers} from "../../data/rows";
import * as format from "../../format";
import {briefName, fittedName} from "../../names";
import {range} from "../../state/groups";
import type {Page} from "../../state/page";
import {Share, Time} from "../../ui/figures";
import {memo} from "../../ui/memo";
import {OneStop} from "../../ui/one-stop";
import {Card, classes, HeatKey, NoTimes} from "../../ui/parts";
import {Sized} from "../../ui/sized";
import type {Size} from "../../ui/sized";
import {firstThatFits} from "../../ui/text-width";
import {PrecisionKey} from "../tuning/precisions";

const WHOLE_MODEL = -1;
const TINTS = 7;
const LEVELS_SHOWN = 5;
/** A module with this much of its parent's time is all but the same thing. */
const NEARLY_ALL = 0.75;
const HEADER = 22;
const PADDING = 6;
const FEWEST_LETTERS = 5;
const LONGEST_NAME = 80;

/** A module, or with `isOwn` the part of it that is in none of its children. */
interface Tile {
  time: Timed;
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

/** Leftovers show their layers once they fill the picture. Some have only parts of layers, and cannot. */
function showsLayers(report: Report, {module, level, time}: Tile): boolean {
  const own = report.modules[module];
  return (
    (level === 0 || (time.share ?? 0) > 0.4) && own !== undefined && isLeftovers(own) && !own.partial.length
  );
}

/** A chain of only children is one tile, and a bare index is shown with what it indexes. */
function moduleTile(report: Report, id: number, level: number): Tile {
  const {name, label} = report.modules[id];
  const onlyChild = (module: number) => {
    const [child, sibling] = childrenOf(report).get(module) ?? [];
    return sibling === undefined && !report.modules[module].own.mean_ms ? child : undefined;
  };
  let module = id;
  for (let child = onlyChild(id); child !== undefined; child = onlyChild(child)) module = child;
  const own = /^\d+$/.test(label) ? (/[^./]+[./]\d+$/.exec(name)?.[0] ?? label) : label;
  return {
    module,
    label: own + report.modules[module].name.slice(name.length),
    level,
    time: report.modules[id],
  };
}

function innerTiles(report: Report, tile: Tile): Tile[] | null {
  if (tile.isOwn || tile.layer != null || tile.level === LEVELS_SHOWN) return null;
  const level = tile.level + 1;
  if (showsLayers(report, tile)) {
    const layers = report.modules[tile.module].layers.map((id) => report.profile.layers[id]);
    layers.sort((a, b) => (b.mean_ms ?? 0) - (a.mean_ms ?? 0));
    return layers.map((layer) => ({...tile, layer: layer.id, label: layer.title, time: layer, level}));
  }
  const ids = childrenOf(report).get(tile.module);
  if (!ids) return null;
  const tiles = ids.map((module) => moduleTile(report, module, level));
  const own = report.modules[tile.module]?.own;
  if (own?.mean_ms) tiles.push({...tile, label: "(its own)", time: own, level, isOwn: true});
  return tiles;
}

function placeTiles(report: Report, module: number, {width, height}: Size): Placed[] {
  const top: Tile = {
    module,
    label: "",
    level: 0,
    time: {mean_ms: null, share: null, basis: null},
  };
  const root = hierarchy(top, (tile) => innerTiles(report, tile));
  root.sum((tile) => (innerTiles(report, tile) ? 0 : (tile.time.mean_ms ?? 0)));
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

function quantizationOf({profile: {tuning}}: Report) {
  return tuning?.best == null ? null : tuning.trials[tuning.best].quantization;
}

/** Of an engine that `tune` quantised: the type of each module's products, or null where they differ. */
const typesOf = memo((report: Report) => {
  const quantization = quantizationOf(report);
  const types = new Map<string, string | null>();
  for (const {module, spared} of quantization?.nodes ?? []) {
    const type = (spared ? quantization?.rest : quantization?.type) ?? null;
    for (const {index} of (module ?? "").matchAll(/[./]|$/g)) {
      const name = (module ?? "").slice(0, index);
      types.set(name, types.has(name) && types.get(name) !== type ? null : type);
    }
  }
  return types;
});

/** One colour for each branch, from the first level at which the time divides. */
function tint(report: Report, node: Placed): string {
  if (typesOf(report).size)
    return precisionColour(typesOf(report).get(report.modules[node.data.module].name) ?? null);
  const path = node.ancestors().reverse();
  const dominates = (step: Placed) => Number(step.value) > NEARLY_ALL * Number(path[0].value);
  const branch = path.find((step) => !dominates(step));
  if (!branch || isLeftovers(report.modules[branch.data.module])) return "var(--neutral)";
  return `var(--tint${(branch.parent?.children ?? []).indexOf(branch) % TINTS})`;
}

/** A name is cut only between its parts, or far enough in to leave a word. Sibling modules differ at the end, and layers at the start. */
function tileName({label, layer}: Tile, width: number): string | undefined {
  const ends = [...label.matchAll(/[./](?=.*[a-z])/gi)].map(({index}) => `…${label.slice(index + 1)}`);
  const whole =
    layer == null
      ? [label, ...ends]
      : [briefName(label, width / 7), fittedName(label, Math.floor(width / 8))];
  const last = layer == null ? (ends.pop()?.slice(1) ?? label) : whole[0].replace(/^…/, "");
  const starts = range(FEWEST_LETTERS, Math.min(last.length, LONGEST_NAME)).map((length) =>
    format.clipped(last, length + 1),
  );
  const telling = [...whole, ...starts.reverse()].filter(
    (text) => !text.includes("…") || text.length > FEWEST_LETTERS,
  );
  return firstThatFits([...telling, last, ...(/\.\d+$/.exec(label) ?? [])], width - 2 * PADDING, "600 12px");
}

function TileButton({page, node}: {page: Page; node: Placed}) {
  const {report, state, chosen, chosenRows, hottestMs} = page;
  const tile = node.data;
  const {time} = tile;
  const module = report.modules[tile.module];
  const [width, height] = [node.x1 - node.x0, node.y1 - node.y0];
  const holdsChosen = () => {
    if (tile.layer != null) return chosen.has(tile.layer);
    if (!module.steps.length) return module.layers.some((id) => chosen.has(id));
    return module.steps.some(([layer, step]) => chosenRows.has(report.profile.layers[layer].steps[step]));
  };
  const isChosen = state.group?.startsWith("tree:")
    ? state.group === `tree:${tile.module}` && !tile.isOwn && tile.layer == null
    : !node.children && !tile.isOwn && holdsChosen();
  const name =
    format.shortened(tile.layer == null ? module.name : tile.label, 240) +
    (tile.isOwn ? ", outside its submodules" : "");
  const shownName = height > 20 && tileName(tile, width);
  const heat = tile.layer != null && layerColourName(report.profile.layers[tile.layer], hottestMs);
  const colours = heat
    ? `--tint:var(--ink);background-color:var(--${heat});color:var(--${heat}-ink)`
    : `--tint:${tint(report, node)}`;
  const choose = () =>
    page.select({
      ...(tile.layer == null ? {group: `tree:${tile.module}`} : {layer: tile.layer}),
      ...(innerTiles(report, {...tile, level: 0}) && {module: tile.module}),
    });
  return (
    <button
      class={classes("tile", node.children ? "holds" : time.basis, isChosen && "chosen")}
      style={`left:${node.x0}px;top:${node.y0}px;width:${width}px;height:${height}px;${colours}`}
      data-tip={`${name}\n${format.timed(time)} · ${format.percent(time.share)} · ${time.basis}`}
      aria-label={`${name}, ${format.timed(time)}`}
      onClick={choose}
    >
      {shownName && <b class="name">{shownName}</b>}
      {(node.children ? width > 8 * tile.label.length + 95 : width > 84 && height > 40) && (
        <span>
          <Time of={time} />
          {width > (node.children ? 8 * tile.label.length + 160 : 140) && (
            <>
              {" "}
              · <Share of={time} />
            </>
          )}
        </span>
      )}
    </button>
  );
}

function Breadcrumb({page}: {page: Page}) {
  const {modules} = page.report;
  const path = [];
  for (let id = page.state.module; id != null; id = modules[id].parent) path.unshift(id);
  if (!path.length) return <>Area is time. Choose a module to zoom in.</>;
  return (
    <nav class="breadcrumb" aria-label="Zoom">
      {[null, ...path].map((module) => (
        <button
          class="link prose"
          disabled={module === page.state.module}
          onClick={() => page.select({module})}
        >
          {module == null ? "Whole model" : modules[module].label}
        </button>
      ))}
    </nav>
  );
}

export function ModuleTreemap({page}: {page: Page}) {
  const {report, state} = page;
  if (!report.profile.total_ms) {
    return (
      <Card title="Time by module">
        <NoTimes />
      </Card>
    );
  }
  const quantization = quantizationOf(report);
  const tiles = (size: Size) => (
    <OneStop>
      {placeTiles(report, state.module ?? WHOLE_MODEL, size).map((node) => (
        <TileButton page={page} node={node} />
      ))}
    </OneStop>
  );
  return (
    <Card title="Time by module" note={<Breadcrumb page={page} />}>
      <Sized class="treemap" draw={tiles} />
      {quantization && (
        <p class="caption legend">
          <span class="lead">Colour is the type of a module's convolutions and matrix multiplications.</span>
          <PrecisionKey quantization={quantization} />
        </p>
      )}
      {report.modules.every(isLeftovers) && (
        <p class="caption legend">
          <span class="lead prose">
            These names have no module paths, so each tile is a layer. PyTorch 1.13 and later write the paths
            into an ONNX model.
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
