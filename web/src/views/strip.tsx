// All layers side by side in execution order, each as wide as its time.
import {layerColour, layerColourName} from "../colours";
import * as format from "../format";
import {fittedName} from "../names";
import {outline} from "../outline";
import type {Page} from "../selection";
import {firstIndex} from "../ui/memo";
import {classes} from "../ui/parts";
import {Sized} from "../ui/sized";
import {showTip} from "../ui/tooltip";

const HEIGHT = 30;
const CHARACTER_WIDTH = 6.7;
const FEWEST_CHARACTERS = 12;

function drawStrip(page: Page, width: number) {
  const {profile} = page.report;
  const {layers} = profile;
  const edges = [0];
  for (const layer of layers) edges.push(edges[layer.id] + (layer.share ?? 0) * width);
  const layerAt = (event: MouseEvent) => {
    const x = event.clientX - (event.currentTarget as Element).getBoundingClientRect().left;
    return layers[firstIndex(layers.length - 1, (id) => edges[id + 1] > x)];
  };
  // Of the layers that share a pixel, one is drawn, and always those that are selected.
  const crossesPixel = (id: number) => Math.floor(edges[id]) < Math.floor(edges[id + 1]);
  const drawn = layers.filter(({id}) => crossesPixel(id) || page.chosen.has(id));
  const outermost = outline(page.report).filter((fold) => edges[fold.last + 1] - edges[fold.first] > 40);
  return (
    <svg
      width={width}
      height={HEIGHT + (outermost.length ? 24 : 0)}
      role="img"
      aria-label="Layers in execution order"
    >
      <g
        class="clickable"
        onClick={(event) => page.select({layer: layerAt(event).id})}
        onPointerMove={(event) => showTip(format.layerTip(layerAt(event)), event.clientX, event.clientY)}
      >
        {drawn.map((layer) => {
          const span = edges[layer.id + 1] - edges[layer.id];
          const room = Math.floor((span - 12) / CHARACTER_WIDTH);
          const isFaded = page.chosen.size > 0 && !page.chosen.has(layer.id);
          return [
            <rect
              class={classes(isFaded && "faded")}
              x={edges[layer.id]}
              width={span > 3 ? span - 1 : Math.max(1, span)}
              height={HEIGHT}
              rx={span > 8 ? 2 : 0}
              fill={layerColour(layer, page.hottestMs)}
            />,
            !isFaded && room >= Math.min(FEWEST_CHARACTERS, layer.name.length) && (
              <text
                class="inside"
                x={edges[layer.id] + 6}
                y={HEIGHT / 2 + 4}
                fill={`var(--${layerColourName(layer, page.hottestMs)}-ink)`}
              >
                {fittedName(layer.name, room)}
              </text>
            ),
          ];
        })}
      </g>
      {outermost.map((fold) => {
        const [left, right] = [edges[fold.first] + 1, edges[fold.last + 1] - 2];
        const room = Math.floor((right - left) / CHARACTER_WIDTH);
        const full = `${fold.label} · ${format.percent(fold.mean_ms, profile.total_ms)}`;
        return (
          <g class="clickable" data-tip={full} onClick={() => page.select({group: `fold:${fold.id}`})}>
            <path class="bracket" d={`M${left} ${HEIGHT + 3}v4H${right}v-4`} />
            <text class="tick" x={(left + right) / 2} y={HEIGHT + 21} text-anchor="middle">
              {full.length <= room ? full : format.shortened(fold.label, room)}
            </text>
          </g>
        );
      })}
    </svg>
  );
}

export function LayerStrip({page}: {page: Page}) {
  return <Sized class="strip" draw={({width}) => drawStrip(page, width)} />;
}
