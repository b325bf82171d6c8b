// Why an inference of a trace was slow.
import type {SlowInference} from "../../data/profile";
import type {Report} from "../../data/report";
import {briefName} from "../../names";
import {Ms} from "../../ui/figures";

const CAUSES: Record<string, string | undefined> = {
  layer: "in",
  gap: "idle before",
  idle: "idle, in many small gaps",
  kernels: "spread over many layers",
  copies: "in copies",
  other_work: "waiting for other work",
};

export function slowInference({profile, timings}: Report, id: number | null): SlowInference | undefined {
  const places = timings.map(({slowest}) => slowest.findIndex(({inference}) => inference === id));
  const timing = places.findIndex((place) => place >= 0);
  return profile.trace?.engines[timing]?.slowest[places[timing]];
}

export function Cause({report, slow}: {report: Report; slow: SlowInference}) {
  return (
    <span class="cause">
      <Ms of={slow} field="excess_ms" basis="derived" /> over the median
      {slow.cause && (
        <>
          : <Ms of={slow} field="cause_ms" basis="derived" /> {CAUSES[slow.cause] ?? slow.cause}{" "}
          {slow.layer != null && <code>{briefName(report.profile.layers[slow.layer].title, 60)}</code>}
        </>
      )}
    </span>
  );
}
