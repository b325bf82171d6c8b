// Modules, and under each its own kernels.
import type {JSX} from "preact";
import {largest} from "../../colours";
import type {Timed} from "../../data/profile";
import type {Members, RegionModule, RowSum} from "../../data/report";
import {rowAt} from "../../data/rows";
import * as format from "../../format";
import {briefName} from "../../names";
import type {Page} from "../../state/page";
import {toggled} from "../../state/state";
import {Count, Ms, Share, Time} from "../../ui/figures";
import {Icon} from "../../ui/icons";
import {onKeys} from "../../ui/keys";
import {OneStop} from "../../ui/one-stop";
import {Bar, classes} from "../../ui/parts";
import {Evidence, isUnsure} from "./evidence";

const COMFORTABLE_ROWS = 16;
const MOST_OF_THE_TIME = 0.5;
const NAME_ROOM = 90;

interface Branch {
  /** The last module of a chain of only children, which stands for them all. */
  id: number;
  label: string;
  children: Branch[];
}

function branchesOf(modules: RegionModule[]): Branch[] {
  const children = modules.map((): number[] => []);
  modules.forEach(({parent}, id) => parent != null && children[parent].push(id));
  const branch = (first: number): Branch => {
    let id = first;
    while (children[id].length === 1 && !modules[id].kernels.length) id = children[id][0];
    const label = modules[first].label + modules[id].name.slice(modules[first].name.length);
    return {id, label, children: children[id].map(branch)};
  };
  return modules.flatMap(({parent, is_compiled}, id) => (parent == null && is_compiled ? [branch(id)] : []));
}

/** A module's estimated part of a region whose kernels are not known. */
function isBlind(kernel: RowSum): boolean {
  return kernel.is_divided && !kernel.steps.length && kernel.name.startsWith("{");
}

/** Its kernels, unless the only one would just repeat it. */
function kernelsUnder({kernels}: RegionModule, children: Branch[]): RowSum[] {
  return !children.length && kernels.length === 1 && isBlind(kernels[0]) ? [] : kernels;
}

function holdsChosen({report, chosen, chosenRows}: Page, {layers, steps}: Members): boolean {
  if (!steps.length) return layers.some((id) => chosen.has(id));
  return steps.some(([layer, step]) => chosenRows.has(rowAt(report, layer, step)));
}

/** The slowest modules, while their rows fit on a screen. Kernels stay closed, unless most of the time is beside them. */
function usuallyExpanded(modules: RegionModule[], roots: Branch[]): Set<number> {
  const expanded = new Set<number>();
  const waiting = [...roots];
  for (let rows = roots.length; waiting.length;) {
    waiting.sort((a, b) => (modules[a.id].mean_ms ?? 0) - (modules[b.id].mean_ms ?? 0));
    const {id, children} = waiting.pop() as Branch;
    const {kernels, share} = modules[id];
    const added = children.length + kernels.length;
    const isNeeded = Number(share) > MOST_OF_THE_TIME && (children.length > 0 || roots.length === 1);
    if (!isNeeded && (kernels.length > 0 || rows + added > COMFORTABLE_ROWS)) continue;
    rows += added;
    expanded.add(id);
    waiting.push(...children);
  }
  return expanded;
}

/** The modules on the way down to a selected kernel. */
function wayToChosen(page: Page, modules: RegionModule[]): number[] {
  const isOneRow = page.state.layer != null && page.chosenRows.size <= 2;
  return isOneRow ? [...modules.keys()].filter((id) => holdsChosen(page, modules[id])) : [];
}

function focusParent(): void {
  const level = (row: Element) => Number(row.getAttribute("aria-level"));
  const own = document.activeElement as Element;
  let row = own.previousElementSibling;
  while (row && level(row) >= level(own)) row = row.previousElementSibling;
  (row as HTMLElement | null)?.focus();
}

