// The trace's events, of all lanes end to end. An event's id is its place there.
import type {Inference, Lane, Stretch, Timeline} from "../../data/report";
import type {State} from "../../state/state";
import {firstIndex, memo} from "../../ui/memo";

export const PHASE_NAMES: Record<string, string | undefined> = {
  setup: "Setup",
  build: "Build",
  warmup: "Warm-up",
  steady: "Steady",
};

export interface TraceEvent extends Stretch {
  id: number;
  name: string;
  kind: string;
  /** Its stream or thread, in words. */
  place: string;
  isCall: boolean;
  isOnGpu: boolean;
  layer: number | null;
  step: number | null;
  inference: number | null;
  bytes: number;
  /** The id of the call that launched it. */
  launch: number | null;
}

const orNull = (id: number | undefined) => (id === undefined || id < 0 ? null : id);

export class Events {
  /** The first id of each lane, and last the number of events. */
  readonly firsts = [0];
  readonly starts: Float64Array;
  readonly ends: Float64Array;
  private readonly launches: Int32Array;

  constructor(readonly timeline: Timeline) {
    for (const lane of timeline.lanes)
      this.firsts.push(this.firsts[this.firsts.length - 1] + lane.names.length);
    const count = this.firsts[timeline.lanes.length];
    [this.starts, this.ends] = [new Float64Array(count), new Float64Array(count)];
    this.launches = new Int32Array(count);
    timeline.lanes.forEach(({start_steps, durations, work}, lane) => {
      for (let at = 0, id = this.firsts[lane], start = 0, launch = 0; at < durations.length; at++, id++) {
        this.starts[id] = start += start_steps[at];
        this.ends[id] = start + durations[at];
        this.launches[id] = work ? (launch += work.launch_steps[at]) : -1;
      }
    });
  }

  private locate(id: number): [Lane, number] {
    const lane = firstIndex(this.timeline.lanes.length, (at) => this.firsts[at + 1] > id);
    return [this.timeline.lanes[lane], id - this.firsts[lane]];
  }

  at(id: number): TraceEvent {
    const [{label, names, work}, at] = this.locate(id);
    const kind = work ? this.timeline.kinds[work.kinds[at]] : "CUDA call";
    const isOnGpu = work != null && work.gpus[at] >= 0;
    const stream = isOnGpu && `GPU ${work.gpus[at]}, stream ${work.streams[at]}`;
    return {
      id,
      start: this.starts[id],
      end: this.ends[id],
      name: this.timeline.names[names[at]] || kind,
      kind,
      // The quietest streams share a lane, whose label names none of them.
      place: stream && !label.startsWith(stream) ? stream : label,
      isCall: !work,
      isOnGpu,
      layer: orNull(work?.layers[at]),
      step: orNull(work?.steps[at]),
      inference: orNull(work?.inferences[at]),
      bytes: work?.bytes[at] ?? 0,
      launch: orNull(this.launches[id]),
    };
  }

  /** One call launches many events if it is a CUDA graph's. */
  readonly launchedBy = memo((call: number): number[] => {
    const found = [];
    for (let id = this.launches.indexOf(call); id >= 0; id = this.launches.indexOf(call, id + 1))
      found.push(id);
    return found;
  });

  /** An event is selected together with its layer, so that the other views follow. */
  selecting(event: number): Partial<State> {
    const {layer, step, inference} = this.at(event);
    return {event, layer, step, inference};
  }

  /** The ids, in order of their start, of the events for which the lane's test holds. */
  where(testOf: (lane: Lane) => (at: number) => boolean): number[] {
    const found: number[] = [];
    this.timeline.lanes.forEach((lane, place) => {
      const holds = testOf(lane);
      for (let at = 0; at < lane.names.length; at++) if (holds(at)) found.push(this.firsts[place] + at);
    });
    return found.sort((a, b) => this.starts[a] - this.starts[b]);
  }
}

export const eventsOf = memo((timeline: Timeline) => new Events(timeline));

/** Of a very long trace, only some inferences are drawn. This gives the first from `id` on. */
export function inferenceFrom({inferences}: Timeline, id: number): Inference | undefined {
  return inferences[firstIndex(inferences.length, (at) => inferences[at].id >= id)];
}

export function inferenceById(timeline: Timeline, id: number | null): Inference | undefined {
  const found = inferenceFrom(timeline, id ?? 0);
  return found?.id === id ? found : undefined;
}
