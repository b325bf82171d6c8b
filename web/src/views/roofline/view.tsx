import type {Work} from "../../data/profile";
import type {Report} from "../../data/report";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {OfLimit} from "../../ui/figures";
import {Card, classes} from "../../ui/parts";
import type {Missing} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {Ranking, rowRank} from "../../ui/ranking";
import {useReveal} from "../../ui/reveal";
import {Sized} from "../../ui/sized";
import {drawRoof, mark} from "./chart";
import {CountersCard} from "./counters";
import {pointsOf, roofsOf, workingRows} from "./points";

const BOUNDS = ["compute", "memory", "launch"];

export function missingForRoofline(report: Report): Missing | null {
  if (workingRows(report).some(({row}) => row.counters)) return null;
  if (pointsOf(report).length === 0) {
    return {
      what: "No layer has both a time and a known amount of work",
      remedy: "A roofline needs each layer's shapes. Add the ONNX model, or detailed layer information:",
      command:
        "trtexec --onnx=model.onnx --profilingVerbosity=detailed --exportLayerInfo=layers.json --exportProfile=profile.json",
    };
  }
  if (report.profile.roofline) return null;
  return {
    what: "The GPU's limits are not known",
    remedy: "Add trtexec's log, which describes the GPU, or name it:",
    command: 'layerscope report FILE... --gpu "RTX 3090" -o report.html',
  };
}

export function showsInRoofline({report, chosenRows}: Page): boolean {
  return workingRows(report).some(({row}) => chosenRows.has(row) && (row.counters ?? row.work?.intensity));
}

function Limits({page}: {page: Page}) {
  return (
    <Card
      title="How near each layer runs to its limit"
      note="slowest first; ≈ marks an estimate"
      class="wide"
    >
      <Ranking
        items={workingRows(page.report).filter(({row}) => row.work?.of_limit != null)}
        limit={12}
        full={1}
        rank={({row, layer, step}) => {
          const work = row.work as Work;
          return {
            ...rowRank(page, layer, step),
            size: work.of_limit,
            basis: work.basis,
            colour: `var(--${work.bound && BOUNDS.includes(work.bound) ? work.bound : "neutral"})`,
            aside: (
              <>
                <OfLimit work={work} /> {work.bound}
              </>
            ),
          };
        }}
      />
    </Card>
  );
}

export function RooflineView({page}: {page: Page}) {
  const {report} = page;
  const gpu = report.profile.roofline;
  useReveal(page, ".chosen:focus", "section:has(> .roofline .chosen)", ".chosen");
  if (!gpu || !pointsOf(report).length)
    return (
      <div class="sheet">
        <CountersCard page={page} />
      </div>
    );
  const roofs = roofsOf(report);
  const unplotted = workingRows(report).length - pointsOf(report).length;
  return (
    <div class="sheet">
      <Card title="Roofline" note={<Prose text={gpu.gpu} />}>
        <div class="legend">
          <span class="lead">The nearer its roof, the less a layer has to gain. Size is time.</span>
          {(gpu.basis === "measured" ? BOUNDS : []).map((bound) => (
            <span class="swatch">
              <svg width="14" height="14" viewBox="-7 -7 14 14">
                <path class={`point ${bound}`} d={mark(bound, 5)} />
              </svg>
              {format.capitalised(bound)}-bound
            </span>
          ))}
        </div>
        <div class={classes("roofs", roofs.length % 2 === 1 && "odd", gpu.basis)}>
          {roofs.map((roof) => (
            <section aria-label={roof.name}>
              <h3>
                {roof.name} <span class="muted">{format.counted(roof.points.length, "layer")}</span>
              </h3>
              <Sized class="roofline" draw={(size) => drawRoof(page, roof, size)} />
            </section>
          ))}
        </div>
        <p class="caption">
          {gpu.basis === "measured"
            ? "Operations are derived from shapes. Bounds, and the bytes to and from DRAM, are measured by hardware counters; a hollow mark has no counters, and its bytes are estimated."
            : "Operations and bytes are derived from shapes, so each limit is an estimate. What holds a layer back needs hardware counters: layerscope run --counters."}{" "}
          Peaks: <Prose text={gpu.source} />.
          {unplotted > 0 &&
            ` Not drawn: ${format.counted(unplotted, "layer")} with no arithmetic or unknown work.`}
        </p>
      </Card>
      <CountersCard page={page} />
      <Limits page={page} />
    </div>
  );
}
