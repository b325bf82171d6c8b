// Rows side by side in execution order, each as wide as its time, with the modules under them.
import {layerColour, layerColourName} from "../colours";
import {origin} from "../data/origin";
import type {Row} from "../data/rows";
import * as format from "../format";
import {fittedName} from "../names";
import {outlineModule} from "../outline";
import type {Page} from "../state/page";
import type {State} from "../state/state";
import {onKeys} from "../ui/keys";
import {firstIndex} from "../ui/memo";
import {classes, Hatch} from "../ui/parts";
import {Sized} from "../ui/sized";
import {showTip} from "../ui/tooltip";

const HEIGHT = 30;
const CHARACTER_WIDTH = 7;
const FEWEST_CHARACTERS = 12;
const NARROWEST_BRACKET = 40;
/** A bracket shows its module's share only if it is over this much of it. */
const MOST_OF_MODULE = 0.8;

interface Props {
  page: Page;
  rows: Row[];
  /** Rows that are hatched, as guesses. */
  isGuess?: (row: Row) => boolean;
  /** What else changes when a row is chosen. */
  also?: Partial<State>;
}

interface Run {
  owner: number;
  first: number;
  last: number;
}

/** Rows of no owner, such as reformats, do not break the run around them. */
function runsOf(rows: Row[], ownerOf: (row: Row) => number | null): Run[] {
  const runs: Run[] = [];
  rows.forEach((row, at) => {
    const owner = ownerOf(row);
    const open: Run | undefined = runs[runs.length - 1];
    if (owner === open?.owner) open.last = at;
    else if (owner != null) runs.push({owner, first: at, last: at});
  });
  return runs;
}

function Brackets({page, rows, edges, wholeWidth}: Props & {edges: number[]; wholeWidth: number}) {
  const {report} = page;
  const engineOf = ({layer}: Row) => report.profile.layers[layer].engine;
  const byEngine = engineOf(rows[0]) !== engineOf(rows[rows.length - 1]);
  const runs = runsOf(rows, byEngine ? engineOf : ({layer, step}) => outlineModule(report, layer, step));
  return runs.map(({owner, first, last}) => {
    const [left, right] = [edges[first] + 1, edges[last + 1] - 2];
    if (right - left < NARROWEST_BRACKET) return null;
    const room = Math.floor((right - left) / CHARACTER_WIDTH);
    const module = byEngine ? null : report.modules[owner];
    const isMost = !module || right - left + 3 >= MOST_OF_MODULE * (module.share ?? 0) * wholeWidth;
    const name = module?.name ?? report.engine_titles[owner];
    const label = isMost ? name : `part of ${name}`;
    const choose = () => page.select({group: `${byEngine ? "engine" : "tree"}:${owner}`});
    return (
      <g
        class="clickable"
        role="button"
        tabindex={0}
        data-tip={format.shortened(label, 240)}
        onClick={choose}
        onKeyDown={onKeys({Enter: choose, " ": choose})}
      >
        <path class="bracket" d={`M${left} ${HEIGHT + 3}v4H${right}v-4`} />
        <text class="tick" x={(left + right) / 2} y={HEIGHT + 21} text-anchor="middle">
          <tspan class="name">{module ? format.shortened(label, room) : format.clipped(label, room)}</tspan>
          {module && isMost && label.length + 8 <= room && (
            <>
              {" · "}
              <tspan {...origin(module, "share")}>{format.percent(module.share)}</tspan>
            </>
          )}
        </text>
      </g>
    );
  });
}

function drawStrip(props: Props, width: number) {
  const {page, rows, isGuess, also} = props;
  const wholeWidth = width / (rows.reduce((sum, {row}) => sum + (row.share ?? 0), 0) || 1);
  const edges = [0];
  rows.forEach(({row}, at) => edges.push(edges[at] + (row.share ?? 0) * wholeWidth));
  const rowUnder = (event: MouseEvent) => {
    const x = event.clientX - (event.currentTarget as Element).getBoundingClientRect().left;
    return rows[firstIndex(rows.length - 1, (at) => edges[at + 1] > x)];
  };
  const current = rows.findIndex(({layer, step}) => layer === page.state.layer && step === page.state.step);
  const move = (to: number) => rows[to] && page.adjust({...also, layer: rows[to].layer, step: rows[to].step});
  const hasBrackets =
    page.report.engine_titles.length > 1 ||
    rows.some(({layer, step}) => outlineModule(page.report, layer, step) != null);
  return (
    <svg width={width} height={HEIGHT + (hasBrackets ? 26 : 0)}>
      <Hatch />
      <g
        class="clickable"
        role="application"
        aria-label="In execution order. Arrows select."
        tabindex={0}
        onKeyDown={onKeys({ArrowRight: () => move(current + 1), ArrowLeft: () => move(current - 1)})}
        onClick={(event) => page.select({...also, layer: rowUnder(event).layer, step: rowUnder(event).step})}
        onPointerMove={(event) => showTip(format.layerTip(rowUnder(event).row), event.clientX, event.clientY)}
      >
        {rows.map((one, at) => {
          const isChosen = page.chosenRows.has(one.row);
          // Of the rows that share a pixel, one is drawn, and always those that are selected.
          if (Math.floor(edges[at]) === Math.floor(edges[at + 1]) && !isChosen) return null;
          const span = edges[at + 1] - edges[at];
          const room = Math.floor((span - 12) / CHARACTER_WIDTH);
          const isFaded = page.chosen.size > 0 && !isChosen;
          const box = {x: edges[at], width: span > 3 ? span - 1 : Math.max(1, span), height: HEIGHT};
          return [
            <rect
              {...box}
              class={classes(isFaded && "faded")}
              rx={span > 8 ? 2 : 0}
              fill={layerColour(one.row, page.hottestMs)}
            />,
            (isGuess?.(one) ?? one.row.basis === "estimated") && (
              <rect {...box} class="guess" fill="url(#hatch)" />
            ),
            !isFaded && room >= Math.min(FEWEST_CHARACTERS, one.row.title.length) && (
              <text
                class="inside name"
                x={edges[at] + 6}
                y={HEIGHT / 2 + 4}
                fill={`var(--${layerColourName(one.row, page.hottestMs)}-ink)`}
              >
                {fittedName(one.row.title, room)}
              </text>
            ),
          ];
        })}
      </g>
      <Brackets {...props} edges={edges} wholeWidth={wholeWidth} />
    </svg>
  );
}

export function Strip(props: Props) {
  return <Sized class="strip" draw={({width}) => drawStrip(props, width)} />;
}
