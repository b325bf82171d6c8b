// Only the rows in sight exist, so the table is as quick with 100,000 layers as with 30.
import {Component} from "preact";
import {largest, layerColour} from "../../colours";
import type {Layer} from "../../data/profile";
import * as format from "../../format";
import {briefName} from "../../names";
import type {Page} from "../../selection";
import {Icon} from "../../ui/icons";
import {Bar, classes, Precision, Time} from "../../ui/parts";
import type {Size} from "../../ui/sized";
import type {Query, Row, SortKey} from "./rows";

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
  rows: Row[];
  query: Query;
  change: (part: Partial<Query>) => void;
}

interface State {
  top: number;
  cursor: number;
}

function layerCells(page: Page, layer: Layer, mostMs: number, room: number) {
  const {work} = layer;
  const tag = layer.device === "gpu" ? layer.role !== "compute" && layer.role : layer.device;
  return {
    order: layer.id,
    name: [
      <span class="code" data-tip={layer.name.length > room ? format.shortened(layer.name, 400) : undefined}>
        {briefName(layer.name, room)}
      </span>,
      tag && <span class={`tag ${tag}`}>{tag}</span>,
    ],
    time: [
      <Bar
        part={(layer.mean_ms ?? 0) / mostMs}
        basis={layer.basis}
        colour={layerColour(layer, page.hottestMs)}
      />,
      <Time of={layer} />,
      <span class="muted">{format.percent(layer.share)}</span>,
    ],
    type: layer.type,
    precision: <Precision name={layer.precision} />,
    limit: work?.of_limit != null && [
      `≈${Math.round(100 * work.of_limit)}%`,
      <span class="muted">{work.bound}</span>,
    ],
  };
}

function groupCells(page: Page, {group, matches, isOpen}: Exclude<Row, {layer: Layer}>, mostMs: number) {
  const size = format.counted(group.layers.length, "layer");
  return {
    order: <Icon name={isOpen ? "down" : "next"} />,
    name: [
      <b>{format.shortened(group.name, 400)}</b>,
      <span class="muted size">{matches < group.layers.length ? `${matches} of ${size}` : size}</span>,
    ],
    time: [
      <Bar part={(group.mean_ms ?? 0) / mostMs} basis={group.basis} />,
      <Time of={group} />,
      <span class="muted">{format.percent(group.mean_ms, page.report.profile.total_ms)}</span>,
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
    if (previous.page.selection.layer !== this.props.page.selection.layer) this.followSelection();
  }

  private followSelection() {
    const {rows, page} = this.props;
    const isSelected = (row?: Row) => row && "layer" in row && row.layer.id === page.selection.layer;
    if (!isSelected(rows[this.state.cursor])) this.moveCursor(rows.findIndex(isSelected));
  }

  private moveCursor(cursor: number) {
    this.setState({cursor});
    if (cursor < 0) return;
    const box = this.base as HTMLElement;
    const lowest = (cursor + 2) * ROW_HEIGHT - this.props.height;
    box.scrollTop = Math.max(lowest, Math.min(box.scrollTop, cursor * ROW_HEIGHT));
  }

  private choose(place: number) {
    const {rows, page, query, change} = this.props;
    const row = rows[place];
    this.setState({cursor: place});
    if ("layer" in row) return page.select({layer: row.layer.id});
    const open = new Set(query.open);
    if (!open.delete(row.index)) open.add(row.index);
    change({open});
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
      if ("layer" in rows[next]) this.choose(next);
    } else if (event.key === "Enter" && rows[cursor]) {
      this.choose(cursor);
    } else {
      return;
    }
    event.preventDefault();
  };

  private heading(sort: SortKey, title: string) {
    const {query, change} = this.props;
    const isSorted = query.sort === sort;
    const direction = query.descending ? "descending" : "ascending";
    return (
      <div role="columnheader" class={`cell-${sort}`} aria-sort={isSorted ? direction : undefined}>
        <button onClick={() => change({sort, descending: isSorted ? !query.descending : sort === "time"})}>
          {sort === "name" && query.by ? format.capitalised(query.by) : title}
          {isSorted && (query.descending ? " ↓" : " ↑")}
        </button>
      </div>
    );
  }

  render({page, rows, query, width, height}: Props, {top, cursor}: State) {
    const {layers} = page.report.profile;
    const columns = COLUMNS.filter(
      ([key]) =>
        (key !== "type" || layers.some((layer) => layer.type)) &&
        (key !== "precision" || layers.some((layer) => layer.precision)) &&
        (key !== "limit" || layers.some((layer) => layer.work?.of_limit != null)),
    );
    const mostMs = query.by ? largest(page.report.groupings[query.by], (group) => group.mean_ms) : 0;
    const fullBarMs = Math.max(mostMs, page.hottestMs);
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
            const cells = isLayer
              ? layerCells(page, row.layer, fullBarMs, room)
              : groupCells(page, row, fullBarMs);
            const isChosen = isLayer && page.chosen.has(row.layer.id);
            return (
              <div
                role="row"
                class={classes(
                  "row",
                  !isLayer && "group",
                  isChosen && "chosen",
                  first + offset === cursor && "cursor",
                )}
                aria-rowindex={first + offset + 2}
                aria-selected={isChosen}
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
