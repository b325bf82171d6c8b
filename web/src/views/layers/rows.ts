// Which rows the table has, and in what order.
import type {Timed} from "../../data/profile";
import type {Group, Report} from "../../data/report";
import {partsOf, rowAt} from "../../data/rows";
import type {Row} from "../../data/rows";
import {layerTexts, matcher, rowText} from "../../search";
import type {State} from "../../state/state";

export type Query = Pick<
  State,
  "filter" | "type" | "precision" | "kind" | "engine" | "by" | "sort" | "reversed" | "open"
>;

export interface LayerRow extends Row {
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
  const {row: own, layer, step} = row;
  if (sort === "name") return own.title;
  return sort === "order" ? (step ?? layer) : sort === "limit" ? own.work?.of_limit : own[sort];
}

export function isDescending({sort, reversed}: Query): boolean {
  return (sort === "time") !== reversed;
}

/** Unknown values come last in either direction. */
function sorted<Kind extends TableRow>(rows: Kind[], query: Query): Kind[] {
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

/** Whether a group has a layer or a step. Where it lists none of a region's steps, it has them all. */
function holder(group: Group | undefined): (row: Row) => boolean {
  const layers = new Set(group?.layers);
  const divided = new Set(group?.steps.map(([layer]) => layer));
  const steps = new Set(group?.steps.map(String));
  return ({layer, step}) =>
    layers.has(layer) && (step == null || !divided.has(layer) || steps.has(String([layer, step])));
}

interface Table {
  rows: TableRow[];
  matches: number;
  /** Set if the filters ask for exactly one of the core's groups. Other matches have no total, as a layer's time can be shared. */
  group?: Group;
}

export function tableRows(report: Report, query: Query): Table {
  const {layers} = report.profile;
  const module = moduleNamed(report, query.filter);
  const words = module ? "" : query.filter.trim();
  const asked = [
    ...(module ? [module] : []),
    ...(["type", "precision"] as const)
      .filter((by) => query[by] != null)
      .map((by) => report.groupings[by].find(({name}) => name === query[by])),
  ];
  const only =
    asked.length === 1 && !words && query.kind == null && query.engine == null ? asked[0] : undefined;
  const holders = asked.map(holder);
  const holdsWords = matcher(words);
  const judge = (one: Row) =>
    holders.every((holds) => holds(one)) &&
    (query.kind == null || one.row.role === query.kind || one.row.device === query.kind) &&
    (query.engine == null || layers[one.layer].engine === query.engine) &&
    (!words || holdsWords(one.step == null ? layerTexts(report)[one.layer] : rowText(one.row)));
  // A compiled region is in many groups, and its text is long.
  const verdicts = new Map<Row["row"], boolean>();
  const passes = (one: Row) => {
    const verdict = verdicts.get(one.row) ?? judge(one);
    verdicts.set(one.row, verdict);
    return verdict;
  };

  /** The layers that pass, each followed by its steps that do, with what they give to the group. */
  const listed = (group?: Group, withSteps = true): LayerRow[] => {
    const [partOf, holds] = [partsOf(group?.partial), holder(group)];
    const passing = (ids: [layer: number, step: number | null][]) => {
      const rows = ids.map(([layer, step]) => ({layer, step, row: rowAt(report, layer, step)}));
      const kept = rows.filter((one) => passes(one) && (!group || holds(one)));
      return sorted(
        kept.map((one) => ({...one, time: partOf(one.layer, one.step) ?? one.row})),
        query,
      );
    };
    return passing((group?.layers ?? [...layers.keys()]).map((layer) => [layer, null])).flatMap((one) => [
      one,
      ...(withSteps ? passing(layers[one.layer].steps.map((_, step) => [one.layer, step])) : []),
    ]);
  };
  const countLayers = (rows: LayerRow[]) => rows.filter(({step}) => step == null).length;

  const ungrouped = listed(only);
  const found = {matches: countLayers(ungrouped), group: only};
  if (!query.by) return {...found, rows: ungrouped};
  const groups = report.groupings[query.by].flatMap((group, index) => {
    const isOpen = query.open?.has(index) ?? false;
    const members = listed(group, isOpen);
    return members.length
      ? [{group, index, time: group, matches: countLayers(members), isOpen, members}]
      : [];
  });
  return {...found, rows: sorted(groups, query).flatMap((row) => [row, ...(row.isOpen ? row.members : [])])};
}
