// What lies over the canvas: the lanes' names, the line from a launch to its work, and the ruler.
import type {Stretch, Timeline} from "../../data/report";
import * as format from "../../format";
import {eventsOf} from "./events";
import {startsLane, TRACK_HEIGHT, trackTops} from "./paint";
import type {Picture} from "./paint";
import {placeOfEvent} from "./tracks";

/** Far enough off the edge to keep a line's direction, and near enough for SVG's precision. */
const FARTHEST = 1e5;
const LABEL_WIDTH = 84;

/** `outlined` starts with the call, if one is linked to the selection. */
export function Overlay({page, tracks, width, shown, outlined, ruler}: Picture & {ruler: Stretch | null}) {
  const events = eventsOf(page.report.timeline as Timeline);
  const tops = trackTops(tracks);
  const height = tops[tracks.length];
  const x = (time: number) =>
    Math.max(-FARTHEST, Math.min(FARTHEST, ((time - shown.start) / (shown.end - shown.start)) * width));
  const topOf = (event: number) => tops[tracks.findIndex((track) => placeOfEvent(track, event) >= 0)];
  const [call, ...work] = outlined;
  const line = (event: number) => {
    const [from, to] = [x(events.starts[call]), x(events.starts[event])];
    const [top, bottom] = [topOf(call) + TRACK_HEIGHT, topOf(event)];
    // Along the gap under the call's row and then down, so that it is in sight even when the call is not.
    return `M${from} ${top}v3H${to}V${bottom}m-3.5 -5l3.5 5l3.5 -5`;
  };
  const [left, right] = ruler ? [x(ruler.start), x(ruler.end)] : [0, 0];
  const middle = (Math.max(0, left) + Math.min(width, right)) / 2;
  return (
    <svg class="overlay" width={width} height={height} aria-hidden="true">
      {tracks.map((track, index) => (
        <g data-track={track.kind} data-lane={track.label} transform={`translate(0 ${tops[index]})`}>
          <rect width={width} height={TRACK_HEIGHT} fill="none" />
          {startsLane(tracks, index) && (
            <text class="lane" y="-5">
              {track.label}
            </text>
          )}
        </g>
      ))}
      {work.length > 0 && <path class="launch-line" d={work.map(line).join("")} />}
      {ruler && right > 0 && left < width && (
        <g class="ruler">
          <rect x={left} width={Math.max(1, right - left)} height={height} />
          <g
            transform={`translate(${Math.max(LABEL_WIDTH / 2, Math.min(width - LABEL_WIDTH / 2, middle))} 0)`}
          >
            <rect class="plate" x={-LABEL_WIDTH / 2} width={LABEL_WIDTH} height="20" rx="10" />
            <text class="traced" y="14" text-anchor="middle">
              {format.duration(ruler.end - ruler.start)}
            </text>
          </g>
        </g>
      )}
    </svg>
  );
}
