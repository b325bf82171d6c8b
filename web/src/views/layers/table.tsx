// Only the rows in sight exist, so the table is as quick with 100,000 layers as with 30.
import {Component} from "preact";
import {largest, layerColour} from "../../colours";
import {finestRows} from "../../data/rows";
import * as format from "../../format";
import {briefName} from "../../names";
import type {Page} from "../../state/page";
import {toggled} from "../../state/state";
import {Count, OfLimit, Share, Time} from "../../ui/figures";
import {Icon} from "../../ui/icons";
import {Bar, classes, Precision} from "../../ui/parts";
import type {Size} from "../../ui/sized";
import {isDescending} from "./rows";
import type {GroupRow, LayerRow, Query, TableRow} from "./rows";

type SortKey = Query["sort"];

const ROW_HEIGHT = 34;
const SPARE_ROWS = 8;

const COLUMNS: [SortKey, string][] = [
  ["order", "#"],
  ["name", "Layer"],
  ["time", "Time"],
  ["type", "Type"],
  ["precision", "Precision"],
  ["limit", "Of the GPU's limit"],
];

interface Props extends Size {
  page: Page;
  rows: TableRow[];
}

interface State {
  top: number;
  cursor: number;
}

/** A region's steps are marked only where they are meant, and not with the whole region. */
function isChosen({state, chosenRows}: Page, one: TableRow | undefined): boolean {
  if (!one || "group" in one) return false;
  return state.layer == null ? chosenRows.has(one.row) : state.layer === one.layer && state.step === one.step;
}

function layerCells(page: Page, {row: layer, layer: id, step, time}: LayerRow, mostMs: number, room: number) {
  const {work} = layer;
  const tag = layer.device === "gpu" ? layer.role !== "compute" && layer.role : layer.device;
  return {
    order: step == null && id,
    name: [
      <span class="code" data-tip={format.titleAndName(layer, 400)}>
        {briefName(layer.title, room)}
      </span>,
      tag && <span class={`tag ${tag}`}>{tag}</span>,
      time.mean_ms !== layer.mean_ms && (
        <span class="tag" data-tip="The rest of its time is in other groups">
          in part
        </span>
      ),
    ],
    time: [
      <Bar
        part={(time.mean_ms ?? 0) / mostMs}
        basis={time.basis}
        colour={layerColour(layer, page.hottestMs)}
      />,
      <Time of={time} />,
      <span class="muted">
        <Share of={time} />
      </span>,
    ],
    type: layer.type,
    precision: <Precision name={layer.precision} />,
    limit: work?.of_limit != null && [<OfLimit work={work} />, <span class="muted">{work.bound}</span>],
  };
}

function groupCells({group, time, matches, isOpen}: GroupRow, mostMs: number) {
  return {
    order: <Icon name={isOpen ? "down" : "next"} />,
    name: [
      <b class="name">{format.shortened(group.name, 400)}</b>,
      <span class="muted size">
        <Count of={group} field="layers" noun="layer" />
        {matches < group.layers.length &&
          `, of which ${format.count(matches)} match${matches === 1 ? "es" : ""}`}
      </span>,
    ],
    time: [
      <Bar part={(time.mean_ms ?? 0) / mostMs} basis={time.basis} />,
      <Time of={time} />,
      <span class="muted">
        <Share of={time} />
      </span>,
    ],
    type: null,
    precision: null,
    limit: null,
  };
}

export class LayerTable extends Component<Props, State> {
  state = {top: 0, cursor: -1};

  componentDidMount() {
    this.followSelection();
  }

  componentDidUpdate(previous: Props) {
    // In a narrow window the pane takes the table's height, and may have covered the row.
    const {page, height} = this.props;
    if (previous.page.chosen !== page.chosen) this.followSelection();
    else if (previous.height !== height) this.moveCursor(this.state.cursor);
  }

  private followSelection() {
    const {rows, page, height} = this.props;
    if (isChosen(page, rows[this.state.cursor])) return;
    const cursor = rows.findIndex((row) => isChosen(page, row));
    const box = this.base as HTMLElement;
    const isFar = Math.abs(cursor * ROW_HEIGHT - box.scrollTop - height / 2) > height / 2 + ROW_HEIGHT;
    if (cursor >= 0 && isFar) box.scrollTop = cursor * ROW_HEIGHT - height / 3;
    this.moveCursor(cursor);
  }

