import {largest} from "../colours";
import type {Diff, Step} from "../data/diff";
import * as format from "../format";
import {briefName} from "../names";
import type {Page} from "../state/page";
import {Count, Figure, Ms} from "../ui/figures";
import {Bar, Card, classes, Headline, Remarks, Stat, Swatch} from "../ui/parts";

const CAUSES: Record<string, string | undefined> = {
  fusion: "Fused differently",
  precision: "Another precision",
  tactic: "Another tactic",
  reformat: "Reformats",
  shape: "Other shapes",
  device: "Another device",
  added: "New layers",
  removed: "Layers gone",
  unexplained: "No cause in these files",
  noise: "Within noise",
};

const NO_CHANGE = ["noise", "unchanged"];
const NAME_ROOM = 64;

interface StepLabel {
  name: string;
  detail?: string | null;
  cause?: string;
  group?: string;
}

function Waterfall(props: {page: Page; diff: Diff; steps: Step[]; label: (step: Step) => StepLabel}) {
  const {page, diff, steps} = props;
  const levels = [diff.before_ms ?? 0, diff.after_ms ?? 0, ...steps.map((step) => step.from_ms)];
  const highest = largest(levels, (level) => level) || 1;
  const lowest = Math.min(...levels);
  // When the change is small beside the whole, the scale starts just under it, and the totals fade out.
  const origin = lowest > 0.6 * highest && lowest < highest ? lowest - 0.25 * (highest - lowest) : 0;
  const place = (value: number) => `${(100 * value) / (highest - origin)}%`;
  const labels = steps.map(props.label);
  const nameWidth =
    7.6 * largest(labels, ({name, detail}) => Math.max(22, name.length, detail ? detail.length + 10 : 0));
  const total = (name: string, field: "before_ms" | "after_ms") => (
    <div class="step total">
      <span class="name">{name}</span>
      <span class="track">
        <i
          class={classes(origin > 0 && "cut")}
          style={{left: 0, width: place((diff[field] ?? 0) - origin)}}
        />
      </span>
      <span class="number">
        <Ms of={diff} field={field} basis="measured" />
      </span>
    </div>
  );
  return (
    <div class="waterfall" style={`--name-width:${nameWidth}px`}>
      {total("Before", "before_ms")}
      {steps.map((step, index) => {
        const {name, detail, cause, group} = labels[index];
        const direction =
          !step.delta_ms || NO_CHANGE.includes(cause ?? "")
            ? "muted"
            : step.delta_ms < 0
              ? "faster"
              : "slower";
        const left = Math.min(step.from_ms, step.from_ms + step.delta_ms) - origin;
        return (
          <button
            class={classes("step", group && group === page.state.group && "chosen")}
            disabled={!group}
            data-tip={`${format.shortened(name, 240)}\n${detail ?? ""}`}
            onClick={() => page.select({group})}
          >
            <span class="name">
              <span class={classes(group && "code")}>{briefName(name, NAME_ROOM)}</span>
              {group && (
                <small>
                  <span class="tag">{cause}</span> {detail}
                </small>
              )}
            </span>
            <span class="track">
              <u style={{left: place(step.from_ms - origin)}} />
              <u class="onward" style={{left: place(step.from_ms + step.delta_ms - origin)}} />
              <i class={direction} style={{left: place(left), width: place(Math.abs(step.delta_ms))}} />
            </span>
            <span class={`number ${direction}`}>
              <Figure of={step} field="delta_ms" as={format.signedMs} />
            </span>
          </button>
        );
      })}
      {total("After", "after_ms")}
    </div>
  );
}

const MEASURES: Record<string, string | undefined> = {
  gpu_latency: "GPU latency",
  host_latency: "Latency",
  frame: "Frame",
};

function Pairs({title, rows}: {title: string; rows: Diff["types"]}) {
  const most = largest(rows, (row) => largest(row.ms, (value) => value));
  const key = [<Swatch colour="var(--neutral)">Before</Swatch>, <Swatch colour="var(--bar)">After</Swatch>];
  return (
    <Card title={title} note={key}>
      {rows.map((row) => (
        <div class="pair">
          <span class="name">{row.name}</span>
          {row.ms.map((value, run) => [
            <Bar part={(value ?? 0) / most} colour={run ? "var(--bar)" : "var(--neutral)"} />,
            <span class={classes("number", !run && "muted")}>
              {value == null ? "none" : <Ms of={row.ms} field={run} basis="measured" />}
            </span>,
          ])}
        </div>
      ))}
    </Card>
  );
}

export function Verdict({diff}: {diff: Diff}) {
  if (diff.within_noise) return <>No clear change</>;
  if (diff.speedup == null) return <>{format.UNKNOWN}</>;
  const isFaster = diff.speedup >= 1;
  return (
    <>
      <Figure of={diff} field={isFaster ? "speedup" : "slowdown"} as={format.times} />{" "}
      {isFaster ? "faster" : "slower"}
    </>
  );
}

export function DiffView({page}: {page: Page}) {
  const diff = page.report.diff as Diff;
  const {gate, runs} = diff;
  const rest = (step: Step) => ({name: format.counted(step.count, "smaller change")});
  const groupLabel = (step: Step) =>
    step.index < 0 ? rest(step) : {...diff.groups[step.index], group: `diff:${step.index}`};
  const causeLabel = (step: Step) => {
    if (step.index < 0) return rest(step);
    const {cause, groups} = diff.causes[step.index];
    return {cause, name: `${CAUSES[cause] ?? format.capitalised(cause)} (${format.count(groups)})`};
  };
  return (
    <div class="sheet">
      <section class="card hero-top" aria-label="Change">
        <Headline
          label={MEASURES[gate.measure ?? ""] ?? "Sum of layer times"}
          class={classes(!diff.within_noise && (Number(diff.speedup) > 1 ? "faster" : "slower"))}
        >
          <Verdict diff={diff} />
        </Headline>
        <p>
          From <code>{runs[0].label}</code> to <code>{runs[1].label}</code>. The bars below are layer times,
          and add up to the change in their sum, <Figure of={diff} field="delta_ms" as={format.signedMs} />.
          {diff.outside_ms != null && (
            <b>
              {" "}
              The other <Figure of={diff} field="outside_ms" as={format.signedMs} /> lies outside the layers'
              times.
            </b>
          )}
        </p>
        <div class="stats">
          <Stat label="Before">
            <Ms of={gate} field="before_ms" basis="measured" />
          </Stat>
          <Stat label="After">
            <Ms of={gate} field="after_ms" basis="measured" />
          </Stat>
          <Stat label="Layers">
            <Count of={runs[0]} field="layer_count" /> → <Count of={runs[1]} field="layer_count" />
          </Stat>
        </div>
      </section>
      <Remarks title="Before you compare" lines={diff.warnings} />
      <Remarks
        title="What to leave unquantised"
        lines={diff.quantization_advice ? [diff.quantization_advice] : []}
      />
      {diff.stages.length > 0 && <Pairs title="By stage" rows={diff.stages} />}
      <Card title="By cause">
        <Waterfall page={page} diff={diff} steps={diff.cause_steps} label={causeLabel} />
      </Card>
      <Card title="By matched layers" note="Layers that do the same part of the model in both runs">
        <Waterfall page={page} diff={diff} steps={diff.group_steps} label={groupLabel} />
      </Card>
      <div class="cards">
        {diff.modules.length > 0 && <Pairs title="By module" rows={diff.modules} />}
        <Pairs title="By type" rows={diff.types} />
        <Pairs title="By precision" rows={diff.precisions} />
      </div>
    </div>
  );
}
