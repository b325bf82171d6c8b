// Ways to get somewhere in the trace: by a search, by phase and by inference.
import {useLayoutEffect, useRef} from "preact/hooks";
import type {Timeline} from "../../data/report";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {IconButton} from "../../ui/icons";
import {firstIndex} from "../../ui/memo";
import {SearchBox} from "../../ui/search-box";
import {eventsOf, inferenceFrom, PHASE_NAMES} from "./events";
import {times, widened} from "./sight";

const MOST_PHASES = 200;

export function Search({page, found}: {page: Page; found: number[] | null}) {
  const events = eventsOf(page.report.timeline as Timeline);
  const {event, time, find} = page.state;
  const matchesOf = (ids: number[]) => {
    const from = event == null ? (time?.[0] ?? 0) : events.starts[event];
    const later = firstIndex(ids.length, (at) => events.starts[ids[at]] >= from);
    const place = event == null ? -1 : ids.indexOf(event, later);
    const step = (direction: number) => {
      const next = place >= 0 ? place + direction : later - Number(direction < 0);
      page.select(events.selecting(ids[(next + ids.length) % ids.length]));
    };
    return {count: ids.length, place, step};
  };
  return (
    <SearchBox
      label="Search the timeline"
      hint="Search kernels, calls, layers, modules"
      value={find}
      onInput={(text) => page.adjust({find: text})}
      matches={found && matchesOf(found)}
    />
  );
}

export function PhaseMenu({page}: {page: Page}) {
  const {phases} = page.report.timeline as Timeline;
  const kinds = page.report.profile.trace?.phases.map(({kind}) => PHASE_NAMES[kind] ?? kind) ?? [];
  const onChange = ({currentTarget: menu}: {currentTarget: HTMLSelectElement}) => {
    page.select({time: times(widened(phases[menu.selectedIndex - 1], 0.02))});
    menu.selectedIndex = 0;
  };
  if (!phases.length) return null;
  return (
    <select aria-label="Go to a phase" class="traced" onChange={onChange}>
      <option hidden>Go to a phase</option>
      {phases.slice(0, MOST_PHASES).map(({start, end}, id) => (
        <option>{`${kinds[id]}, ${format.duration(end - start)}`}</option>
      ))}
    </select>
  );
}

export function InferenceChoice({page}: {page: Page}) {
  const timeline = page.report.timeline as Timeline;
  const {inferences, typical, slowest} = timeline;
  const {inference, time} = page.state;
  // Set only when the selection changes, so that a pan does not undo what is being typed.
  const box = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (box.current) box.current.value = String(inference ?? "");
  }, [inference]);
  if (!inferences.length) return null;
  const show = (id: number | undefined) => id !== undefined && page.select({inference: id});
  const step = (direction: number) => () => {
    const middle = time ? (time[0] + time[1]) / 2 : 0;
    const current = inferences.findIndex((one) =>
      inference == null ? one.end >= middle : one.id >= inference,
    );
    show(inferences[(current < 0 ? inferences.length : current) + direction]?.id);
  };
  const last = inferences[inferences.length - 1].id;
  return (
    <div class="inference-choice">
      <label>
        <span>Inference</span>
        <input
          type="number"
          aria-label="Inference"
          placeholder="#"
          min={0}
          max={last}
          ref={box}
          onChange={({currentTarget}) =>
            currentTarget.value && show(inferenceFrom(timeline, currentTarget.valueAsNumber)?.id ?? last)
          }
        />
      </label>
      <div class="button-row">
        <IconButton name="previous" label="Previous inference" onClick={step(-1)} />
        <IconButton name="next" label="Next inference" onClick={step(1)} />
      </div>
      {typical != null && (
        <div class="segments">
          <button onClick={() => show(typical)}>Typical</button>
          {slowest != null && <button onClick={() => show(slowest)}>Slowest</button>}
        </div>
      )}
    </div>
  );
}
