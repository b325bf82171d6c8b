// Which rows the table has, and in what order.
import type {Layer, Timed} from "../../data/profile";
import type {Group, Report} from "../../data/report";
import {layerTexts, matcher} from "../../search";
import type {State} from "../../state/state";

export type Query = Pick<
  State,
  "filter" | "type" | "precision" | "kind" | "engine" | "by" | "sort" | "reversed" | "open"
>;

export interface LayerRow {
  layer: Layer;
  /** Its own, or what it gives to the group that it is listed under or filtered by. */
  time: Timed;
}

export interface GroupRow {
  group: Group;
  index: number;
  time: Timed;
  matches: number;
  isOpen: boolean;
}

export type TableRow = LayerRow | GroupRow;

type SortValue = string | number | null | undefined;

const collator = new Intl.Collator("en", {numeric: true});

function sortValue(row: TableRow, sort: Query["sort"]): SortValue {
  if (sort === "time") return row.time.mean_ms;
  if ("group" in row) return sort === "name" ? row.group.name : sort === "order" ? row.group.layers[0] : null;
  const {layer} = row;
  if (sort === "name") return layer.title;
  return sort === "order" ? layer.id : sort === "limit" ? layer.work?.of_limit : layer[sort];
}

export function isDescending({sort, reversed}: Query): boolean {
  return (sort === "time") !== reversed;
}

/** Unknown values come last in either direction. */
function sorted<Row extends TableRow>(rows: Row[], query: Query): Row[] {
  const sign = isDescending(query) ? -1 : 1;
  return rows.sort((one, other) => {
    const [a, b] = [sortValue(one, query.sort), sortValue(other, query.sort)];
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    return sign * (typeof a === "string" ? collator.compare(a, String(b)) : a - Number(b));
  });
}

/** The module that a search names in full, with dots or as a node's path has it. */
function moduleNamed({modules}: Report, search: string): Group | undefined {
  const plain = (name: string) =>
    name
      .trim()
      .toLowerCase()
      .replace(/^\/|\/$/g, "")
      .replace(/\//g, ".");
  const wanted = plain(search);
  return wanted ? modules.find(({name}) => plain(name) === wanted) : undefined;
}

function membersOf({profile: {layers}}: Report, group: Group): LayerRow[] {
  const parts = new Map(group.partial.map((part) => [part.layer, part]));
  return group.layers.map((id) => ({layer: layers[id], time: parts.get(id) ?? layers[id]}));
}

interface Table {
  rows: TableRow[];
  matches: number;
  /** Set if the filters ask for exactly one of the core's groups. Other matches have no total, as a layer's time can be shared. */
  group?: Group;
}

export function tableRows(report: Report, query: Query): Table {
  const module = moduleNamed(report, query.filter);
  const words = module ? "" : query.filter.trim();
  const asked = [
    ...(module ? [module] : []),
    ...(["type", "precision"] as const)
      .filter((by) => query[by] != null)
      .map((by) => report.groupings[by].find(({name}) => name === query[by])),
  ];
  const inAsked = asked.map((group) => new Set(group?.layers));
  const holdsWords = matcher(words);
  const passes = ({layer}: LayerRow) =>
    inAsked.every((ids) => ids.has(layer.id)) &&
    (query.kind == null || layer.role === query.kind || layer.device === query.kind) &&
    (query.engine == null || layer.engine === query.engine) &&
    (!words || holdsWords(layerTexts(report)[layer.id]));
  const only =
    asked.length === 1 && !words && query.kind == null && query.engine == null ? asked[0] : undefined;
  const passing = only
    ? membersOf(report, only)
    : report.profile.layers.map((layer) => ({layer, time: layer})).filter(passes);
  const found = {matches: passing.length, group: only};
  if (!query.by) return {...found, rows: sorted(passing, query)};

  const groups = report.groupings[query.by].flatMap((group, index) => {
    const members = membersOf(report, group).filter(passes);
    const isOpen = query.open?.has(index) ?? false;
    return members.length ? [{group, index, time: group, matches: members.length, isOpen, members}] : [];
  });
  return {
    ...found,
    rows: sorted(groups, query).flatMap((row) => [row, ...(row.isOpen ? sorted(row.members, query) : [])]),
  };
}
