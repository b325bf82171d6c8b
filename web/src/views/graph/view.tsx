import {Component} from "preact";
import {precisionColour} from "../../colours";
import type {Report} from "../../data/report";
import * as format from "../../format";
import {matcher, searchText} from "../../search";
import type {Page} from "../../selection";
import {memo} from "../../ui/memo";
import {HeatKey, Segments, Swatch} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {Sized} from "../../ui/sized";
import {foldsAround, initiallyOpen} from "./folding";
import {engineGraph, modelGraph} from "./nodes";
import type {Graph} from "./nodes";
import {wireWidth} from "./scene";
import {Viewport} from "./viewport";

interface State {
  showsModel: boolean;
  open: ReadonlySet<number>;
  query: string;
  /** The layer to bring into sight; -1 for the whole graph. */
  focus: {layer: number};
}

const currentGraph = memo((report: Report, open: ReadonlySet<number>, showsModel: boolean) =>
  showsModel && report.profile.model ? modelGraph(report, report.profile.model) : engineGraph(report, open),
);

const matchingLayers = memo((report: Report, query: string) => {
  const holdsWords = matcher(query);
  return query.trim()
    ? report.profile.layers.filter((layer) => holdsWords(searchText(layer))).map(({id}) => id)
    : null;
});

const nodesHolding = memo((graph: Graph, layers: number[] | null) => {
  const wanted = new Set(layers);
  return (
    layers &&
    new Set([...graph.nodes.keys()].filter((node) => graph.nodes[node].layers.some((id) => wanted.has(id))))
  );
});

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

export class GraphView extends Component<{page: Page}, State> {
  state = this.revealing(
    {showsModel: false, open: initiallyOpen(this.props.page.report), query: "", focus: {layer: -1}},
    this.props.page,
  );

  private readonly focusedNode = memo((graph: Graph, {layer}: State["focus"]) => ({
    node: graph.nodes.findIndex((node) => node.layers.includes(layer)),
  }));

  componentDidMount() {
    addEventListener("keydown", this.onKey);
  }

  componentDidUpdate({page: {selection}}: {page: Page}) {
    const {page} = this.props;
    if (selection.layer !== page.selection.layer || selection.group !== page.selection.group) {
      this.setState(this.revealing(this.state, page));
    }
  }

  componentWillUnmount() {
    removeEventListener("keydown", this.onKey);
  }

  /** Unfolds down to the selected layer, and looks at the selection. */
  private revealing(state: State, {report, selection, group}: Page): State {
    const layer = selection.layer ?? group?.layers[0];
    if (layer === undefined) return state;
    const closed = group ? [] : foldsAround(report, layer).filter((id) => !state.open.has(id));
    return {...state, focus: {layer}, open: closed.length ? new Set([...state.open, ...closed]) : state.open};
  }

  private toggleFold = (id: number) => {
    const open = new Set(this.state.open);
    if (!open.delete(id)) open.add(id);
    this.setState({open, focus: {layer: this.props.page.report.folds[id].first}});
  };

  private onKey = (event: KeyboardEvent) => {
    if (event.key !== "f" || event.ctrlKey || event.metaKey || (event.target as Element).matches("input"))
      return;
    const {report, selection, select} = this.props.page;
    const selectedFold = selection.group?.startsWith("fold:")
      ? Number(selection.group.slice("fold:".length))
      : undefined;
    const id = selectedFold ?? foldsAround(report, selection.layer ?? -1).pop();
    if (id === undefined) return;
    this.toggleFold(id);
    select({group: `fold:${id}`});
  };

  private search(matches: number[] | null) {
    const {selection, select} = this.props.page;
    const selectNext = (event: KeyboardEvent) => {
      if (event.key !== "Enter" || !matches?.length) return;
      select({layer: matches.find((id) => id > (selection.layer ?? -1)) ?? matches[0]});
    };
    return (
      <input
        type="search"
        aria-label="Search the graph"
        placeholder="Search, then Enter for the next"
        value={this.state.query}
        onInput={(event) => this.setState({query: (event.target as HTMLInputElement).value})}
        onKeyDown={selectNext}
      />
    );
  }

  render({page}: {page: Page}, {showsModel, open, query, focus}: State) {
    const {report} = page;
    const graph = currentGraph(report, open, showsModel);
    const matches = matchingLayers(report, query);
    const setOpen = (folds: Iterable<number>) => () =>
      this.setState({open: new Set(folds), focus: {layer: -1}});
    return (
      <div class="sheet fills">
        <div class="toolbar">
          {this.search(matches)}
          {report.profile.model && (
            <Segments<boolean>
              label="Which graph"
              options={[
                [false, "Engine layers"],
                [true, "ONNX nodes"],
              ]}
              value={showsModel}
              onChange={(value) =>
                this.setState({showsModel: value, focus: {layer: page.selection.layer ?? -1}})
              }
            />
          )}
          {report.folds.length > 0 && !showsModel && (
            <div class="segments">
              <button onClick={setOpen([])}>Fold all</button>
              <button onClick={setOpen(report.folds.keys())}>Unfold all</button>
            </div>
          )}
          <span class="status" role="status">
            {matches
              ? `${format.counted(matches.length, "layer")} found`
              : format.counted(graph.nodes.length, "node")}
          </span>
        </div>
        <div class="card grows graph-card">
          <Sized
            class="graph"
            draw={(size) =>
              graph.nodes.length > 0 && (
                <Viewport
                  {...size}
                  page={page}
                  graph={graph}
                  found={nodesHolding(graph, matches)}
                  focus={this.focusedNode(graph, focus)}
                  toggleFold={this.toggleFold}
                />
              )
            }
          />
          <Legend graph={graph} hottestMs={page.hottestMs} />
        </div>
      </div>
    );
  }
}
