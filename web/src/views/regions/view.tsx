import {useMemo} from "preact/hooks";
import type {Regions} from "../../data/report";
import {finestRows} from "../../data/rows";
import type {Page} from "../../state/page";
import {Count, Share, Time} from "../../ui/figures";
import {Card, classes, HeatKey, Segments} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {useReveal} from "../../ui/reveal";
import {Strip} from "../strip";
import {Evidence, isUnsure} from "./evidence";
import {ModuleTree} from "./tree";

const ONLY_A_TOTAL =
  "These files give only each region's total, so what is inside is an estimate at best. `layerscope run` and `layerscope record` time each of its kernels.";

function EvidenceList({page, regions}: {page: Page; regions: Regions}) {
  return (
    <div class="evidence-list">
      {regions.evidence.map((sum, index) => (
        <button
          class={classes(page.state.group === `evidence:${index}` && "chosen")}
          onClick={() => page.select({group: `evidence:${index}`})}
        >
          <span>
            <Evidence placedBy={sum.placed_by} isExplained />
          </span>
          <span class="number muted">
            <Count of={sum} field="count" noun="kernel" />
          </span>
          <span class="number">
            <Time of={sum} />
          </span>
          <span class="number muted">
            <Share of={sum} />
          </span>
        </button>
      ))}
    </div>
  );
}

export function RegionsView({page}: {page: Page}) {
  const {report, state} = page;
  const regions = report.regions as Regions;
  const rows = useMemo(() => {
    const compiled = new Set(regions.layers);
    return finestRows(report).filter(({layer}) => compiled.has(layer));
  }, [report]);
  const hasKernels = rows.some(({row, step}) => step != null || !row.name.startsWith("{"));
  const hasRepeats = regions.folded.some(({repeats}) => repeats > 1);
  const kind = state.each ? "unfolded" : "folded";
  useReveal(page, ".branch.chosen");
  const folding = hasRepeats && (
    <Segments<boolean>
      label="Repeated blocks"
      options={[
        [false, "Fold repeated blocks"],
        [true, "Each block"],
      ]}
      value={state.each}
      onChange={(each) => page.select({each, expanded: null})}
    />
  );
  return (
    <div class="sheet">
      <Card
        title="Inside the ForeignNode"
        note={hasKernels && "its kernels as they are launched, each as wide as its time"}
      >
        {hasKernels && Boolean(report.profile.total_ms) && (
          <>
            <Strip
              page={page}
              also={{expanded: null}}
              rows={rows}
              isGuess={({row}) => isUnsure(row.placed_by)}
            />
            <div class="legend">
              <span class="lead">
                Each kernel's time is measured. Hatched: which nodes it belongs to is inferred or guessed.
              </span>
              <HeatKey mostMs={page.hottestMs} />
            </div>
          </>
        )}
        {hasKernels ? (
          <EvidenceList page={page} regions={regions} />
        ) : (
          <p class="notice">
            <Prose text={ONLY_A_TOTAL} />
          </p>
        )}
      </Card>
      <Card title="By module, then kernel" note={folding}>
        <p class="legend">
          Solid bars are measured. Dotted times and outlined bars are derived; ≈ and hatching mark estimates.
          A module's time includes what it runs outside the ForeignNode.
        </p>
        <ModuleTree page={page} modules={regions[kind]} kind={kind} />
      </Card>
    </div>
  );
}
