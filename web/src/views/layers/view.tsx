import {useMemo} from "preact/hooks";
import {GROUPINGS} from "../../data/report";
import type {Report} from "../../data/report";
import * as format from "../../format";
import type {Page} from "../../state/page";
import type {State} from "../../state/state";
import {Count, Ms, Share, Time} from "../../ui/figures";
import {memo} from "../../ui/memo";
import {Menu} from "../../ui/parts";
import {SearchBox} from "../../ui/search-box";
import {Sized} from "../../ui/sized";
import {tableRows} from "./rows";
import {LayerTable} from "./table";

const filterValues = memo(({groupings, profile: {layers}}: Report) => {
  const kinds = layers.flatMap((layer) =>
    layer.device === "gpu" ? [layer.role] : [layer.role, layer.device],
  );
  return {
    type: groupings.type.map(({name}) => name).sort(),
    precision: groupings.precision.map(({name}) => name).sort(),
    kind: [...new Set(kinds)].sort(),
  };
});

function Filter({page, by}: {page: Page; by: "type" | "precision" | "kind"}) {
  const chosen = page.state[by];
  const values = new Set([...filterValues(page.report)[by], ...(chosen == null ? [] : [chosen])]);
  if (values.size < 2 && chosen == null) return null;
  return (
    <Menu<string | null>
      label={`Filter by ${by}`}
      options={[[null, `Any ${by}`], ...[...values].map((value): [string, string] => [value, value])]}
      value={chosen}
      onChange={(value) => page.select({[by]: value})}
    />
  );
}

export function LayersView({page}: {page: Page}) {
  const {report, state} = page;
  const {profile} = report;
  const {filter, type, precision, kind, engine, by, sort, reversed, open} = state;
  const query = {filter, type, precision, kind, engine, by, sort, reversed, open};
  const {rows, matches, group} = useMemo(() => tableRows(report, query), Object.values(query));
  return (
    <div class="sheet fills">
      <div class="toolbar">
        <SearchBox
          label="Search layers"
          hint="Search names, modules, kernels"
          value={filter}
          onInput={(text) => page.adjust({filter: text})}
        />
        {(profile.engines.length > 1 || engine != null) && (
          <Menu<number | null>
            label="Filter by engine"
            options={[[null, "Any engine"], ...report.engine_titles.entries()]}
            value={engine}
            onChange={(id) => page.select({engine: id})}
          />
        )}
        <Filter page={page} by="type" />
        <Filter page={page} by="precision" />
        <Filter page={page} by="kind" />
        <Menu<State["by"]>
          label="Group"
          options={[
            [null, "Ungrouped"],
            ...GROUPINGS.map((one): [State["by"], string] => [one, `By ${one}`]),
          ]}
          value={by}
          onChange={(one) => page.select({by: one, open: null})}
        />
        <span class="status" role="status">
          {matches < profile.layers.length && `${format.count(matches)} of `}
          <Count of={profile} field="layers" noun="layer" />
          {group?.mean_ms != null ? (
            <b>
              {" · "}
              <span class="name">{format.shortened(group.name, 40)}</span>: <Time of={group} /> ·{" "}
              <Share of={group} />
            </b>
          ) : (
            matches === profile.layers.length &&
            profile.total_ms != null && [
              " · ",
              <Ms of={profile} field="total_ms" basis={report.total_basis} />,
            ]
          )}
        </span>
      </div>
      <Sized class="card grows" draw={(size) => <LayerTable page={page} rows={rows} {...size} />} />
    </div>
  );
}
