// The timeline's rows. A span is made only when it is drawn or pointed at, since there can be a million.
import {layerColourName, stageColourName} from "../../colours";
import type {Step} from "../../data/profile";
import type {Lane, Report, Stretch, Timeline} from "../../data/report";
import {rowAt} from "../../data/rows";
import * as format from "../../format";
import {outlineModule} from "../../outline";
import type {State} from "../../state/state";
import {firstIndex, memo} from "../../ui/memo";
import {eventsOf, PHASE_NAMES} from "./events";
import type {Events} from "./events";

/** What would hide or be hidden goes in rows of its own, up to this many. */
const MOST_ROWS = 12;
const MOST_INFERENCE_ROWS = 64;

export interface Span {
  name: string;
  /** Lines for its tooltip. */
  about: string[];
  selects: Partial<State>;
  /** The layer or step that it is, or is a kernel of. */
  row?: Step;
}

export interface Track {
  /** The same for all the rows of one lane. */
  label: string;
  kind: "phase" | "inference" | "stage" | "module" | "layer" | "event";
  /** Of its spans, in order of their start. What they are ids of depends on the kind. */
  ids: Int32Array;
  starts: Float64Array;
  ends: Float64Array;
  /** For each span, the latest end up to it, since spans can overlap. */
  reach: Float64Array;
  /** A CSS variable's name. Its text is in the one with "-ink" added. */
  colour(id: number): string;
  span(id: number): Span;
  /** For the stretches where no spans were kept. */
  busyPercent?: number[];
}

type Look = Pick<Track, "label" | "kind" | "colour" | "span">;

function packed(
  look: Look,
  ids: ArrayLike<number>,
  startOf: (id: number) => number,
  endOf: (id: number) => number,
): Track[] {
  // On a recent GPU, each kernel starts a little before the last one ends. Inferences that overlap do run at once.
  const [leeway, mostRows] = look.kind === "inference" ? [0.02, MOST_INFERENCE_ROWS] : [0.5, MOST_ROWS];
  const rows: number[][] = [[]];
  const [rowEnds, rowLengths] = [[-Infinity], [0]];
  for (let at = 0; at < ids.length; at++) {
    const [start, end] = [startOf(ids[at]), endOf(ids[at])];
    let row = 0;
    while (row < mostRows - 1 && rowEnds[row] - start > leeway * Math.min(end - start, rowLengths[row]))
      row++;
    (rows[row] ??= []).push(ids[at]);
    rowEnds[row] = end;
    rowLengths[row] = end - start;
  }
  return rows.map((row) => {
    const [starts, ends, reach] = [0, 1, 2].map(() => new Float64Array(row.length));
    for (let at = 0, latest = -Infinity; at < row.length; at++) {
      starts[at] = startOf(row[at]);
      ends[at] = endOf(row[at]);
      reach[at] = latest = Math.max(latest, ends[at]);
    }
    return {...look, ids: Int32Array.from(row), starts, ends, reach};
  });
}

function packedStretches(look: Look, stretches: Stretch[]): Track[] {
  const ids = [...stretches.keys()].sort((a, b) => stretches[a].start - stretches[b].start);
  return packed(
    look,
    ids,
    (id) => stretches[id].start,
    (id) => stretches[id].end,
  );
}

export const phaseTrack = memo((report: Report): Track => {
  const phases = report.profile.trace?.phases ?? [];
  const look: Look = {
    label: "Phases and inferences",
    kind: "phase",
    colour: (id) => phases[id].kind,
    span: (id) => ({
      name: PHASE_NAMES[phases[id].kind] ?? phases[id].kind,
      about: [phases[id].evidence],
      selects: {},
    }),
  };
  return packedStretches(look, (report.timeline as Timeline).phases)[0];
});

