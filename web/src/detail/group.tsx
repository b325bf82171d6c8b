import type {DiffGroup} from "../data/diff";
import type {Timed} from "../data/profile";
import {partsOf, rowAt} from "../data/rows";
import * as format from "../format";
import type {SelectedGroup} from "../state/groups";
import type {Page} from "../state/page";
import {Figure, Ms} from "../ui/figures";
import {Facts} from "../ui/parts";
import {Prose} from "../ui/prose";
import {Ranking, rowRank} from "../ui/ranking";
import {FindingCard} from "../views/findings";
import {Entries, Section} from "./section";

interface Member {
  layer: number;
  step: number | null;
  part?: Timed;
}

function membersOf({report}: Page, {layers, steps, partial}: SelectedGroup): Member[] {
  const partOf = partsOf(partial);
  const divided = new Set(steps.map(([layer]) => layer));
  const members: Member[] = [
    ...layers
      .filter((layer) => !divided.has(layer))
      .map((layer) => ({layer, step: null, part: partOf(layer, null)})),
    ...steps.map(([layer, step]) => ({layer, step, part: partOf(layer, step)})),
  ];
  const timeOf = ({layer, step, part}: Member) => (part ?? rowAt(report, layer, step)).mean_ms ?? 0;
  return members.sort((a, b) => timeOf(b) - timeOf(a));
}

function ChangeDetail({change}: {change: DiffGroup}) {
  return (
    <>
      <Facts
        rows={[
          [
            "Change",
            <b>
              <Figure of={change} field="delta_ms" as={format.signedMs} />
            </b>,
          ],
          ["Before", <Ms of={change} field="before_ms" basis="measured" />],
          ["After", <Ms of={change} field="after_ms" basis="measured" />],
          ["Cause", change.cause],
          ["Differences", change.detail && <Prose text={change.detail} />],
          ["Matched by", change.matched_by],
        ]}
      />
      <Entries title="In the baseline" entries={change.before.map((name) => ({name}))} />
    </>
  );
}

export function GroupDetail({page, group}: {page: Page; group: SelectedGroup}) {
  const [kind, index] = String(page.state.group).split(":");
  const change = kind === "diff" ? page.report.diff?.groups[Number(index)] : undefined;
  const members = membersOf(page, group);
  return (
    <div class="details">
      {kind === "finding" && <FindingCard page={page} index={Number(index)} />}
      {change && <ChangeDetail change={change} />}
      {members.length > 0 && (
        <Section title={format.counted(members.length, "layer")}>
          <Ranking
            items={members}
            limit={30}
            rank={({layer, step, part}) => rowRank(page, layer, step, part)}
          />
          {group.steps.length > 0 && (
            <p class="caption">A kernel inside a ForeignNode is listed as a layer.</p>
          )}
          {members.some(({part}) => part) && (
            <p class="caption">A layer that other groups share is listed with its part here.</p>
          )}
        </Section>
      )}
    </div>
  );
}
