// The tensors alive as an inference goes on.
import {origin} from "../../data/origin";
import type {LiveMemory} from "../../data/profile";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {Axes, MARGIN, xAxis, yAxis} from "../../ui/axes";
import {onKeys} from "../../ui/keys";
import {firstIndex} from "../../ui/memo";
import {Hatch} from "../../ui/parts";
import type {Size} from "../../ui/sized";
import {showTip} from "../../ui/tooltip";

const LABEL_ROOM = 60;

export function drawLiveMemory(page: Page, live: LiveMemory, size: Size) {
  const {layers, total_ms} = page.report.profile;
  // Each layer is as wide as its time, or with no times as any other.
  const edges = [0];
  layers.forEach(({mean_ms}, id) => edges.push(edges[id] + (total_ms ? (mean_ms ?? 0) : 1)));
  const x = xAxis([0, edges[layers.length]], size, !total_ms);
  const y = yAxis([0, 1.15 * live.peak_bytes], size);
  y.ticks = y.ticks.map(([value]) => [value, format.bytes(value)]);
  const [lefts, floor] = [edges.map(x.scale), y.scale(0)];
  const steps = live.bytes
    .map((bytes, id) => `V${y.scale(bytes).toFixed(1)}H${lefts[id + 1].toFixed(1)}`)
    .join("");
  const area = `M${MARGIN.left} ${floor}${steps}V${floor}`;
  const column = (id: number) => ({
    x: lefts[id],
    y: y.scale(live.bytes[id]),
    width: Math.max(2, lefts[id + 1] - lefts[id]),
    height: floor - y.scale(live.bytes[id]),
  });
  const layerUnder = (event: MouseEvent) => {
    const across = event.clientX - (event.currentTarget as Element).getBoundingClientRect().left;
    return firstIndex(layers.length - 1, (id) => lefts[id + 1] > across);
  };
  const describe = (event: MouseEvent) => {
    const id = layerUnder(event);
    showTip(
      `${format.shortened(layers[id].title, 240)}\n≈${format.bytes(live.bytes[id])} alive, estimated`,
      event.clientX,
      event.clientY,
    );
  };
  const move = (direction: number) => () => {
    const next = layers[page.state.layer == null ? live.peak_layer : page.state.layer + direction];
    if (next) page.adjust({layer: next.id});
  };
  const peak = column(live.peak_layer);
  return (
    <svg
      {...size}
      class="clickable"
      role="application"
      tabindex={0}
      aria-label="Memory over an inference. Arrows select."
      onKeyDown={onKeys({ArrowRight: move(1), ArrowLeft: move(-1)})}
      onPointerMove={describe}
      onClick={(event) => page.select({layer: layerUnder(event)})}
    >
      <Hatch />
      <Axes
        x={x}
        y={y}
        size={size}
        title={total_ms ? "Layer times in execution order, in milliseconds" : "Layers in execution order"}
      />
      <path class="live" d={area} />
      <path d={area} fill="url(#hatch)" />
      {[...page.chosen].map((id) => (
        <rect class="live-chosen" {...column(id)} />
      ))}
      <text
        class="ceiling-label"
        x={Math.max(MARGIN.left + LABEL_ROOM, Math.min(size.width - LABEL_ROOM, peak.x + peak.width / 2))}
        y={peak.y - 7}
        text-anchor="middle"
      >
        Peak ≈<tspan {...origin(live, "peak_bytes")}>{format.bytes(live.peak_bytes)}</tspan>
      </text>
    </svg>
  );
}