/** Without these, a rest of the recorder would look like an idle GPU. */
export const pauseTracks = memo((report: Report): Track[] => {
  const span = () => ({name: "Not traced", about: ["The recorder was off"], selects: {}});
  const {pauses} = report.timeline as Timeline;
  const look: Look = {label: "Phases and inferences", kind: "phase", colour: () => "setup", span};
  return pauses.length ? packedStretches(look, pauses) : [];
});

function inferenceTracks(report: Report, {inferences}: Timeline): Track[] {
  const hasSeveralGpus = inferences.some(({gpu}) => gpu !== inferences[0].gpu);
  const span = (place: number): Span => {
    const {id, engine, gpu, phase, latency_ms} = inferences[place];
    const title =
      report.engine_titles.length > 1 ? format.clipped(report.engine_titles[engine] ?? "", 120) : "";
    const latency =
      latency_ms == null ? "left out of the times" : `latency ${format.ms(latency_ms)} ms, measured`;
    return {
      name: [`Inference ${id}`, title && `engine ${engine}`, hasSeveralGpus && `GPU ${gpu}`]
        .filter(Boolean)
        .join(" · "),
      about: [`${PHASE_NAMES[phase] ?? phase} · ${latency}`, title],
      selects: {inference: id},
    };
  };
  const colour = (place: number) => inferences[place].phase;
  return packedStretches({label: "Phases and inferences", kind: "inference", colour, span}, inferences);
}

function stageTracks({profile: {stages}}: Report, {label, spans}: Timeline["stage_lanes"][number]): Track[] {
  const span = (id: number): Span => {
    const {stage, start, end} = spans[id];
    const {name, place} = stages[stage];
    const times = `Stage · ${format.duration(end - start)} here, ${format.timed(stages[stage])} a frame`;
    return {name, about: [times, place ?? ""], selects: {}};
  };
  const colour = (id: number) => stageColourName(stages, spans[id].stage);
  return packedStretches({label, kind: "stage", colour, span}, spans);
}

interface Run<Owner> extends Stretch {
  owner: Owner;
  /** Its first event's place in the lane. */
  at: number;
}

/** One span over each run of a lane's events that have one owner within one inference. */
function runsOf<Owner>(
  events: Events,
  place: number,
  ownerOf: (layer: number, step: number) => Owner | null,
): Run<Owner>[] {
  const {work} = events.timeline.lanes[place];
  const runs: Run<Owner>[] = [];
  work?.layers.forEach((layer, at) => {
    const owner = layer < 0 ? null : ownerOf(layer, work.steps[at]);
    if (owner == null) return;
    const [start, end] = [events.starts[events.firsts[place] + at], events.ends[events.firsts[place] + at]];
    const open: Run<Owner> | undefined = runs[runs.length - 1];
    if (open?.owner === owner && work.inferences[open.at] === work.inferences[at])
      open.end = Math.max(open.end, end);
    else runs.push({owner, at, start, end});
  });
  return runs;
}

function ownerTracks(report: Report, events: Events, place: number, hottestMs: number): Track[] {
  const {label, work} = events.timeline.lanes[place];
  if (!work) return [];
  const inferenceOf = ({at}: {at: number}) => (work.inferences[at] < 0 ? null : work.inferences[at]);
  const mean = (time: Parameters<typeof format.timed>[0]) =>
    `${format.timed(time)} of work on average, ${time.basis}`;

  const modules = runsOf(events, place, (layer, step) => outlineModule(report, layer, step));
  const moduleSpan = (id: number): Span => {
    const module = report.modules[modules[id].owner];
    const selects = {group: `tree:${modules[id].owner}`, inference: inferenceOf(modules[id])};
    return {name: module.name, about: [`Module · ${mean(module)}`], selects};
  };

  const rows = runsOf(events, place, (layer, step) => rowAt(report, layer, step));
  const rowSpan = (id: number): Span => {
    const {owner: row, at} = rows[id];
    const [layer, step] = [work.layers[at], work.steps[at] < 0 ? null : work.steps[at]];
    const about = [`${step == null ? "Layer" : "Step of a ForeignNode"} · ${mean(row)}`];
    return {
      name: row.title,
      row,
      about,
      selects: {layer, step, inference: inferenceOf(rows[id])},
    };
  };
  return [
    ...packedStretches({label, kind: "module", colour: () => "module", span: moduleSpan}, modules),
    ...packedStretches(
      {label, kind: "layer", colour: (id) => layerColourName(rows[id].owner, hottestMs), span: rowSpan},
      rows,
    ),
  ];
}

