import type {Accuracy} from "../../data/profile";
import type {Page} from "../../state/page";
import {Count} from "../../ui/figures";
import {Card, Headline, Remarks, Stat} from "../../ui/parts";
import {FaultGraph} from "../graph/view";
import {ReproduceCard} from "../tuning/reproduce";
import {CheckInWords, Culprits, Outputs} from "./check";

export function AccuracyView({page}: {page: Page}) {
  const {layers, model, reproduce} = page.report.profile;
  const accuracy = page.report.profile.accuracy as Accuracy;
  const {passed, undecided, fix} = accuracy;
  return (
    <div class="sheet">
      <section class="card hero-top" aria-label="Verdict">
        <Headline label="Accuracy" class={passed || fix ? "good" : "bad"}>
          {passed ? "Passed" : fix ? "Repaired" : undecided ? "Cannot tell" : "Failed"}
        </Headline>
        <p>
          <CheckInWords accuracy={accuracy} />
          {!passed && fix && " The first build failed, and the engine that was saved has the fix below."}
          {!passed && !fix && !undecided && " No node is named, since no rebuild proved one to be at fault."}
        </p>
        <div class="stats">
          <Stat label="Outputs">
            <Count of={accuracy} field="outputs" />
          </Stat>
          {fix && (
            <Stat label="Nodes at fault">
              <Count of={fix} field="causes" />
            </Stat>
          )}
          <Stat label="Builds">
            <Count of={accuracy} field="builds" />
          </Stat>
        </div>
      </section>
      <div class={fix ? "cards" : "stack"}>
        <div class="stack">
          {fix && (
            <Card title="At fault">
              <Culprits page={page} fix={fix} />
            </Card>
          )}
          <Card title={fix ? "Outputs, before the fix" : "Outputs"} note="measured">
            <Outputs outputs={accuracy.outputs} />
          </Card>
          {fix && (
            <Card title="Outputs, after the fix" note="measured">
              <Outputs outputs={fix.outputs} />
            </Card>
          )}
        </div>
        {fix && (model || layers.length > 0) && (
          <div class="fault-graph">
            <FaultGraph page={page} />
          </div>
        )}
      </div>
      <Remarks title="Good to know" lines={accuracy.notes} />
      {reproduce && <ReproduceCard title="Build this engine again" reproduce={reproduce} />}
    </div>
  );
}
