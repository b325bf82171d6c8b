// What every view is given, and the rules by which one part of the state follows another.
import type {Step} from "../data/profile";
import type {Report} from "../data/report";
import {rowAt} from "../data/rows";
import {memo} from "../ui/memo";
import {findGroup} from "./groups";
import type {SelectedGroup} from "./groups";
import type {State} from "./state";

export interface Selection {
  group: SelectedGroup | null;
  /** The selected layer, or those of the selected group. */
  chosen: ReadonlySet<number>;
  /** Those layers, and of a compiled region the steps that are meant. */
  chosenRows: ReadonlySet<Step>;
}

export interface Page extends Selection {
  report: Report;
  state: State;
  /** The slowest row's time, which tops the heat scale. */
  hottestMs: number;
  /** Changes with the theme, for whatever is not drawn through CSS. */
  theme: string;
  /** A choice, which Back undoes. */
  select(change: Partial<State>): void;
  /** One of many small changes, as in typing or a pan. */
  adjust(change: Partial<State>): void;
}

export const NOTHING_SELECTED = {layer: null, step: null, group: null, event: null, node: null} as const;
export const NO_FILTER = {filter: "", type: null, precision: null, kind: null, engine: null} as const;

/** A view with no position of its own opens on the selection, so these bring that into sight. */
export const ON_SELECTION = {time: null, camera: null} as const;

export function changed(state: State, change: Partial<State>): State {
  const picks = ["layer", "group", "event", "node", "inference"].some((key) => key in change);
  // An inference that is chosen elsewhere may be another engine's, which the Latency view must then show.
  const leavesSeries = change.inference != null && state.view !== "latency";
  // The Accuracy view has a graph of its own, to which the other's camera means nothing.
  const swapsGraph = change.view != null && (change.view === "accuracy") !== (state.view === "accuracy");
  return {
    ...state,
    ...(swapsGraph && {camera: null}),
    ...(leavesSeries && {series: null}),
    ...(picks && {...NOTHING_SELECTED, ...ON_SELECTION}),
    ...change,
  };
}

/** Drops from a link's selection whatever this report does not have. */
export function fitted(report: Report, state: State): State {
  const layer = report.profile.layers[state.layer ?? -1];
  const events = report.timeline?.lanes.reduce((count, lane) => count + lane.names.length, 0) ?? 0;
  return {
    ...state,
    layer: layer?.id ?? null,
    step: layer?.steps[state.step ?? -1] ? state.step : null,
    group: !layer && findGroup(report, state.group) ? state.group : null,
    event: state.event != null && state.event < events ? state.event : null,
    node: report.profile.model?.nodes[state.node ?? -1] ? state.node : null,
    module: report.modules[state.module ?? -1] ? state.module : null,
  };
}

export const selectionOf = memo(
  (report: Report, layer: number | null, step: number | null, key: string | null): Selection => {
    const group = findGroup(report, key);
    const chosen = new Set(layer == null ? group?.layers : [layer]);
    const steps = layer != null && step != null ? [[layer, step]] : (group?.steps ?? []);
    const chosenRows = new Set(steps.map(([id, place]) => rowAt(report, id, place)));
    const divided = new Set(steps.map(([id]) => id));
    for (const id of chosen) {
      const whole = report.profile.layers[id];
      for (const row of divided.has(id) ? [whole] : [whole, ...whole.steps]) chosenRows.add(row);
    }
    return {group, chosen, chosenRows};
  },
);
