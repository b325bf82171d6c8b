// The groups of layers that can be selected, each by a key such as "type:2".
import type {Timed} from "../data/profile";
import type {Members, Part, Report} from "../data/report";
import {findingTitle} from "../names";

export interface SelectedGroup extends Members {
  kind: string;
  name: string;
  /** Null for a group that has no time of its own. */
  time: Timed | null;
  partial?: Part[];
}

export function range(first: number, last: number): number[] {
  return Array.from({length: Math.max(0, last - first + 1)}, (_, offset) => first + offset);
}

function timed(kind: string, group: (Members & Timed & {name: string}) | undefined): SelectedGroup | null {
  return group ? {...group, kind, time: group} : null;
}

function untimed(kind: string, name: string, layers: number[]): SelectedGroup {
  return {kind, name, layers, steps: [], time: null};
}

export function findGroup(report: Report, key: string | null): SelectedGroup | null {
  const [, kind, digits, inner] = /^([a-z]+):(\d+)(?::(\d+))?$/.exec(key ?? "") ?? [];
  const index = Number(digits);
  const {profile, regions} = report;
  switch (kind) {
    case "tree":
      return timed("Module", report.modules[index]);
    case "folded":
    case "unfolded": {
      const module = regions?.[kind][index];
      return inner ? timed("Kernel", module?.kernels[Number(inner)]) : timed("Module", module);
    }
    case "evidence": {
      const evidence = regions?.evidence[index];
      return evidence
        ? {...evidence, kind: "Placed by", name: evidence.name || "nothing", time: evidence}
        : null;
    }
    case "fold": {
      const fold = report.folds[index];
      return fold
        ? {...untimed("Stretch of layers", fold.label, range(fold.first, fold.last)), time: fold}
        : null;
    }
    case "engine": {
      const layers = profile.layers.filter((layer) => layer.engine === index).map(({id}) => id);
      return layers.length ? untimed("Engine", report.engine_titles[index], layers) : null;
    }
    case "finding": {
      const finding = profile.findings[index];
      return finding
        ? {...report.findings[index], kind: "Finding", name: findingTitle(finding.id), time: null}
        : null;
    }
    case "launched": {
      const kernel = profile.trace?.kernels[index];
      return kernel ? untimed("Layers that launch the kernel", kernel.name, kernel.layers) : null;
    }
    case "diff": {
      const change = report.diff?.groups[index];
      return change ? untimed("Change", change.name, change.runs[1].layers) : null;
    }
    default:
      return timed(kind, Object.entries(report.groupings).find(([by]) => by === kind)?.[1][index]);
  }
}
