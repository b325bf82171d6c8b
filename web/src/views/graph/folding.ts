// Which folds are open.
import type {Report} from "../../data/report";

/** About what a laptop's screen shows with legible names. */
const COMFORTABLE_NODES = 42;
/** A fold with more of the time than this is opened whatever it holds, and one with less than the other never. */
const [MOST_OF_THE_TIME, LITTLE_OF_THE_TIME] = [0.5, 0.04];

/** The folds around a layer, the outermost first. */
export function foldsAround(report: Report, layer: number): number[] {
  return report.folds.flatMap((fold, id) => (fold.first <= layer && layer <= fold.last ? [id] : []));
}

/** Opens the slowest folds first, while the graph stays legible. Repeats and quiet stretches stay folded unless all fits. */
export function initiallyOpen(report: Report): Set<number> {
  const {folds, profile} = report;
  if (profile.layers.length <= COMFORTABLE_NODES) return new Set(folds.keys());
  const nodesAdded = folds.map((fold) => fold.last - fold.first);
  let nodes = profile.layers.length;
  for (const fold of folds) {
    if (fold.parent < 0) nodes -= fold.last - fold.first;
    else nodesAdded[fold.parent] -= fold.last - fold.first;
  }
  const open = new Set<number>();
  // A fold is never slower than its parent, and the sort is stable, so parents come first.
  const slowestFirst = [...folds.keys()].sort((a, b) => (folds[b].mean_ms ?? 0) - (folds[a].mean_ms ?? 0));
  for (const id of slowestFirst) {
    const {parent, kind} = folds[id];
    const share = folds[id].share ?? undefined;
    const fits = nodes + nodesAdded[id] <= COMFORTABLE_NODES && !(Number(share) < LITTLE_OF_THE_TIME);
    const isNeeded = Number(share) > MOST_OF_THE_TIME || nodes < COMFORTABLE_NODES / 8;
    if (kind === "repeat" || kind === "quiet" || !(fits || isNeeded) || (parent >= 0 && !open.has(parent)))
      continue;
    open.add(id);
    nodes += nodesAdded[id];
  }
  return open;
}
