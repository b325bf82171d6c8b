// The trials as a tree: each was built on its parent, and timed in turns with it.
import {largest} from "../../colours";
import type {Accuracy, Trial, Tuning} from "../../data/profile";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {Figure, Ms} from "../../ui/figures";
import {Icon} from "../../ui/icons";
import {OneStop} from "../../ui/one-stop";
import {classes} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {CheckInWords, Culprits, Outputs} from "../accuracy/check";

const VERDICTS: Record<string, [text: string, tone: string] | undefined> = {
  planned: ["Planned", ""],
  kept: ["Kept", "good"],
  inaccurate: ["Inaccurate", "bad"],
  failed: ["Failed", "bad"],
  "not-applicable": ["Not applicable", ""],
};

function verdictOf({verdict, gain_ms, margin_ms}: Trial): [text: string, tone: string] {
  if (verdict !== "no-gain") return VERDICTS[verdict] ?? [verdict, ""];
  if (Math.abs(gain_ms ?? 0) <= (margin_ms ?? 0)) return ["No gain", ""];
  return [Number(gain_ms) < 0 ? "Slower" : "Gain too small", ""];
}

interface Branch {
  trial: Trial;
  /** For each level down to its own: whether a later sibling follows there. */
  goesOn: boolean[];
}

function depthFirst(trials: Trial[], parent: number | null, above: boolean[]): Branch[] {
  const children = trials.filter((trial) => trial.parent === parent && trial.id > (parent ?? -1));
  return children.flatMap((trial, place) => {
    const goesOn = parent == null ? [] : [...above, place < children.length - 1];
    return [{trial, goesOn}, ...depthFirst(trials, trial.id, goesOn)];
  });
}

export function WorstError({accuracy}: {accuracy: Accuracy | null}) {
  if (!accuracy?.outputs.length) return null;
  if (accuracy.outputs.some((output) => output.nonfinite > 0)) return <>NaN, Inf</>;
  if (accuracy.metric)
    return <Figure of={accuracy.metric} field="drop" as={(percent) => percent.toFixed(2)} />;
  const size = (output: Accuracy["outputs"][number]) => output.error ?? Infinity;
  const worst = accuracy.outputs.reduce((most, output) => (size(output) > size(most) ? output : most));
  return <Figure of={worst} field="error" as={format.figure} />;
}

function Prediction({trial}: {trial: Trial}) {
  const range = trial.predicted_range_ms;
  if (!range)
    return trial.predicted_ms == null ? null : <Ms of={trial} field="predicted_ms" basis="estimated" />;
  return (
    <>
      <Ms of={range} field={0} basis="estimated" /> to <Ms of={range} field={1} basis="estimated" />
    </>
  );
}

function LatencyBar({trial, mostMs}: {trial: Trial; mostMs: number}) {
  const place = (ms: number) => `${Math.max(0, (100 * ms) / mostMs)}%`;
  const [low, high] = trial.interval_ms ?? [];
  if (trial.gpu_ms == null) return null;
  return (
    <span class="bar with-interval">
      <i
        style={{
          width: place(trial.gpu_ms),
          backgroundColor: `var(--${trial.verdict === "kept" ? "bar" : "neutral"})`,
        }}
      />
      {low != null && high != null && <u style={{left: place(low), width: place(high - Math.max(0, low))}} />}
    </span>
  );
}

function TrialDetail({page, trial}: {page: Page; trial: Trial}) {
  const {accuracy, interval_ms} = trial;
  return (
    <div class="trial-detail">
      <p>
        <Prose text={[trial.description, trial.note].filter(Boolean).join(". ") + "."} />
        {trial.changes_feeding && <b> This changes how your program must feed the engine or read it.</b>}
      </p>
      {trial.warnings.map((warning) => (
        <p>
          <Prose text={warning} />
        </p>
      ))}
      {interval_ms && (
        <p>
          Beside its parent, its latency is between <Ms of={interval_ms} field={0} basis="derived" /> and{" "}
          <Ms of={interval_ms} field={1} basis="derived" />, with <span class="scale">99%</span> confidence.
        </p>
      )}
      {accuracy && (
        <p>
          <CheckInWords accuracy={accuracy} />
        </p>
      )}
      {accuracy && <Outputs outputs={accuracy.outputs} />}
      {accuracy?.fix && <Culprits page={page} fix={accuracy.fix} />}
    </div>
  );
}

export function TrialTree({page, tuning}: {page: Page; tuning: Tuning}) {
  const mostMs = largest(tuning.trials, (trial) => trial.interval_ms?.[1] ?? trial.gpu_ms);
  const errorTitle = tuning.trials[0].accuracy?.metric ? "Drop, %" : "Error";
  return (
    <OneStop class="trials">
      <div class="trial heading" aria-hidden="true">
        <span>Change</span>
        <span />
        <span class="number">GPU latency</span>
        <span class="number">Gain on its parent</span>
        <span class="number">Predicted</span>
        <span class="number">{errorTitle}</span>
        <span>Verdict</span>
      </div>
      {depthFirst(tuning.trials, null, []).map(({trial, goesOn}) => {
        const isOpen = page.state.trial === trial.id;
        const [verdict, tone] = verdictOf(trial);
        return (
          <>
            <button
              class={classes("trial", isOpen && "chosen")}
              data-depth={goesOn.length}
              aria-expanded={isOpen}
              onClick={() => page.select({trial: isOpen ? null : trial.id})}
            >
              <span class="change">
                {goesOn.map((more, level) => (
                  <i class={classes("twig", more && "goes-on", level === goesOn.length - 1 && "own")} />
                ))}
                <b class="name">{trial.change}</b>
                {trial.id === tuning.best && (
                  <span class="tag best">
                    <Icon name="check" /> Best
                  </span>
                )}
                {trial.changes_feeding && <span class="tag">changes I/O</span>}
              </span>
              <span class="latency">
                <LatencyBar trial={trial} mostMs={mostMs} />
              </span>
              <span class="number" data-label="GPU latency">
                {trial.gpu_ms != null && <Ms of={trial} field="gpu_ms" basis="measured" />}
              </span>
              <span class="number" data-label="Gain">
                {trial.gain_ms != null && <Ms of={trial} field="gain_ms" basis="measured" />}
                {trial.gain_ms != null && trial.margin_ms != null && (
                  <span class="muted">
                    {" "}
                    ± <Figure of={trial} field="margin_ms" as={format.ms} />
                  </span>
                )}
              </span>
              <span class="number muted" data-label="Predicted">
                <Prediction trial={trial} />
              </span>
              <span class="number" data-label={errorTitle}>
                <WorstError accuracy={trial.accuracy} />
              </span>
              <span class="outcome">
                <span class={`verdict ${tone}`}>{verdict}</span>
              </span>
            </button>
            {isOpen && <TrialDetail page={page} trial={trial} />}
          </>
        );
      })}
    </OneStop>
  );
}