  private moveCursor(cursor: number) {
    this.setState({cursor});
    if (cursor < 0) return;
    const box = this.base as HTMLElement;
    const lowest = (cursor + 2) * ROW_HEIGHT - this.props.height;
    box.scrollTop = Math.max(lowest, Math.min(box.scrollTop, cursor * ROW_HEIGHT));
  }

  private choose(place: number, change = this.props.page.select) {
    const row = this.props.rows[place];
    this.setState({cursor: place});
    change(
      "layer" in row
        ? {layer: row.layer, step: row.step}
        : {open: toggled(this.props.page.state.open, row.index)},
    );
  }

  private onKey = (event: KeyboardEvent) => {
    const {rows, height} = this.props;
    const {cursor} = this.state;
    if (event.target !== event.currentTarget || !rows.length) return;
    const screen = Math.floor(height / ROW_HEIGHT) - 1;
    const steps: Record<string, number | undefined> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: screen,
      PageUp: -screen,
      End: rows.length,
      Home: -rows.length,
    };
    const step = steps[event.key];
    if (step) {
      const next = Math.max(0, Math.min(rows.length - 1, cursor + step));
      this.moveCursor(next);
      if ("layer" in rows[next]) this.choose(next, this.props.page.adjust);
    } else if ((event.key === "Enter" || event.key === " ") && rows[cursor]) {
      this.choose(cursor);
    } else {
      return;
    }
    event.preventDefault();
  };

  private heading(sort: SortKey, title: string) {
    const {state: query, select} = this.props.page;
    const isSorted = query.sort === sort;
    const direction = isDescending(query) ? "descending" : "ascending";
    return (
      <div role="columnheader" class={`cell-${sort}`} aria-sort={isSorted ? direction : undefined}>
        <button onClick={() => select({sort, reversed: isSorted && !query.reversed})}>
          {sort === "name" && query.by ? format.capitalised(query.by) : title}
          {isSorted && (isDescending(query) ? " ↓" : " ↑")}
        </button>
      </div>
    );
  }

  render({page, rows, width, height}: Props, {top, cursor}: State) {
    const layers = finestRows(page.report).map(({row}) => row);
    const columns = COLUMNS.filter(
      ([key]) =>
        (key !== "type" || layers.some((layer) => layer.type)) &&
        (key !== "precision" || layers.some((layer) => layer.precision)) &&
        (key !== "limit" || layers.some((layer) => layer.work?.of_limit != null)),
    );
    const fullBarMs = largest(rows, (row) => row.time.mean_ms);
    // Roughly the characters that tables.css leaves for a name.
    const room = Math.floor(width > 700 ? width / 17 - 5 : (width - 140) / 7.3);
    const inSight = Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const first = Math.max(0, Math.min(Math.floor(top / ROW_HEIGHT) - SPARE_ROWS, rows.length - inSight));
    return (
      <div
        class="table"
        role="grid"
        aria-label="Layers"
        aria-rowcount={rows.length + 1}
        tabIndex={0}
        onKeyDown={this.onKey}
        onScroll={(event) => this.setState({top: (event.target as HTMLElement).scrollTop})}
      >
        <div class="row heading" role="row">
          {columns.map(([key, title]) => this.heading(key, title))}
        </div>
        <div role="rowgroup" style={{height: rows.length * ROW_HEIGHT, paddingTop: first * ROW_HEIGHT}}>
          {rows.slice(first, first + inSight).map((row, offset) => {
            const isLayer = "layer" in row;
            const cells = isLayer ? layerCells(page, row, fullBarMs, room) : groupCells(row, fullBarMs);
            return (
              <div
                role="row"
                class={classes(
                  "row",
                  !isLayer && "group",
                  isLayer && row.step != null && "nested",
                  isChosen(page, row) && "chosen",
                  first + offset === cursor && "cursor",
                )}
                aria-rowindex={first + offset + 2}
                aria-selected={isChosen(page, row)}
                aria-expanded={isLayer ? undefined : row.isOpen}
                onClick={() => this.choose(first + offset)}
              >
                {columns.map(([key]) => (
                  <div role="gridcell" class={`cell-${key}`}>
                    {cells[key]}
                  </div>
                ))}
              </div>
            );
          })}
        </div>
        {!rows.length && <p class="no-rows">No layer matches.</p>}
      </div>
    );
  }
}
