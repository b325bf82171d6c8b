import type {Step} from "./data/profile";
import type {Report} from "./data/report";
import {briefName} from "./names";
import {memo} from "./ui/memo";

/** Whether a text holds every word of the query, whatever the case. A pasted "…" stands for anything. */
export function matcher(query: string): (text: string) => boolean {
  const words = query
    .toLowerCase()
    .split(/[\s…]+/)
    .filter(Boolean);
  return (text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

/** A name as it is, and as the page writes it when room is short. */
export function spellings(name: string): string {
  return `${name}\n${briefName(name, 0)}`;
}

/** What a layer or a step itself goes by. */
export function rowText({name, title, type, precision, tactic, sources, kernels}: Step): string {
  return [
    spellings(name),
    title,
    type,
    precision,
    tactic,
    ...sources,
    ...kernels.map((kernel) => kernel.name),
  ].join("\n");
}

/** For each layer, everything that it goes by anywhere on the page. */
export const layerTexts = memo((report: Report): string[] => {
  const words = report.profile.layers.map((layer) => [
    `#${layer.id}`,
    layer.role,
    ...[layer, ...layer.steps].map(rowText),
  ]);
  for (const group of [...report.modules, ...(report.regions?.folded ?? []), ...report.groupings.type]) {
    if (!group.name.startsWith("(")) for (const id of group.layers) words[id].push(group.name);
  }
  return words.map((own) => own.join("\n"));
});
