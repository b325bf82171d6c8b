import {useLayoutEffect, useRef} from "preact/hooks";
import {embeddedText} from "./data/load";
import type {Report} from "./data/report";
import {capitalised} from "./format";
import {Time} from "./ui/figures";
import {IconButton} from "./ui/icons";
import {Bar, Facts} from "./ui/parts";
import {Command, Prose} from "./ui/prose";
import {VIEWS} from "./views/views";

const KEYS: [string, string][] = [
  ["1 to 9", "Change view"],
  ["j, k", "Select the next or previous layer"],
  ["/", "Search. Enter and Shift+Enter go from match to match"],
  ["Esc", "Clear the selection"],
  ["Arrows, Enter", "Move and choose in tabs, tables, lists, trees and charts"],
];

const CHART_KEYS: [string, string][] = [
  ["Arrows, +, −, 0", "Pan, zoom and fit"],
  ["n, p", "Select the next or previous node, or event of a row"],
  ["Up, Down", "In the timeline, select in the row above or below"],
  ["Enter", "Unfold the selected node, or zoom to the selected event"],
  ["f", "Fold the graph around the selection"],
  ["m", "Measure the selected event, or on to it"],
];

const BASES = [
  ["measured", "As the profiler or the trace gave it."],
  ["derived", "Follows from measurements, such as a DLA wait moved to its node."],
  ["estimated", "A judgement, such as a node's part of a fused layer."],
] as const;

/** The views that have no tab, and what would give them one. */
function MoreViews({report}: {report: Report}) {
  const lacking = Object.values(VIEWS).flatMap(({title, missing}) => {
    const needed = missing(report);
    return needed ? [{title, ...needed}] : [];
  });
  if (!lacking.length) return null;
  return (
    <details class="more-views">
      <summary>Views that need more files</summary>
      {lacking.map(({title, remedy, command}) => (
        <div class="entry">
          <b>{title}.</b> <Prose text={remedy} />
          <Command text={command} />
        </div>
      ))}
    </details>
  );
}

export function Help({report, onClose}: {report: Report; onClose: () => void}) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();
  return (
    <dialog
      ref={dialog}
      aria-label="Help"
      onClose={onClose}
      onClick={(event) => event.target === event.currentTarget && close()}
    >
      <div class="card">
        <div class="card-head">
          <h2>Reading this report</h2>
          <IconButton name="close" label="Close" onClick={close} />
        </div>
        <h3>How a time is known</h3>
        {BASES.map(([basis, meaning]) => (
          <div class="basis-key">
            <Time of={{mean_ms: 1.25, basis}} />
            <Bar part={1} basis={basis} />
            <span>
              <b>{capitalised(basis)}.</b> {meaning}
            </span>
          </div>
        ))}
        <h3>Keys</h3>
        <Facts rows={KEYS} />
        <h3>In the graph and the timeline</h3>
        <Facts rows={CHART_KEYS} />
        <MoreViews report={report} />
        <details>
          <summary>Licences of the libraries in this page</summary>
          <pre>{embeddedText("licences")}</pre>
        </details>
      </div>
    </dialog>
  );
}
