// The engines that a search for a precision leaves to choose among.
import {largest, precisionColour} from "../../colours";
import type {Trial, Tuning} from "../../data/profile";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {Axes, MARGIN, xAxis, yAxis} from "../../ui/axes";
import {Figure, Ms} from "../../ui/figures";
import {around, labelPlacer, PointName} from "../../ui/labels";
import {Card, classes, Link, Precision} from "../../ui/parts";
import {Sized} from "../../ui/sized";
import type {Size} from "../../ui/sized";
import {WorstError} from "./trials";

function lossOf({accuracy}: Trial): number | null {
  return accuracy?.loss ?? null;
}

function verdictOf({id, accuracy}: Trial, tuning: Tuning): [text: string, tone: string] {
  if (id === tuning.best) return ["Best", "good"];
  if (accuracy?.passed) return ["Passed", ""];
  return accuracy?.undecided ? ["Cannot tell", ""] : ["Failed", "bad"];
}

function drawFront(page: Page, tuning: Tuning, limit: number, size: Size) {
  const shown = tuning.trials.filter(
    (trial) =>
      (trial.quantization ?? tuning.front.includes(trial.id)) && trial.gpu_ms && lossOf(trial) != null,
  );
  const ends = (trial: Trial) => trial.accuracy?.metric?.drop_interval ?? [0, 0].fill(Number(lossOf(trial)));
  const times = shown.map((trial) => Number(trial.gpu_ms));
  const x = xAxis([0.9 * Math.min(...times), 1.08 * Math.max(...times)], size);
  // An engine that is far off would flatten the others, so it stands at the top edge.
  const top =
    1.15 *
    Math.min(
      5 * limit,
      Math.max(
        limit,
        largest(shown, (trial) => ends(trial)[1]),
      ),
    );
  const y = yAxis([Math.min(0, ...shown.map((trial) => ends(trial)[0])), top], size);
  const height = (loss: number) => y.scale(Math.min(loss, top));
  const spotOf = (trial: Trial) => ({
    x: x.scale(Number(trial.gpu_ms)),
    y: height(Number(lossOf(trial))),
    radius: 6,
  });
  const right = size.width - MARGIN.right;
  const place = labelPlacer(
    {left: MARGIN.left, right: size.width, top: 0, bottom: size.height - MARGIN.bottom},
    shown.map(spotOf),
    [around(right - 20, height(limit) - 9, 20)],
  );
  const front = tuning.front.map((id) => tuning.trials[id]).filter((trial) => shown.includes(trial));
  return (
    <svg {...size} role="group" aria-label="Loss of accuracy against latency">
      <Axes x={x} y={y} size={size} title="GPU latency, in milliseconds" />
      <path class="limit-line" d={`M${MARGIN.left} ${height(limit)}H${right}`} />
      <text class="tick" x={right} y={height(limit) - 5} text-anchor="end">
        limit
      </text>
      <path class="series-line" d={`M${front.map((one) => `${spotOf(one).x} ${spotOf(one).y}`).join("L")}`} />
      {shown.map((trial) => {
        const spot = spotOf(trial);
        const isOff = Number(lossOf(trial)) > top;
        const name = `${trial.id}: ${trial.accuracy?.precision ?? ""}${trial.id === tuning.best ? ", best" : ""}${isOff ? " ↑" : ""}`;
        const label = place(spot, 7 * name.length);
        const colour = precisionColour(trial.accuracy?.precision ?? null);
        return (
          <g
            class={classes(
              "engine-point",
              !front.includes(trial) && "beaten",
              !trial.accuracy?.passed && "refused",
            )}
          >
            <path stroke={colour} d={`M${spot.x} ${height(ends(trial)[0])}V${height(ends(trial)[1])}`} />
            <circle
              cx={spot.x}
              cy={spot.y}
              r={spot.radius}
              fill={colour}
              stroke={colour}
              data-tip={`Trial ${trial.id}: ${verdictOf(trial, tuning)[0]}\n${trial.description}`}
              tabindex={0}
              role="button"
              aria-label={`Trial ${trial.id}`}
              onClick={() => page.select({trial: trial.id})}
              onKeyDown={({key}) => key === "Enter" && page.select({trial: trial.id})}
            />
            {label && <PointName label={label} name={name} />}
          </g>
        );
      })}
    </svg>
  );
}

export function FrontCard({page, tuning}: {page: Page; tuning: Tuning}) {
  const front = tuning.front.map((id) => tuning.trials[id]);
  const check = front.at(-1)?.accuracy;
  const lossTitle = check?.metric ? "Drop, %" : "Error";
  const note = check?.metric
    ? `Drop in ${check.metric.name} on held-out samples, in percent. A hollow point was refused.`
    : "The worst output's error. A hollow point was refused.";
  const limit = check?.metric?.max_drop ?? check?.tolerance;
  return (
    <Card title="Accuracy against latency" note={note}>
      {limit != null && <Sized class="histogram" draw={(size) => drawFront(page, tuning, limit, size)} />}
      <table class="figures broad">
        <thead>
          <tr>
            <th>Engine</th>
            <th class="number">GPU latency, measured</th>
            <th class="number">Memory</th>
            <th class="number">{lossTitle}</th>
            <th>Verdict</th>
            <th>Nodes left out</th>
          </tr>
        </thead>
        <tbody>
          {front.map((trial) => {
            const [verdict, tone] = verdictOf(trial, tuning);
            return (
              <tr>
                <th scope="row">
                  <Link onClick={() => page.select({trial: trial.id})}>
                    <span class="name">Trial {trial.id}</span>
                  </Link>{" "}
                  <Precision name={trial.accuracy?.precision ?? null} />
                </th>
                <td class="number" data-label="GPU latency">
                  <Ms of={trial} field="gpu_ms" basis="measured" />
                </td>
                <td class="number" data-label="Memory">
                  <Figure of={trial} field="memory_bytes" as={format.bytes} />
                </td>
                <td class="number" data-label={lossTitle}>
                  <WorstError accuracy={trial.accuracy} />
                </td>
                <td data-label="Verdict">
                  <span class={`verdict ${tone}`}>{verdict}</span>
                </td>
                <td class="prose" data-label="Nodes left out">
                  {trial.quantization?.summary ?? "all"}
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </Card>
  );
}
