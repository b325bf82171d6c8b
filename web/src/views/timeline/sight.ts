// Which stretch of the trace to show.
import type {Stretch, Timeline} from "../../data/report";
import {rowAt} from "../../data/rows";
import type {Page} from "../../state/page";
import {eventsOf, inferenceById, inferenceFrom} from "./events";

export const SHORTEST_VIEW_NS = 1000;
/** On each side of a single event or layer, in its own lengths. */
const SURROUNDINGS = 2;

export function widened({start, end}: Stretch, margin: number): Stretch {
  return {start: start - margin * (end - start), end: end + margin * (end - start)};
}

/** The nearest that can be shown, in whole nanoseconds. */
export function withinTrace({start, end}: Stretch, traceEnd: number): Stretch {
  const length = Math.round(Math.min(traceEnd, Math.max(SHORTEST_VIEW_NS, end - start)));
  const left = Math.round(Math.max(0, Math.min(traceEnd - length, (start + end - length) / 2)));
  return {start: left, end: left + length};
}

/** As the state has it. */
export function times({start, end}: Stretch): number[] {
  return [Math.round(start), Math.round(end)];
}

/** Where the chosen layers run: in the selected inference if they do, or else in the one nearest the typical. */
function stretchOfChosen({report, state, chosen, chosenRows}: Page): Stretch | null {
  const timeline = report.timeline as Timeline;
  const events = eventsOf(timeline);
  const wanted = state.inference ?? timeline.typical ?? 0;
  const byInference = new Map<number, Stretch>();
  timeline.lanes.forEach(({work}, lane) =>
    work?.layers.forEach((layer, at) => {
      if (!chosen.has(layer) || !chosenRows.has(rowAt(report, layer, work.steps[at]))) return;
      const [start, end] = [events.starts[events.firsts[lane] + at], events.ends[events.firsts[lane] + at]];
      const known = byInference.get(work.inferences[at]) ?? {start, end};
      byInference.set(work.inferences[at], {
        start: Math.min(start, known.start),
        end: Math.max(end, known.end),
      });
    }),
  );
  const [nearest] = [...byInference.keys()].sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted));
  return byInference.get(nearest) ?? null;
}

/** What shows the selection. `current` is kept if the selection is already plain to see in it. */
export function sightOfSelection(page: Page, current: Stretch | null): Stretch {
  const timeline = page.report.timeline as Timeline;
  const {event, inference} = page.state;
  const small = event == null ? page.chosen.size > 0 && stretchOfChosen(page) : eventsOf(timeline).at(event);
  if (!small) {
    const whole =
      inference == null ? inferenceById(timeline, timeline.typical) : inferenceFrom(timeline, inference);
    return whole ? widened(whole, 0.02) : {start: 0, end: timeline.end};
  }
  const length = small.end - small.start;
  if (current && length < current.end - current.start && length > (current.end - current.start) / 300) {
    const isInSight = current.start <= small.start && small.end <= current.end;
    return isInSight ? current : widened(small, (current.end - current.start - length) / (2 * length));
  }
  return widened(small, event == null && page.group ? 0.1 : SURROUNDINGS);
}
