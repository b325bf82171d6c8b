import type {Report} from "./data/report";
import {isLeftovers, moduleOf} from "./data/rows";
import {memo} from "./ui/memo";

const MOST_OF_THE_TIME = 0.6;

/** For each module, the one around it among those that best divide an inference. */
const outermost = memo(({modules}: Report): number[] => {
  const found: number[] = [];
  modules.forEach(({parent}, id) => {
    const standsAlone = parent == null || (modules[parent].share ?? 0) > MOST_OF_THE_TIME;
    found.push(standsAlone || isLeftovers(modules[parent]) ? id : found[parent]);
  });
  return found;
});

/** The large module that a row is in. */
export function outlineModule(report: Report, layer: number, step: number | null): number | null {
  const module = moduleOf(report, layer, step);
  return module == null ? null : outermost(report)[module];
}
