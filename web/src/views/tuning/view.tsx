import type {Trial, Tuning} from "../../data/profile";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {Count, Figure, Ms} from "../../ui/figures";
import {Card, Headline, Stat} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {BatchesCard} from "./batches";
import {FrontCard} from "./front";
import {PrecisionsCard} from "./precisions";
import {ReproduceCard} from "./reproduce";
import {TrialTree} from "./trials";

/** The changes from the baseline to a trial. */
function changesUpTo({trials}: Tuning, last: Trial): string[] {
  const changes = [];
  for (let trial = last; trial.parent != null && trial.parent < trial.id; trial = trials[trial.parent])
    changes.unshift(trial.change);
  return [...new Set(changes)];
}

function Outcome({tuning}: {tuning: Tuning}) {
  const {trials} = tuning;
  const [baseline, best] = [trials[tuning.baseline], trials[tuning.best ?? -1] as Trial | undefined];
  const isPlan = baseline.verdict === "planned";
  const changes = best ? changesUpTo(tuning, best) : [];
  const rival = baseline.verdict === "inaccurate" ? "inaccurate baseline" : "baseline";
  const story = best
    ? changes.length
      ? `The best engine has ${changes.map((change) => `\`${change}\``).join(", then ")}.`
      : `No change was faster than the baseline${tuning.checked ? " and still right" : ""}.`
    : isPlan
      ? "These trials are only planned."
      : "No engine passed the check of its outputs.";
  return (
    <section class="card hero-top" aria-label="Outcome">
      <Headline
        label={changes.length ? `Best against the ${rival} · measured in turns` : "Tuning"}
        class={(tuning.speedup ?? 0) > 1 ? "faster" : best || isPlan ? "" : "bad"}
      >
        {changes.length && tuning.speedup != null ? (
          <>
            <Figure of={tuning} field="speedup" as={format.times} /> faster
          </>
        ) : changes.length ? (
          "Faster"
        ) : best ? (
          "No gain"
        ) : isPlan ? (
          "Planned"
        ) : (
          "Failed"
        )}
      </Headline>
      <p>
        <Prose text={story} />
        {best && !tuning.checked && (
          <b>
            <Prose text=" Its outputs were not checked, and no lower precision was tried: give `--inputs`." />
          </b>
        )}
        {!isPlan &&
          trials.some(({verdict}) => verdict === "planned") &&
          " Trials are left: the same command goes on with them."}
      </p>
      <div class="stats">
        {tuning.baseline_ms != null ? (
          <Stat label="Baseline, beside the best">
            <Ms of={tuning} field="baseline_ms" basis="derived" />
          </Stat>
        ) : (
          baseline.gpu_ms != null && (
            <Stat label="Baseline">
              <Ms of={baseline} field="gpu_ms" basis="measured" />
            </Stat>
          )
        )}
        {best && best !== baseline && (
          <Stat label="Best">
            <Ms of={best} field="gpu_ms" basis="measured" />
          </Stat>
        )}
        <Stat label="Trials">
          <Count of={tuning} field="trials" />
        </Stat>
      </div>
    </section>
  );
}

export function TuningView({page}: {page: Page}) {
  const {reproduce} = page.report.profile;
  const tuning = page.report.profile.tuning as Tuning;
  const quantized = [page.state.trial, tuning.best]
    .map((id) => tuning.trials[id ?? -1] as Trial | undefined)
    .find((trial) => trial?.quantization);
  return (
    <div class="sheet">
      <Outcome tuning={tuning} />
      {tuning.front.length > 0 && <FrontCard page={page} tuning={tuning} />}
      {quantized?.quantization && <PrecisionsCard trial={quantized} quantization={quantized.quantization} />}
      <Card
        title="Trials"
        note="Each is built on its parent, and measured in turns with it. Predictions are estimates."
      >
        <TrialTree page={page} tuning={tuning} />
      </Card>
      <div class="cards">
        {tuning.batches.length > 0 && <BatchesCard batches={tuning.batches} />}
        {reproduce && <ReproduceCard title="Build the best engine again" reproduce={reproduce} />}
      </div>
    </div>
  );
}
