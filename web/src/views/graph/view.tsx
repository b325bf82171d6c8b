import {useLayoutEffect, useMemo, useRef} from "preact/hooks";
import {precisionColour} from "../../colours";
import type {Report} from "../../data/report";
import * as format from "../../format";
import {layerTexts, matcher} from "../../search";
import {NOTHING_SELECTED} from "../../state/page";
import type {Page} from "../../state/page";
import {toggled} from "../../state/state";
import {onKeys} from "../../ui/keys";
import {memo} from "../../ui/memo";
import {HeatKey, Segments, Swatch} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {SearchBox} from "../../ui/search-box";
import {Sized} from "../../ui/sized";
import {foldsAround, initiallyOpen} from "./folding";
import {engineGraph, modelGraph} from "./nodes";
import type {Graph, GraphNode} from "./nodes";
import {wireWidth} from "./scene";
import {Viewport} from "./viewport";

const usuallyOpen = memo(initiallyOpen);

const currentGraph = memo((report: Report, open: ReadonlySet<number> | null) =>
  open || !report.profile.model
    ? engineGraph(report, open ?? new Set())
    : modelGraph(report, report.profile.model),
);

/** What a search goes through: the nodes that show its words, and the layers that folds hide. */
function search(report: Report, graph: Graph, query: string) {
  const holdsWords = matcher(query);
  const drawn = (node: GraphNode) => [...node.lines, node.footer].join("\n");
  const matches = graph.nodes.flatMap((node, index) => {
    if (node.fold < 0)
      return holdsWords(`${drawn(node)}\n${node.words()}`) ? [{index, selects: node.selects}] : [];
    const inside = node.layers.filter((layer) => holdsWords(layerTexts(report)[layer]));
    if (!inside.length)
      return holdsWords(`${drawn(node)}\n${node.words()}`) ? [{index, selects: node.selects}] : [];
    return inside.map((layer) => ({index, selects: {layer} as GraphNode["selects"]}));
  });
  return {matches, nodes: new Set(matches.map(({index}) => index))};
}

function isSelected({state}: Page, {node, layer, group}: GraphNode["selects"]): boolean {
  return node != null ? node === state.node : group ? group === state.group : layer === state.layer;
}

