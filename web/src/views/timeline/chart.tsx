import type {RefObject} from "preact";
import {useLayoutEffect, useRef, useState} from "preact/hooks";
import type {Stretch, Timeline} from "../../data/report";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {IconButton} from "../../ui/icons";
import {onKeys} from "../../ui/keys";
import {firstIndex} from "../../ui/memo";
import {Link, Segments} from "../../ui/parts";
import {onSecondClick} from "../../ui/second-click";
import {showTip} from "../../ui/tooltip";
import {eventsOf} from "./events";
import {Overlay} from "./overlay";
import {Overview} from "./overview";
import {isSelected, paintTracks, TRACK_HEIGHT, trackTops} from "./paint";
import type {Picture} from "./paint";
import {times, widened} from "./sight";
import {hasWorkIn, nearestSpan, placeOfEvent, spansWithin, stretchAt, tracksOf} from "./tracks";
import type {Track} from "./tracks";
import {isPanning, useSight} from "./use-sight";

const REACH_PIXELS = 4;
const MOST_LINES = 500;

/** The selected event with its launch, or a selected call with its work. The call comes first. */
function linkedEvents({report, state}: Page): number[] {
  if (state.event == null) return [];
  const events = eventsOf(report.timeline as Timeline);
  const {launch} = events.at(state.event);
  return launch == null
    ? [state.event, ...events.launchedBy(state.event).slice(0, MOST_LINES)]
    : [launch, state.event];
}

/** Idle rows are left out. Those that come into sight stay until the next jump, so that panning is steady. */
function useTracks(page: Page, shown: Stretch, outlined: number[]): Track[] {
  const all = tracksOf(page.report, page.hottestMs);
  const kept = useRef({tracks: new Set<Track>(), shown}).current;
  const common = Math.min(shown.end, kept.shown.end) - Math.max(shown.start, kept.shown.start);
  if (common < Math.max(shown.end - shown.start, kept.shown.end - kept.shown.start) / 4) kept.tracks.clear();
  kept.shown = shown;
  for (const track of all) {
    if (kept.tracks.has(track)) continue;
    const isLinked = outlined.some((event) => placeOfEvent(track, event) >= 0);
    if (isLinked || hasWorkIn(track, shown, (page.report.timeline as Timeline).end)) kept.tracks.add(track);
  }
  return all.filter((track) => kept.tracks.has(track));
}

/** Scrolls the selection's row out from under the pane, or from wherever else it is. */
function useRevealing(canvas: RefObject<HTMLCanvasElement>, {page, tracks, shown}: Picture): void {
  const {event, layer, step, group} = page.state;
  const holdsIt = (track: Track) => {
    if (event != null) return placeOfEvent(track, event) >= 0;
    if (track.kind !== "layer" || !page.chosen.size) return false;
    return track.ids
      .subarray(...spansWithin(track, shown))
      .some((id) => isSelected(page, track, track.span(id)));
  };
  useLayoutEffect(() => {
    const rows = canvas.current?.parentElement?.querySelectorAll("[data-track]");
    rows?.[tracks.findIndex(holdsIt)]?.scrollIntoView({block: "nearest"});
  }, [event, layer, step, group, page.state.time == null]);
}

/** Keys that select an event: the next in its row, or the nearest in the row above or below. */
function eventKeys({page, tracks, shown}: Picture) {
  const events = eventsOf(page.report.timeline as Timeline);
  const rows = tracks.filter(({kind, ids}) => kind === "event" && ids.length);
  const {event, measure} = page.state;
  const row = rows.findIndex((track) => placeOfEvent(track, event ?? -1) >= 0);
  const choose = (id: number | undefined) => id !== undefined && page.adjust(events.selecting(id));
  const from = (track: Track | undefined, time: number) =>
    choose(track?.ids[firstIndex(track.ids.length - 1, (at) => track.reach[at] > time)]);
  if (event == null || row < 0) {
    const busiest =
      rows.find(({ids}) => !events.at(ids[0]).isCall && events.at(ids[0]).layer != null) ??
      rows[rows.length - 1];
    const start = () => from(busiest, shown.start);
    return {n: start, p: start, ArrowUp: start, ArrowDown: start};
  }
  const own = events.at(event);
  const along = (direction: number) => () =>
    choose(rows[row].ids[placeOfEvent(rows[row], event) + direction]);
  const [start, end] = measure ?? [own.start, own.end];
  return {
    n: along(1),
    p: along(-1),
    ArrowUp: () => from(rows[row - 1], own.start),
    ArrowDown: () => from(rows[row + 1], own.start),
    Enter: () => page.select({time: times(widened(own, 0.1))}),
    m: () => page.select({measure: [Math.min(start, own.start), Math.max(end, own.end)]}),
  };
}

