import {Component} from "preact";
import type {ComponentChildren} from "preact";
import {largest, layerColour} from "../colours";
import type {Basis, Timed} from "../data/profile";
import type {GroupingName, Members} from "../data/report";
import {rowAt} from "../data/rows";
import * as format from "../format";
import {briefName, repeatedTitles} from "../names";
import type {Page} from "../state/page";
import {Share, Time} from "./figures";
import {OneStop} from "./one-stop";
import {Bar, classes} from "./parts";

export interface Rank {
  name: string;
  /** Tells equal names apart. */
  number?: number;
  /** The bar's length. Null draws none. */
  size: number | null;
  value: ComponentChildren;
  aside?: ComponentChildren;
  basis?: Basis;
  colour?: string;
  tip?: string;
  isCode?: boolean;
  isChosen?: boolean;
  onClick?: () => void;
}

interface Props<T> {
  items: readonly T[];
  rank: (item: T, index: number) => Rank;
  /** How many rows show at first. */
  limit?: number;
  /** The size of a full bar, if not the largest row's. */
  full?: number;
}

const MORE_ROWS = 100;
const NAME_ROOM = 44;
const CHARACTER_WIDTH = 7.6;

/** Named bars, in the order given. */
export class Ranking<T> extends Component<Props<T>, {extra: number}> {
  state = {extra: 0};

  render({items, rank, limit = 8, full}: Props<T>, {extra}: {extra: number}) {
    const rows = items.slice(0, items.length === limit + 1 ? undefined : limit + extra).map(rank);
    const most = full ?? largest(rows, (row) => row.size);
    const hidden = items.length - rows.length;
    const longest = largest(rows, (row) => row.name.length + (row.number == null ? 0 : 6));
    return (
      <OneStop class="ranking" style={`--name-width:${Math.max(20, longest) * CHARACTER_WIDTH}px`}>
        {rows.map((row) => (
          <button
            class={classes("rank", row.isChosen && "chosen")}
            disabled={!row.onClick}
            data-tip={row.tip ?? format.shortened(row.name, 240)}
            onClick={row.onClick}
          >
            <span class={classes("name", row.isCode && "code")}>
              {briefName(row.name, NAME_ROOM)}
              {row.number != null && <span class="muted"> #{row.number}</span>}
            </span>
            {row.size == null ? (
              <span />
            ) : (
              <Bar part={row.size / most} basis={row.basis} colour={row.colour} />
            )}
            <span class="number">{row.value}</span>
            <span class="number muted">{row.aside}</span>
          </button>
        ))}
        {hidden > 0 && (
          <button class="link" onClick={() => this.setState({extra: extra + MORE_ROWS})}>
            {format.count(hidden)} more
          </button>
        )}
      </OneStop>
    );
  }
}

/** With `part`, the row shows what the layer gives to a group, and not its whole time. */
export function rowRank(page: Page, layer: number, step: number | null = null, part?: Timed): Rank {
  const row = rowAt(page.report, layer, step);
  const time = part ?? row;
  return {
    name: row.title,
    number: step == null && repeatedTitles(page.report.profile.layers).has(row.title) ? layer : undefined,
    size: time.mean_ms,
    value: <Time of={time} />,
    aside: <Share of={time} />,
    basis: time.basis,
    colour: layerColour(row, page.hottestMs),
    tip: format.layerTip(row) + (part ? "\nOnly a part of it is in this group" : ""),
    isCode: true,
    isChosen: page.state.layer === layer && page.state.step === step,
    onClick: () => page.select({layer, step}),
  };
}

export function groupRank(page: Page, key: string, group: Members & Timed & {name: string}): Rank {
  return {
    name: group.name,
    size: group.mean_ms,
    value: <Time of={group} />,
    aside: <Share of={group} />,
    basis: group.basis,
    tip: `${format.shortened(group.name, 240)}\n${format.counted(group.layers.length, "layer")}`,
    isChosen: page.state.group === key,
    onClick: () => page.select({group: key}),
  };
}

export function GroupRanking(props: {page: Page; by: GroupingName; colour?: (name: string) => string}) {
  const {page, by} = props;
  return (
    <Ranking
      items={page.report.groupings[by]}
      rank={(group, index) => ({
        ...groupRank(page, `${by}:${index}`, group),
        colour: props.colour?.(group.name),
      })}
    />
  );
}