function Legend({graph, hottestMs}: {graph: Graph; hottestMs: number}) {
  const precisions = [...new Set(graph.nodes.map((node) => node.precision))].filter(Boolean).sort();
  const has = (kind: string) => graph.nodes.some((node) => node.kind === kind);
  return (
    <div class="legend graph-legend">
      {hottestMs > 0 && <HeatKey mostMs={hottestMs} />}
      {graph.linksAre !== "order" &&
        precisions.map((precision) => (
          <span class="swatch wire-key">
            <i style={{height: wireWidth(precision), backgroundColor: precisionColour(precision)}} />
            {precision}
          </span>
        ))}
      {has("reformat") && <span class="node-key reformat">Reformat</span>}
      {has("dla") && <span class="node-key dla">DLA</span>}
      {graph.nodes.some((node) => node.fault) && [
        <span class="node-key culprit">At fault</span>,
        <span class="node-key kept">Keep in FP32</span>,
      ]}
      {has("fold") && <span class="node-key fold">Folded: the bar is its layers' time</span>}
      {graph.linksAre === "model" && [
        <Swatch colour="var(--fused)">Fused into one layer, whose number follows →</Swatch>,
        <span>Constants and shape arithmetic are left out.</span>,
      ]}
      {graph.linksAre === "order" && (
        <Prose text="Arrows show execution order only: the file from --exportLayerInfo gives the tensors." />
      )}
    </div>
  );
}

/** The open folds. Those around the selected layer open by themselves, and then stay open. */
function useOpenFolds({report, state, adjust}: Page, isUsed: boolean): ReadonlySet<number> {
  const given = state.unfolded ?? usuallyOpen(report);
  const open = useMemo(() => {
    const closed = isUsed ? foldsAround(report, state.layer ?? -1).filter((id) => !given.has(id)) : [];
    return closed.length ? new Set([...given, ...closed]) : given;
  }, [given, state.layer, isUsed]);
  // The same object from one render to the next, so that the graph is laid out only when it changes.
  const kept = useRef(open);
  if (open.size !== kept.current.size || [...open].some((id) => !kept.current.has(id))) kept.current = open;
  useLayoutEffect(() => {
    if (open !== given) adjust({unfolded: open});
  }, [open]);
  return kept.current;
}

interface CardProps {
  page: Page;
  graph: Graph;
  found?: ReadonlySet<number> | null;
  /** The node to centre on if none is selected. */
  fallback?: number;
  isInset?: boolean;
  toggleFold: (fold: number) => void;
}

function GraphCard({page, graph, found = null, fallback = -1, isInset, toggleFold}: CardProps) {
  const current = graph.nodes.findIndex(({selects}) => isSelected(page, selects));
  const chosen =
    current >= 0 ? current : graph.nodes.findIndex(({layers}) => layers.some((id) => page.chosen.has(id)));
  const focus = chosen >= 0 ? chosen : fallback;
  return (
    <div class="card grows graph-card">
      <Sized
        class="graph"
        draw={(size) =>
          graph.nodes.length > 0 && (
            <Viewport {...size} {...{page, graph, found, current, focus, isInset, toggleFold}} />
          )
        }
      />
      <Legend graph={graph} hottestMs={page.hottestMs} />
    </div>
  );
}

/** The model's nodes, or else every layer, opening on the first that is at fault. */
export function FaultGraph({page}: {page: Page}) {
  const {report} = page;
  const graph = useMemo(
    () => currentGraph(report, report.profile.model ? null : new Set(report.folds.keys())),
    [report],
  );
  const fallback = graph.nodes.findIndex(({fault}) => fault === "culprit");
  return (
    <GraphCard
      isInset
      page={page}
      graph={graph}
      fallback={fallback}
      toggleFold={() => page.select({view: "graph"})}
    />
  );
}

export function GraphView({page}: {page: Page}) {
  const {report, state} = page;
  const showsModel = state.onnx && report.profile.model != null;
  const open = useOpenFolds(page, !showsModel);
  const graph = currentGraph(report, showsModel ? null : open);
  const found = useMemo(
    () => (state.search.trim() ? search(report, graph, state.search) : null),
    [graph, state.search],
  );
  const toggleFold = (id: number) => page.select({unfolded: toggled(open, id), group: `fold:${id}`});
  const setOpen = (folds: Iterable<number>) => () => page.select({unfolded: new Set(folds), layer: null});

  useLayoutEffect(() => {
    const fold = () => {
      const [, selected] = /^fold:(\d+)$/.exec(state.group ?? "") ?? [];
      const id = selected ? Number(selected) : foldsAround(report, state.layer ?? -1).pop();
      if (id !== undefined && !showsModel) toggleFold(id);
    };
    const onKey = (event: KeyboardEvent) =>
      (event.target as Element).matches("input") || onKeys({f: fold})(event);
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  const matchesOf = (all: NonNullable<typeof found>["matches"]) => {
    const place = all.findIndex(({selects}) => isSelected(page, selects));
    const step = (direction: number) =>
      page.select(
        all[(Math.max(place, direction < 0 ? 0 : -1) + direction + all.length) % all.length].selects,
      );
    return {count: all.length, place, step};
  };
  return (
    <div class="sheet fills">
      <div class="toolbar">
        <SearchBox
          label="Search the graph"
          hint="Search, then Enter for the next"
          value={state.search}
          onInput={(text) => page.adjust({search: text, ...(text.trim() && NOTHING_SELECTED)})}
          matches={found && matchesOf(found.matches)}
        />
        {report.profile.model && (
          <Segments<boolean>
            label="Which graph"
            options={[
              [false, "Engine layers"],
              [true, "ONNX nodes"],
            ]}
            value={showsModel}
            onChange={(onnx) => page.select({onnx, camera: null})}
          />
        )}
        {report.folds.length > 0 && !showsModel && (
          <div class="segments">
            <button onClick={setOpen([])}>Fold all</button>
            <button onClick={setOpen(report.folds.keys())}>Unfold all</button>
          </div>
        )}
        <span class="status">{format.counted(graph.nodes.length, "node")}</span>
      </div>
      <GraphCard
        page={page}
        graph={graph}
        found={found?.nodes}
        fallback={found?.matches[0]?.index}
        toggleFold={toggleFold}
      />
    </div>
  );
}
