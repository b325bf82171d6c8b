// An engine at several loads or shapes, or a decoder's prefill and decoding.
import type {Growth, Load, Point} from "../data/profile";
import * as format from "../format";
import {fittedName} from "../names";
import {Curves} from "../ui/curves";
import type {Dot} from "../ui/curves";
import {Figure, Ms} from "../ui/figures";
import {Card, Headline} from "../ui/parts";
import {Prose} from "../ui/prose";

const MOST_GROWING = 5;

function unitOf({points}: Load): string {
  if (points[0].phase) return "Tokens";
  return points.some((point) => point.items_per_inference > 1) ? "Items" : "Inferences";
}

function Chart({load}: {load: Load}) {
  const timed = load.points.filter((point) => point.items_per_second != null);
  if (load.points[0].phase) {
    const dots = timed
      .filter((point) => point.phase === "decode" && point.context != null)
      .map((point) => ({
        x: Number(point.context),
        y: Number(point.items_per_second),
        name: format.rate(Number(point.items_per_second)),
      }));
    return <Curves dots={dots} label="Tokens a second against context" xTitle="Context, in tokens" />;
  }
  const dots = timed
    .filter((point) => point.p99_ms != null)
    .map((point): Dot => {
      const isBest = load.points.indexOf(point) === load.best;
      return {
        x: Number(point.p99_ms),
        y: Number(point.items_per_second),
        name: isBest ? `best: ${point.label}` : point.label,
        line: String(
          load.points.some((other) => other !== point && other.batch === point.batch) && point.batch,
        ),
        look: isBest ? "best" : point.within_limit ? undefined : "refused",
      };
    });
  return (
    <Curves
      dots={dots}
      label="Throughput against latency"
      xTitle="p99 latency, in milliseconds"
      limit={load.p99_limit_ms}
    />
  );
}

function Verdict({load, point}: {load: Load; point: Point}) {
  if (point.note) return <Prose text={point.note} />;
  if (load.points.indexOf(point) === load.best) return <span class="verdict good">Best</span>;
  return point.within_limit ? null : <span class="muted">Over the limit</span>;
}

function Points({load}: {load: Load}) {
  const has = (field: keyof Point) => load.points.some((point) => point[field] != null);
  const rateTitle = `${unitOf(load)}/s`;
  const memoryTitle = load.points.some((point) => point.memory_basis === "derived")
    ? "Memory, derived"
    : "Memory";
  return (
    <table class="figures broad">
      <thead>
        <tr>
          <th>Point</th>
          <th class="number">{rateTitle}</th>
          <th class="number">p50</th>
          <th class="number">p99</th>
          {has("model_share") && <th class="number">Model busy</th>}
          {has("memory_bytes") && <th class="number">{memoryTitle}</th>}
          <th aria-label="Verdict" />
        </tr>
      </thead>
      <tbody>
        {load.points.map((point) => (
          <tr>
            <th scope="row">
              <span class="name">{point.label}</span>
            </th>
            <td class="number" data-label={rateTitle}>
              {point.items_per_second != null ? (
                <Figure of={point} field="items_per_second" as={format.rate} />
              ) : (
                format.UNKNOWN
              )}
            </td>
            {(["p50", "p99"] as const).map((name) => (
              <td class="number" data-label={name}>
                <Ms of={point} field={`${name}_ms`} basis="measured" />
              </td>
            ))}
            {has("model_share") && (
              <td class="number" data-label="Model busy">
                <Figure of={point} field="model_share" as={format.percent} />
              </td>
            )}
            {has("memory_bytes") && (
              <td class="number" data-label={memoryTitle}>
                <Figure of={point} field="memory_bytes" as={format.bytes} />
              </td>
            )}
            <td class="prose">
              <Verdict load={load} point={point} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Growing({load, growth}: {load: Load; growth: Growth}) {
  const ends = [
    ["from_ms", load.points[growth.from].label],
    ["to_ms", load.points[growth.to].label],
  ] as const;
  return (
    <table class="figures broad">
      <thead>
        <tr>
          <th>{format.capitalised(growth.by)}s that grow most</th>
          {ends.map(([, label]) => (
            <th class="number">
              <span class="name">{label}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {growth.parts.slice(0, MOST_GROWING).map((part) => (
          <tr>
            <th scope="row" data-tip={part.name}>
              <span class="name">{fittedName(part.name, 36)}</span>
            </th>
            {ends.map(([field, label]) => (
              <td class="number" data-label={label}>
                <Ms of={part} field={field} basis={growth.by === "module" ? "estimated" : "measured"} />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function SweepCard({load}: {load: Load}) {
  const best = load.best == null ? null : load.points[load.best];
  const title = load.points[0].phase ? "Generating" : load.over_shapes ? "By shape" : "Under load";
  const note = `${unitOf(load).toLowerCase()} a second, measured${load.includes_profiler ? " with the profiler on" : ""}`;
  return (
    <Card title={title} note={note} class="sweep">
      {best && (
        <Headline label="Best throughput">
          <Figure of={best} field="items_per_second" as={format.rate} />
          <small>
            {" "}
            /s at <span class="name">{best.label}</span>
          </small>
        </Headline>
      )}
      <div class="sweep-grid">
        <Chart load={load} />
        <Points load={load} />
        {load.growth.map((growth) => (
          <Growing load={load} growth={growth} />
        ))}
        {load.settings.map(({host, file, text}) => (
          <div>
            <p class="muted">
              For {host}, in {file}:
            </p>
            <pre>
              <code>{text}</code>
            </pre>
          </div>
        ))}
      </div>
    </Card>
  );
}
