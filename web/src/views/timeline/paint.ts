// On a canvas, and at most one span for each pixel of a row, so that a frame costs the same in any trace.
import {scaleLinear} from "d3-scale";
import type {Report, Stretch, Timeline} from "../../data/report";
import {clipped} from "../../format";
import {fittedName} from "../../names";
import type {Page} from "../../state/page";
import {firstIndex, memo} from "../../ui/memo";
import {pauseTracks, phaseTrack, placeOfEvent, spansWithin} from "./tracks";
import type {Span, Track} from "./tracks";

const AXIS_HEIGHT = 18;
const LABEL_HEIGHT = 21;
export const TRACK_HEIGHT = 22;
export const OVERVIEW_HEIGHT = 42;
const PHASE_HEIGHT = 18;
const CHARACTER_WIDTH = 6.3;
const FADED = 0.25;

export function startsLane(tracks: Track[], index: number): boolean {
  return tracks[index].label !== tracks[index - 1]?.label;
}

/** The top of each track, and last the height of them all. */
export function trackTops(tracks: Track[]): number[] {
  let bottom = AXIS_HEIGHT;
  const tops = tracks.map(
    (_, index) => (bottom += (startsLane(tracks, index) ? LABEL_HEIGHT : 2) + TRACK_HEIGHT) - TRACK_HEIGHT,
  );
  return [...tops, bottom + 6];
}

class Painter {
  readonly pen: CanvasRenderingContext2D;
  readonly perPixel: number;
  private readonly style: CSSStyleDeclaration;
  private readonly colours = new Map<string, string>();
  private colour = "";

  constructor(
    canvas: HTMLCanvasElement,
    readonly width: number,
    height: number,
    readonly shown: Stretch,
  ) {
    const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down)
      Object.assign(canvas, {width: across, height: down});
    this.perPixel = (shown.end - shown.start) / width;
    this.pen = canvas.getContext("2d") as CanvasRenderingContext2D;
    this.style = getComputedStyle(canvas);
    this.pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.pen.clearRect(0, 0, width, height);
    this.pen.font = `11px ${this.style.fontFamily}`;
    this.pen.textBaseline = "middle";
  }

  x(time: number): number {
    return Math.max(-2, Math.min(this.width + 2, (time - this.shown.start) / this.perPixel));
  }

  use(colour: string): CanvasRenderingContext2D {
    if (colour === this.colour) return this.pen;
    if (!this.colours.has(colour)) this.colours.set(colour, this.style.getPropertyValue(`--${colour}`));
    this.pen.fillStyle = this.pen.strokeStyle = this.colours.get((this.colour = colour)) as string;
    return this.pen;
  }

  span(track: Track, at: number, top: number, height = TRACK_HEIGHT): void {
    const left = this.x(track.starts[at]);
    const width = this.x(track.ends[at]) - left;
    const colour = track.colour(track.ids[at]);
    if (width < 1) return this.use(colour).fillRect(Math.floor(left), top, 1, height);
    this.use(colour).fillRect(left, top, width > 4 ? width - 1 : width, height);
    const room = Math.floor((width - 8) / CHARACTER_WIDTH);
    if (room < 4) return;
    const {name} = track.span(track.ids[at]);
    if (room < Math.min(6, name.length)) return;
    const text = clipped(track.kind === "inference" ? name : fittedName(name, Math.max(room, 24)), room);
    this.use(`${colour}-ink`).fillText(text, Math.max(0, left) + 5, top + height / 2 + 0.5, width - 8);
  }

  outline(track: Track, at: number, top: number): void {
    const left = this.x(track.starts[at]);
    this.pen.lineWidth = 2;
    this.use("ink").strokeRect(
      left,
      top + 1,
      Math.max(1, this.x(track.ends[at]) - left - 1),
      TRACK_HEIGHT - 2,
    );
  }

  /** Visits the spans in sight, of all or of those at `places`, passing over what ends in a pixel already done. */
  eachInSight(track: Track, places: ArrayLike<number> | null, visit: (at: number) => void): void {
    const [first, end] = spansWithin(track, this.shown);
    const count = places?.length ?? end;
    const placeAt = (index: number) => (places ? places[index] : index);
    let index = places ? firstIndex(count, (one) => places[one] >= first) : first;
    while (index < count && placeAt(index) < end) {
      const at = placeAt(index++);
      if (track.ends[at] >= this.shown.start) visit(at);
      if (track.ends[at] - track.starts[at] >= this.perPixel) continue;
      const pixelEnd = this.shown.start + (Math.floor(this.x(track.ends[at])) + 1) * this.perPixel;
      const from = index;
      index += firstIndex(count - from, (offset) => {
        const next = placeAt(from + offset);
        // Under a long span of a crowded row, `reach` says nothing of the short ones.
        return track.reach[at] > pixelEnd ? track.starts[next] > pixelEnd : track.reach[next] > pixelEnd;
      });
    }
  }

  /** Each pixel shows the mean of its bins. */
  busy(percents: number[], end: number, bottom: number, height: number): void {
    const binAt = (x: number) => ((this.shown.start + x * this.perPixel) / end) * percents.length;
    for (let x = 0; x < this.width; x++) {
      const bins = percents.slice(Math.max(0, Math.floor(binAt(x))), Math.max(0, Math.ceil(binAt(x + 1))));
      const mean = bins.reduce((sum, percent) => sum + percent, 0) / bins.length;
      if (mean > 0) this.pen.fillRect(x, bottom, 1, -Math.max(1, (height * mean) / 100));
    }
  }
}