function eventTracks(report: Report, events: Events, lane: Lane, first: number): Track[] {
  const {timeline} = events;
  const colours = timeline.kinds.map((kind) =>
    /^Copy|^Memset/.test(kind) ? "copy" : kind === "Operator" ? "operator" : "kernel",
  );
  const span = (id: number): Span => {
    const {name, kind, start, end, layer, step} = events.at(id);
    const row = layer == null ? undefined : rowAt(report, layer, step);
    const owner = row && layer != null ? `in ${format.shortened(row.title, 120)}` : "";
    return {
      name,
      row,
      about: [`${kind} · ${format.duration(end - start)}, measured`, owner],
      selects: events.selecting(id),
    };
  };
  const colour = (id: number) => (lane.work ? colours[lane.work.kinds[id - first]] : "call");
  const ids = new Int32Array(lane.names.length).map((_, at) => first + at);
  const tracks = packed(
    {label: lane.label, kind: "event", colour, span},
    ids,
    (id) => events.starts[id],
    (id) => events.ends[id],
  );
  if (timeline.aggregated) tracks[0].busyPercent = lane.busy_percent;
  return tracks;
}

export const tracksOf = memo((report: Report, hottestMs: number): Track[] => {
  const timeline = report.timeline as Timeline;
  const events = eventsOf(timeline);
  return [
    phaseTrack(report),
    ...pauseTracks(report),
    ...inferenceTracks(report, timeline),
    ...timeline.stage_lanes.flatMap((lane) => stageTracks(report, lane)),
    ...timeline.lanes.flatMap((lane, place) => [
      ...ownerTracks(report, events, place, hottestMs),
      ...eventTracks(report, events, lane, events.firsts[place]),
    ]),
  ];
});

/** The places of the spans that may touch a stretch: the first, and one past the last. */
export function spansWithin({starts, reach}: Track, {start, end}: Stretch): [number, number] {
  return [
    firstIndex(reach.length, (at) => reach[at] >= start),
    firstIndex(starts.length, (at) => starts[at] > end),
  ];
}

export function hasWorkIn(track: Track, stretch: Stretch, traceEnd: number): boolean {
  const [first, end] = spansWithin(track, stretch);
  const bins = track.busyPercent ?? [];
  const binOf = (time: number) => Math.max(0, Math.floor((bins.length * time) / traceEnd));
  return first < end || bins.slice(binOf(stretch.start), binOf(stretch.end) + 1).some(Boolean);
}

/** The place of the span nearest to a time, among those within `reach` of it. -1 if there is none. */
export function nearestSpan(track: Track, time: number, reach: number): number {
  const [first, end] = spansWithin(track, {start: time - reach, end: time + reach});
  let [best, least] = [-1, reach];
  for (let at = first; at < end; at++) {
    const distance = Math.max(0, track.starts[at] - time, time - track.ends[at]);
    if (distance <= least) [best, least] = [at, distance];
  }
  return best;
}

/** The place of an event in a track. -1 if it is not there. */
export function placeOfEvent({kind, ids}: Track, event: number): number {
  const at = kind === "event" ? firstIndex(ids.length, (place) => ids[place] >= event) : -1;
  return ids[at] === event ? at : -1;
}

export function stretchAt(track: Track, at: number): Stretch {
  return {start: track.starts[at], end: track.ends[at]};
}
