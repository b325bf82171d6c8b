import type {DiffGroup} from "../data/diff";
import type {Timed} from "../data/profile";
import * as format from "../format";
import type {Page, SelectedGroup} from "../selection";
import {IconButton} from "../ui/icons";
import {Facts, Time} from "../ui/parts";
import {layerRank, Ranking} from "../ui/ranking";
import {FindingCard} from "../views/findings";
import {VIEWS} from "../views/views";
import {LayerDetail} from "./layer";
import {Entries, Section} from "./section";

const VIEWS_OF_LAYERS = ["layers", "graph", "roofline", "timeline"] as const;

function ChangeDetail({change}: {change: DiffGroup}) {
  return (
    <div>
      <Facts
        rows={[
          ["Change", <b>{format.signedMs(change.delta_ms)} ms</b>],
          ["Cause", change.cause],
          ["Differences", change.detail],
          ["Matched by", change.matched_by],
        ]}
      />
      <Entries
        title={`Before: ${format.ms(change.before_ms)} ms`}
        entries={change.before.map((name) => ({name}))}
      />
    </div>
  );
}

function GroupDetail({page, group}: {page: Page; group: SelectedGroup}) {
  const {profile, diff} = page.report;
  const [kind, index] = String(page.selection.group).split(":");
  const change = kind === "diff" ? diff?.groups[Number(index)] : undefined;
  const slowestFirst = [...group.layers].sort(
    (a, b) => (profile.layers[b].mean_ms ?? 0) - (profile.layers[a].mean_ms ?? 0),
  );
  return (
    <div>
      {kind === "finding" && <FindingCard page={page} index={Number(index)} />}
      {change && <ChangeDetail change={change} />}
      {group.layers.length > 0 && (
        <Section
          title={
            change ? `After: ${format.ms(change.after_ms)} ms` : format.counted(group.layers.length, "layer")
          }
        >
          <Ranking items={slowestFirst} limit={30} rank={(id) => layerRank(page, id)} />
        </Section>
      )}
    </div>
  );
}

export function DetailPane({page}: {page: Page}) {
  const {report, selection, group, select} = page;
  const {layers, total_ms} = report.profile;
  const layer = selection.layer == null ? null : layers[selection.layer];
  const subject = (layer ?? group) as Timed & {name: string};
  const others = VIEWS_OF_LAYERS.filter((view) => view !== selection.view && !VIEWS[view].missing(report));
  return (
    <aside class="pane" aria-label="Selection">
      <div class="pane-head">
        <span>{layer ? `Layer #${layer.id}` : format.capitalised(group?.kind ?? "")}</span>
        {layer && [
          <IconButton
            name="previous"
            label="Previous layer"
            onClick={() => select({layer: Math.max(0, layer.id - 1)})}
          />,
          <IconButton
            name="next"
            label="Next layer"
            onClick={() => select({layer: Math.min(layers.length - 1, layer.id + 1)})}
          />,
        ]}
        <IconButton
          name="close"
          label="Clear the selection"
          onClick={() => select({layer: null, group: null})}
        />
      </div>
      {group?.kind !== "finding" && <h2>{subject.name}</h2>}
      {subject.mean_ms != null && (
        <p class="pane-time">
          <Time of={subject} /> {format.percent(subject.mean_ms, total_ms)} · {subject.basis}
        </p>
      )}
      {page.chosen.size > 0 && (
        <p class="pane-links">
          Show in
          {others.map((view) => (
            <button class="link" onClick={() => select({view})}>
              {VIEWS[view].title}
            </button>
          ))}
        </p>
      )}
      {layer ? <LayerDetail page={page} layer={layer} /> : group && <GroupDetail page={page} group={group} />}
    </aside>
  );
}