function paintAxis(painter: Painter, height: number): void {
  const {start, end} = painter.shown;
  const [perUnit, unit] = end - start > 3e9 ? [1e9, "s"] : [1e6, "ms"];
  const scale = scaleLinear().domain([start / perUnit, end / perUnit]);
  const count = Math.max(2, painter.width / 140);
  for (const tick of scale.ticks(count)) {
    const x = Math.round(painter.x(tick * perUnit));
    painter.use("line").fillRect(x, 2, 1, height);
    const label = `${scale.tickFormat(count)(tick)} ${unit}`;
    if (x + 5 + painter.pen.measureText(label).width < painter.width)
      painter.use("muted").fillText(label, x + 5, 10);
  }
}

function paintAggregated(painter: Painter, timeline: Timeline, percents: number[], top: number): void {
  painter.use("aggregated");
  painter.busy(percents, timeline.end, top + TRACK_HEIGHT, TRACK_HEIGHT);
  for (const {start, end} of timeline.detailed) {
    painter.pen.clearRect(painter.x(start), top, painter.x(end) - painter.x(start), TRACK_HEIGHT);
  }
}

/** Whether a span that is no event is part of the selection. */
export function isSelected({state, chosenRows}: Page, track: Track, {row, selects}: Span): boolean {
  if (track.kind === "layer") return chosenRows.has(row as NonNullable<typeof row>);
  if (track.kind === "module") return selects.group === state.group;
  return track.kind === "inference" && selects.inference === state.inference;
}

/** For each track of events, the places of those that a search found. */
const placesFound = memo((found: number[]) => {
  const ids = new Set(found);
  const places = new Map<Track, number[]>();
  return (track: Track) => {
    if (!places.has(track))
      places.set(
        track,
        [...track.ids.keys()].filter((at) => ids.has(track.ids[at])),
      );
    return places.get(track) as number[];
  };
});

export interface Picture {
  page: Page;
  tracks: Track[];
  width: number;
  shown: Stretch;
  /** The events that a search found; null with no search. */
  found: number[] | null;
  /** The selected event, and those that are linked to it. */
  outlined: number[];
}

export function paintTracks(
  canvas: HTMLCanvasElement,
  {page, tracks, width, shown, found, outlined}: Picture,
): void {
  const tops = trackTops(tracks);
  const painter = new Painter(canvas, width, tops[tracks.length], shown);
  const hasSelection = page.chosen.size > 0 || page.state.inference != null;
  paintAxis(painter, tops[tracks.length]);
  tracks.forEach((track, index) => {
    const top = tops[index];
    const isSearched = found && track.kind === "event";
    const marked = outlined.map((event) => placeOfEvent(track, event)).filter((at) => at >= 0);
    painter.pen.globalAlpha = isSearched ? FADED : 1;
    if (track.busyPercent) paintAggregated(painter, page.report.timeline as Timeline, track.busyPercent, top);
    painter.eachInSight(track, null, (at) => {
      painter.span(track, at, top);
      const isWide = track.ends[at] - track.starts[at] > 3 * painter.perPixel;
      if (
        hasSelection &&
        isWide &&
        track.kind !== "event" &&
        isSelected(page, track, track.span(track.ids[at]))
      )
        marked.push(at);
    });
    painter.pen.globalAlpha = 1;
    if (isSearched)
      painter.eachInSight(track, placesFound(found)(track), (at) => painter.span(track, at, top));
    for (const at of marked) painter.outline(track, at, top);
  });
}

/** The whole trace: its phases, and under them how busy each lane of work was. */
export function paintOverview(canvas: HTMLCanvasElement, report: Report, width: number): void {
  const {end, lanes} = report.timeline as Timeline;
  const painter = new Painter(canvas, width, OVERVIEW_HEIGHT, {start: 0, end});
  painter.eachInSight(phaseTrack(report), null, (at) =>
    painter.span(phaseTrack(report), at, 0, PHASE_HEIGHT),
  );
  for (const track of pauseTracks(report)) {
    painter.eachInSight(track, null, (at) =>
      painter.span(track, at, PHASE_HEIGHT + 1, OVERVIEW_HEIGHT - PHASE_HEIGHT - 1),
    );
  }
  painter.use("kernel");
  for (const {work, busy_percent} of lanes) {
    if (work) painter.busy(busy_percent, end, OVERVIEW_HEIGHT, OVERVIEW_HEIGHT - PHASE_HEIGHT - 3);
  }
}
