// One turn of the program's loop, by stage. Where there is one, it comes before any layer.
import {stageColourName} from "../colours";
import type {Frame, Stage} from "../data/profile";
import * as format from "../format";
import {NO_FILTER} from "../state/page";
import type {Page} from "../state/page";
import {Count, Figure, Ms, Share, Time} from "../ui/figures";
import {classes, Headline, Link, Stat, Swatch} from "../ui/parts";

const TIMES = [
  ["cpu_ms", "CPU"],
  ["gpu_ms", "GPU"],
  ["wait_ms", "Wait"],
] as const;

function StageBar({stages}: {stages: Stage[]}) {
  return (
    <div class="stage-bar" role="img" aria-label="The stages of one frame, in order">
      {stages.map((stage, id) => {
        if (!stage.share) return null;
        const colour = stageColourName(stages, id);
        return (
          <span
            data-tip={`${stage.name}\n${format.timed(stage)}`}
            style={{
              flexGrow: stage.share,
              backgroundColor: `var(--${colour})`,
              color: `var(--${colour}-ink)`,
            }}
          >
            <span class="name">{stage.share >= 0.08 && stage.name}</span>
          </span>
        );
      })}
    </div>
  );
}

function StageTable({page, frame}: {page: Page; frame: Frame}) {
  const {stages, engines} = page.report.profile;
  const times = TIMES.filter(([field]) => stages.some((stage) => stage[field] != null));
  const showLayers = (engine: number | null) =>
    page.select({view: "layers", ...NO_FILTER, engine: engines.length > 1 ? engine : null});
  const rows = (stage: Stage, id: number) => [
    <tr class={classes(id === frame.slowest && "slowest-stage")}>
      <th scope="row">
        <Swatch colour={`var(--${stageColourName(stages, id)})`}>
          <span class="name">{stage.name}</span>
        </Swatch>{" "}
        {stage.place && <code class="muted">{stage.place}</code>}{" "}
        {stage.engine != null && <Link onClick={() => showLayers(stage.engine)}>Its layers</Link>}
      </th>
      <td>
        <Time of={stage} />
      </td>
      <td>{stage.share == null ? <span class="muted">beside</span> : <Share of={stage} />}</td>
      {times.map(([field]) => (
        <td class="detail">
          <Ms of={stage} field={field} basis={field === "cpu_ms" ? stage.basis : "measured"} />
        </td>
      ))}
    </tr>,
    stage.parts
      .filter((part) => stage.kind !== "engine" && part.depth <= 2)
      .map((part) => (
        <tr class="part muted">
          <th scope="row" style={{paddingLeft: `${1 + part.depth}em`}}>
            <span class="name">{part.name}</span> {part.place && <code>{part.place}</code>}
          </th>
          <td>
            <Ms of={part} field="mean_ms" basis={stage.basis} />
          </td>
        </tr>
      )),
  ];
  return (
    <table class="stages">
      <thead>
        <tr>
          <th scope="col">Stage</th>
          <td>Time</td>
          <td>Share</td>
          {times.map(([, title]) => (
            <td class="detail">{title}</td>
          ))}
        </tr>
      </thead>
      <tbody>{stages.map(rows)}</tbody>
    </table>
  );
}

export function FrameCard({page, frame}: {page: Page; frame: Frame}) {
  const {stages} = page.report.profile;
  const rate = (label: string, field: "per_second" | "per_second_without_engines") =>
    frame[field] != null && (
      <Stat label={label}>
        <Figure of={frame} field={field} as={format.rate} />
        <small> /s</small>
      </Stat>
    );
  return (
    <section class="card hero" aria-label="Stages">
      <div class="hero-top">
        <Headline label={`One ${frame.unit}, mean`}>
          <Ms of={frame} field="mean_ms" basis="measured" />
        </Headline>
        <p>
          The slowest stage is <b class="name">{format.shortened(stages[frame.slowest].name, 120)}</b>. The
          stages are from {frame.source}.{frame.overlaps && " They work on different frames at once."}
          {frame.includes_profiler && " They were timed under tracing, which slows every launch."}
        </p>
        <div class="stats">
          {rate(frame.period_ms == null ? "Rate, at most" : "Rate", "per_second")}
          {rate("If the engine took no time", "per_second_without_engines")}
          {frame.count != null && (
            <Stat label="Timed">
              <Count of={frame} field="count" />
            </Stat>
          )}
        </div>
      </div>
      <StageBar stages={stages} />
      <StageTable page={page} frame={frame} />
    </section>
  );
}
