import {Component} from "preact";
import type {Layer} from "../../data/profile";
import type {GroupingName} from "../../data/report";
import * as format from "../../format";
import type {Page} from "../../selection";
import {memo} from "../../ui/memo";
import {Menu} from "../../ui/parts";
import {Sized} from "../../ui/sized";
import {tableRows} from "./rows";
import type {Query} from "./rows";
import {LayerTable} from "./table";

const GROUPINGS: GroupingName[] = ["module", "source", "type", "precision", "tactic", "kernel"];

// Outlives the view, so that the table is as it was left.
let query: Query = {
  text: "",
  type: null,
  precision: null,
  kind: null,
  by: null,
  sort: "time",
  descending: true,
  open: new Set(),
};

const currentRows = memo(tableRows);

const filterValues = memo((layers: Layer[]) => {
  const distinct = (values: (string | null)[]) => [...new Set(values)].filter(Boolean).sort() as string[];
  return {
    type: distinct(layers.map((layer) => layer.type)),
    precision: distinct(layers.map((layer) => layer.precision)),
    kind: distinct(layers.flatMap((layer) => [layer.role, layer.device === "gpu" ? null : layer.device])),
  };
});

export class LayersView extends Component<{page: Page}> {
  private change = (part: Partial<Query>) => {
    query = {...query, ...part};
    this.setState({});
  };

  private filter(key: "type" | "precision" | "kind") {
    const values = filterValues(this.props.page.report.profile.layers)[key];
    return (
      values.length > 1 && (
        <Menu<string | null>
          label={`Filter by ${key}`}
          options={[[null, `Any ${key}`], ...values.map((value): [string, string] => [value, value])]}
          value={query[key]}
          onChange={(value) => this.change({[key]: value})}
        />
      )
    );
  }

  render({page}: {page: Page}) {
    const {rows, matches} = currentRows(page.report, query);
    const all = page.report.profile.layers.length;
    return (
      <div class="sheet fills">
        <div class="toolbar">
          <input
            type="search"
            aria-label="Search layers"
            placeholder="Search names, nodes, tactics, kernels"
            value={query.text}
            onInput={(event) => this.change({text: (event.target as HTMLInputElement).value})}
          />
          {this.filter("type")}
          {this.filter("precision")}
          {this.filter("kind")}
          <Menu<GroupingName | null>
            label="Group"
            options={[
              [null, "No grouping"],
              ...GROUPINGS.map((by): [GroupingName, string] => [by, `By ${by}`]),
            ]}
            value={query.by}
            onChange={(by) => this.change({by, open: new Set()})}
          />
          <span class="status" role="status">
            {matches < all && `${format.count(matches)} of `}
            {format.counted(all, "layer")}
          </span>
        </div>
        <Sized
          class="card grows"
          draw={(size) => <LayerTable page={page} rows={rows} query={query} {...size} change={this.change} />}
        />
      </div>
    );
  }
}