export function TimelineChart({page, width, found}: Pick<Picture, "page" | "width" | "found">) {
  const timeline = page.report.timeline as Timeline;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [dragPans, setDragPans] = useState(() => matchMedia("(pointer: coarse)").matches);
  const {shown, zoomer} = useSight(page, canvas, width, dragPans);
  const outlined = linkedEvents(page);
  const tracks = useTracks(page, shown, outlined);
  const picture = {page, tracks, width, shown, found, outlined};
  const tops = trackTops(tracks);
  useLayoutEffect(
    () => paintTracks(canvas.current as HTMLCanvasElement, picture),
    [page, width, shown, found],
  );

  useRevealing(canvas, picture);

  const perPixel = (shown.end - shown.start) / width;
  const pointedAt = ({offsetX, offsetY}: MouseEvent) => {
    const time = shown.start + Math.max(0, Math.min(width, offsetX)) * perPixel;
    const track: Track | undefined =
      tracks[tops.findIndex((top) => top <= offsetY && offsetY < top + TRACK_HEIGHT)];
    const at = track ? nearestSpan(track, time, REACH_PIXELS * perPixel) : -1;
    return {time, hit: track && at >= 0 ? {...track.span(track.ids[at]), ...stretchAt(track, at)} : null};
  };
  /** Near the edge of a span, that edge. */
  const snapped = (event: MouseEvent) => {
    const {time, hit} = pointedAt(event);
    const edges = hit ? [hit.start, hit.end].sort((a, b) => Math.abs(a - time) - Math.abs(b - time)) : [];
    return edges.find((edge) => Math.abs(edge - time) <= REACH_PIXELS * perPixel) ?? time;
  };

  const drag = useRef<{x: number; time: number; hasMoved: boolean} | null>(null);
  const [dragged, setDragged] = useState<Stretch | null>(null);
  const fingerX = useRef<number | null>(null);
  const onPointerDown = (event: PointerEvent) => {
    fingerX.current = dragPans && event.pointerType === "touch" && event.isPrimary ? event.clientX : null;
    const measures = event.button === 0 && event.isPrimary && !isPanning(event, dragPans);
    drag.current = measures ? {x: event.offsetX, time: snapped(event), hasMoved: false} : null;
    if (measures) canvas.current?.setPointerCapture(event.pointerId);
  };
  const onPointerMove = (event: PointerEvent) => {
    if (fingerX.current != null && event.pointerType === "touch") {
      zoomer.current?.panBy(event.clientX - fingerX.current, 0);
      fingerX.current = event.clientX;
      return;
    }
    const from = drag.current;
    if (from && event.buttons && (from.hasMoved ||= Math.abs(event.offsetX - from.x) > REACH_PIXELS)) {
      const time = snapped(event);
      return setDragged({start: Math.min(from.time, time), end: Math.max(from.time, time)});
    }
    const hit = !event.buttons && pointedAt(event).hit;
    if (hit) showTip([format.clipped(hit.name, 300), ...hit.about].join("\n"), event.clientX, event.clientY);
  };
  const onPointerUp = () => {
    if (dragged && dragged.end - dragged.start >= 1) page.select({measure: times(dragged)});
    setDragged(null);
  };
  const onClick = (event: MouseEvent) => {
    const {hit} = pointedAt(event);
    if (!hit || drag.current?.hasMoved) return;
    page.select({...hit.selects, time: times(shown)});
    onSecondClick(() => page.select({time: times(widened(hit, 0.1))}));
  };
  const onKeyDown = (event: KeyboardEvent) =>
    onKeys({...zoomer.current?.keys, ...eventKeys(picture), 0: () => page.select({time: [0, timeline.end]})})(
      event,
    );

  const {measure} = page.state;
  const measured = measure && {start: measure[0], end: measure[1]};
  return (
    <>
      <Overview page={page} width={width} shown={shown} />
      <div class="toolbar slim">
        <Segments<boolean>
          label="What a drag does"
          options={[
            [false, "Measure"],
            [true, "Pan"],
          ]}
          value={dragPans}
          onChange={setDragPans}
        />
        <div class="button-row">
          <IconButton name="plus" label="Zoom in" onClick={() => zoomer.current?.zoomIn()} />
          <IconButton name="minus" label="Zoom out" onClick={() => zoomer.current?.zoomOut()} />
          <IconButton
            name="fit"
            label="Show the whole trace"
            onClick={() => page.select({time: [0, timeline.end]})}
          />
        </div>
        {measured ? (
          <span class="ruler-reading">
            <span>
              <b class="traced">{format.duration(measured.end - measured.start)}</b> measured
            </span>
            <Link onClick={() => page.select({time: times(widened(measured, 0.02))})}>Zoom to it</Link>
            <Link onClick={() => page.select({measure: null})}>Clear</Link>
          </span>
        ) : (
          <span class="hint">
            Scroll zooms. Shift and drag {dragPans ? "measures" : "pans"}. A double click fits.
          </span>
        )}
        <span class="status traced">
          {format.duration(shown.end - shown.start)} of {format.duration(timeline.end)}
        </span>
      </div>
      <div class="tracks-frame">
        <canvas
          ref={canvas}
          class={`tracks ${dragPans ? "pans" : ""}`}
          role="application"
          aria-label="Timeline. Left and right pan, plus and minus zoom, n and p select, m measures."
          tabIndex={0}
          style={{width, height: tops[tracks.length]}}
          {...{onKeyDown, onPointerDown, onPointerMove, onPointerUp, onClick}}
          onPointerCancel={() => setDragged(null)}
        />
        <Overlay {...picture} ruler={dragged ?? measured} />
      </div>
    </>
  );
}