export function ModuleTree({
  page,
  modules,
  kind,
}: {
  page: Page;
  modules: RegionModule[];
  kind: "folded" | "unfolded";
}) {
  const {state} = page;
  const roots = branchesOf(modules);
  const expanded =
    state.expanded ?? new Set([...usuallyExpanded(modules, roots), ...wayToChosen(page, modules)]);
  const mostMs = largest(roots, ({id}) => modules[id].mean_ms);
  const figures = (time: Timed, colour: string) => (
    <>
      <Bar part={(time.mean_ms ?? 0) / mostMs} basis={time.basis} colour={colour} />
      <span class="number">
        <Time of={time} />
      </span>
      <span class="number muted share">
        <Share of={time} />
      </span>
    </>
  );

  const kernelRows = (id: number, children: Branch[], depth: number) =>
    kernelsUnder(modules[id], children).map((kernel, place) => {
      const group = `${kind}:${id}:${place}`;
      const [layer, step] = kernel.steps[0] ?? [kernel.layers[0], null];
      const isOneRow = kernel.count === 1 && !kernel.is_divided;
      const isChosen =
        state.group === group ||
        (state.layer != null && page.chosenRows.size <= 2 && holdsChosen(page, kernel));
      return (
        <button
          key={group}
          role="treeitem"
          aria-level={depth + 1}
          aria-selected={isChosen}
          class={classes("branch kernel", isUnsure(kernel.placed_by) && "unsure", isChosen && "chosen")}
          style={`--depth:${depth}`}
          onClick={() => page.select({...(isOneRow ? {layer, step} : {group}), expanded})}
          onKeyDown={onKeys({ArrowLeft: focusParent})}
        >
          <span class="label">
            <code class="name" data-tip={format.shortened(kernel.name, 400)}>
              {isBlind(kernel) ? "(its own nodes)" : briefName(kernel.title, NAME_ROOM)}
            </code>
            {kernel.count > 1 && (
              <span class="muted">
                ×<Count of={kernel} field="count" />
              </span>
            )}
            {kernel.is_divided && !isBlind(kernel) && (
              <span class="tag" data-tip="Other modules have the rest of its time">
                in part
              </span>
            )}
            {!kernel.name.startsWith("{") && (kernel.placed_by || kernel.steps.length > 0) && (
              <Evidence placedBy={kernel.placed_by} />
            )}
          </span>
          {figures(kernel, "var(--kernel-soft)")}
        </button>
      );
    });

  const moduleRows = ({id, label, children}: Branch, depth: number): JSX.Element[] => {
    const module = modules[id];
    const [group, isOpen] = [`${kind}:${id}`, expanded.has(id)];
    const isLeaf = !children.length && !kernelsUnder(module, children).length;
    const toggle = () => page.adjust({expanded: toggled(expanded, id)});
    const row = (
      <button
        key={group}
        role="treeitem"
        aria-level={depth + 1}
        aria-expanded={isLeaf ? undefined : isOpen}
        aria-selected={state.group === group}
        class={classes("branch module", state.group === group && "chosen")}
        style={`--depth:${depth}`}
        onClick={(event) =>
          (event.target as Element).closest(".toggle")
            ? toggle()
            : page.select({group, expanded: new Set([...expanded, id])})
        }
        onKeyDown={onKeys({
          ArrowLeft: isOpen ? toggle : focusParent,
          ArrowRight: isOpen || isLeaf ? undefined : toggle,
        })}
      >
        <span class="label">
          <span class="toggle">{!isLeaf && <Icon name={isOpen ? "down" : "next"} />}</span>
          <b class="name" data-tip={format.shortened(module.name, 400)}>
            {label}
          </b>
          {module.repeats > 1 && (
            <span class="tag repeats">
              <Count of={module} field="repeats" /> × <Ms of={module} field="each_ms" basis={module.basis} />
            </span>
          )}
        </span>
        {figures(module, "var(--bar)")}
      </button>
    );
    return isOpen
      ? [
          row,
          ...children.flatMap((child) => moduleRows(child, depth + 1)),
          ...kernelRows(id, children, depth + 1),
        ]
      : [row];
  };

  return (
    <OneStop class="tree" role="tree" aria-label="Modules and kernels">
      {roots.flatMap((root) => moduleRows(root, 0))}
    </OneStop>
  );
}
