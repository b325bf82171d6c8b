import type {ComponentChildren} from "preact";
import type {Timed} from "../data/profile";
import {rowAt} from "../data/rows";
import * as format from "../format";
import {NO_FILTER, NOTHING_SELECTED, ON_SELECTION} from "../state/page";
import type {Page} from "../state/page";
import type {ViewName} from "../state/state";
import {Share, Time} from "../ui/figures";
import {IconButton} from "../ui/icons";
import {Link} from "../ui/parts";
import {showsInRoofline} from "../views/roofline/view";
import {eventsOf, inferenceById} from "../views/timeline/events";
import {VIEWS} from "../views/views";
import {EventDetail, InferenceDetail} from "./event";
import {GroupDetail} from "./group";
import {LayerDetail} from "./layer";
import {NodeDetail} from "./node";

const VIEWS_OF_LAYERS = ["layers", "graph", "roofline", "timeline", "regions"] as const;

interface Subject {
  kind: string;
  name?: string;
  /** TensorRT's own, where `name` is in the user's terms. */
  ownName?: string;
  time?: Timed | Omit<Timed, "share"> | null;
  body: ComponentChildren;
  hasNeighbours?: boolean;
}

function subjectOf(page: Page): Subject | null {
  const {report, state, group} = page;
  const {layer, step} = state;
  const timeline = state.view === "timeline" && report.timeline;
  if (timeline && state.event != null) {
    const event = eventsOf(timeline).at(state.event);
    return {kind: event.kind, name: event.name, body: <EventDetail page={page} event={event} />};
  }
  const node = report.profile.model?.nodes[state.node ?? -1];
  if (node)
    return {kind: "ONNX node", name: node.name, time: node, body: <NodeDetail page={page} node={node} />};
  if (layer != null) {
    const row = rowAt(report, layer, step);
    const kind = step == null ? `Layer #${layer}` : `Step ${step} of layer #${layer}`;
    const body = <LayerDetail page={page} layer={layer} step={step} />;
    const ownName = row.title === row.name ? undefined : row.name;
    return {kind, name: row.title, ownName, time: row, body, hasNeighbours: true};
  }
  if (group) {
    const name = group.kind === "Finding" ? undefined : group.name;
    return {
      kind: format.capitalised(group.kind),
      name,
      time: group.time,
      body: <GroupDetail page={page} group={group} />,
    };
  }
  const inference = timeline && inferenceById(timeline, state.inference);
  if (!inference) return null;
  return {kind: `Inference ${inference.id}`, body: <InferenceDetail page={page} inference={inference} />};
}

function ShowIn({page}: {page: Page}) {
  const {report, state, chosen} = page;
  const hasIt = (view: ViewName) =>
    view === "roofline"
      ? showsInRoofline(page)
      : view !== "regions" || report.regions?.layers.some((id) => chosen.has(id));
  const others = VIEWS_OF_LAYERS.filter(
    (view) => view !== state.view && !VIEWS[view].missing(report) && hasIt(view),
  );
  // Whatever might hide the selection there is undone.
  const clearing = {
    layers: {...NO_FILTER, by: null},
    graph: {onnx: state.node != null, search: ""},
    regions: {expanded: null},
  };
  const show = (view: ViewName) =>
    page.select({view, ...ON_SELECTION, ...clearing[view as keyof typeof clearing]});
  return (
    <p class="pane-links">
      Show in
      {others.map((view) => (
        <Link onClick={() => show(view)}>{VIEWS[view].title}</Link>
      ))}
    </p>
  );
}

export function DetailPane({page, onStep}: {page: Page; onStep: (direction: number) => void}) {
  const subject = subjectOf(page);
  if (!subject) return null;
  const {kind, name, ownName, time} = subject;
  const close = () => {
    const {time: shown, camera} = page.state;
    page.select({...NOTHING_SELECTED, inference: null, time: shown, camera});
  };
  return (
    <aside class="pane" aria-label="Selection">
      <div class="pane-head">
        <span>{kind}</span>
        {subject.hasNeighbours && [
          <IconButton name="previous" label="Previous layer" onClick={() => onStep(-1)} />,
          <IconButton name="next" label="Next layer" onClick={() => onStep(1)} />,
        ]}
        <IconButton name="close" label="Clear the selection" onClick={close} />
      </div>
      {name && <h2 class="code">{name}</h2>}
      {ownName && <p class="code muted own-name">{ownName}</p>}
      <div class="pane-lead">
        {time?.mean_ms != null && (
          <p class="pane-time">
            <Time of={time} />{" "}
            {"share" in time && (
              <>
                <Share of={time} /> ·{" "}
              </>
            )}
            {time.basis}
          </p>
        )}
        {page.chosen.size > 0 && <ShowIn page={page} />}
      </div>
      {subject.body}
    </aside>
  );
}
