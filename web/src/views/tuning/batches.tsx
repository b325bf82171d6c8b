import {largest} from "../../colours";
import type {BatchPoint} from "../../data/trials";
import * as format from "../../format";
import {Axes, MARGIN, xAxis, yAxis} from "../../ui/axes";
import {Figure, Ms} from "../../ui/figures";
import {labelPlacer} from "../../ui/labels";
import {Card} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {Sized} from "../../ui/sized";
import type {Size} from "../../ui/sized";

function drawCurve(timed: BatchPoint[], size: Size) {
  const x = xAxis([0, 1.1 * largest(timed, (point) => point.gpu_ms)], size);
  const y = yAxis([0, 1.15 * largest(timed, (point) => point.items_per_s)], size);
  const spots = timed.map((point) => ({
    x: x.scale(Number(point.gpu_ms)),
    y: y.scale(Number(point.items_per_s)),
    radius: 5,
  }));
  const place = labelPlacer(
    {left: MARGIN.left, right: size.width, top: 0, bottom: size.height - MARGIN.bottom},
    spots,
    [],
  );
  return (
    <svg {...size} role="img" aria-label="Throughput against latency">
      <Axes x={x} y={y} size={size} title="GPU latency of a batch, in milliseconds" />
      <path class="series-line" d={`M${spots.map((spot) => `${spot.x} ${spot.y}`).join("L")}`} />
      {spots.map((spot, index) => {
        const name = `batch ${timed[index].batch}`;
        const label = place(spot, 7 * name.length);
        return [
          <circle
            class="batch"
            cx={spot.x}
            cy={spot.y}
            r={spot.radius}
            data-tip={format.capitalised(name)}
          />,
          label && (
            <text class="point-name" {...label} dy="0.32em" text-anchor="middle">
              {name}
            </text>
          ),
        ];
      })}
    </svg>
  );
}

export function BatchesCard({batches}: {batches: BatchPoint[]}) {
  const timed = batches.filter((point) => point.gpu_ms && point.items_per_s);
  return (
    <Card title="Latency against throughput" note="items each second, by batch size">
      {timed.length > 0 && <Sized class="histogram" draw={(size) => drawCurve(timed, size)} />}
      <table class="figures">
        <thead>
          <tr>
            <th>Batch</th>
            <th class="number">GPU latency, measured</th>
            <th class="number">Items/s, derived</th>
          </tr>
        </thead>
        <tbody>
          {batches.map((point) => (
            <tr>
              <th scope="row">
                Batch {point.batch}{" "}
                {point.note && (
                  <span class="muted">
                    <Prose text={point.note} />
                  </span>
                )}
              </th>
              <td class="number" data-label="GPU latency">
                <Ms of={point} field="gpu_ms" basis="measured" />
              </td>
              <td class="number" data-label="Items/s, derived">
                <Figure of={point} field="items_per_s" as={format.rate} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}
