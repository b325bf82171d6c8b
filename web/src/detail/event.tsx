// The details of what only the timeline can select: one event, or one inference.
import type {Inference, Timeline} from "../data/report";
import {rowAt} from "../data/rows";
import * as format from "../format";
import type {Page} from "../state/page";
import {Ms} from "../ui/figures";
import {Facts, Link} from "../ui/parts";
import {Prose} from "../ui/prose";
import {Cause, slowInference} from "../views/latency/cause";
import {eventsOf, PHASE_NAMES} from "../views/timeline/events";
import type {TraceEvent} from "../views/timeline/events";
import {LayerLink, ModuleLink} from "./layer";

export function EventDetail({page, event}: {page: Page; event: TraceEvent}) {
  const events = eventsOf(page.report.timeline as Timeline);
  const {layer, step, inference} = event;
  const row = layer == null ? null : rowAt(page.report, layer, step);
  const launch = event.launch == null ? null : events.at(event.launch);
  const launched = events.launchedBy(event.id);
  const link = (other: TraceEvent) => (
    <Link onClick={() => page.select(events.selecting(other.id))}>
      <code>{format.shortened(other.name, 100)}</code>
    </Link>
  );
  return (
    <div class="details">
      <Facts
        rows={[
          [
            "Duration",
            <span class="traced">
              <b>{format.duration(event.end - event.start)}</b>, measured
            </span>,
          ],
          ["Starts at", <span class="traced">{format.instant(event.start)}</span>],
          [event.isOnGpu ? "Stream" : "Thread", event.place],
          ["Size", event.bytes > 0 && <span class="traced">{format.bytes(event.bytes)}</span>],
          [
            "Inference",
            inference != null && <Link onClick={() => page.select({inference})}>{inference}</Link>,
          ],
        ]}
      />
      {event.isCall ? (
        <Facts
          rows={[
            ["Launched", launched.length ? link(events.at(launched[0])) : "Nothing"],
            ["And", launched.length > 1 && `${format.count(launched.length - 1)} more`],
          ]}
        />
      ) : (
        <Facts
          rows={[
            ["Layer", layer == null ? "None" : <LayerLink page={page} layer={layer} />],
            ["Module", layer != null && <ModuleLink page={page} layer={layer} step={step} />],
            [
              step == null ? "Layer's mean" : "Step's mean",
              row && <Ms of={row} field="mean_ms" basis={row.basis} />,
            ],
            [
              "Launched by",
              launch ? (
                <>
                  {link(launch)} <span class="traced muted">at {format.instant(launch.start)}</span>
                </>
              ) : (
                event.isOnGpu && "A call that this page does not have"
              ),
            ],
          ]}
        />
      )}
    </div>
  );
}

export function InferenceDetail({page: {report}, inference}: {page: Page; inference: Inference}) {
  const slow = slowInference(report, inference.id);
  return (
    <div class="details">
      <Facts
        rows={[
          [
            "Latency",
            inference.latency_ms == null ? (
              "Left out of this report's times"
            ) : (
              <b>
                <Ms of={inference} field="latency_ms" basis="measured" />
              </b>
            ),
          ],
          ["Slow", slow && <Cause report={report} slow={slow} />],
          [
            "Queued before",
            inference.queued_ms != null && <Ms of={inference} field="queued_ms" basis="derived" />,
          ],
        ]}
      />
      <Facts
        rows={[
          ["Phase", PHASE_NAMES[inference.phase] ?? inference.phase],
          [
            "Engine",
            report.engine_titles.length > 1 && (
              <Prose text={format.clipped(report.engine_titles[inference.engine] ?? "", 200)} />
            ),
          ],
        ]}
      />
    </div>
  );
}
