import type {Layer} from "../data/profile";
import type {Report} from "../data/report";
import {finestRows} from "../data/rows";
import * as format from "../format";
import {NO_FILTER} from "../state/page";
import type {Page} from "../state/page";
import {Count, Figure, Ms, Share, Time} from "../ui/figures";
import {Card, Facts, Headline, HeatKey, Link, NoTimes, Remarks, Stat, Swatch} from "../ui/parts";
import {Prose} from "../ui/prose";
import {GroupRanking, Ranking, rowRank} from "../ui/ranking";
import {BreakdownCard} from "./breakdown";
import {Verdict} from "./diff";
import {FindingCard} from "./findings";
import {FrameCard} from "./frame";
import {Strip} from "./strip";
import {SweepCard} from "./sweep";

/** About as many as are as tall as the slowest layers beside them. */
const FEW_FINDINGS = 2;
const LARGE_REGION = 0.25;

/** After a repair, the engine in the folder is the repaired one. */
function TrialLinks({page}: {page: Page}) {
  const {accuracy, tuning} = page.report.profile;
  return (
    <>
      {tuning?.speedup != null && (
        <Link onClick={() => page.select({view: "tuning"})}>
          Tuning made it <Figure of={tuning} field="speedup" as={format.times} /> as fast.
        </Link>
      )}{" "}
      {accuracy?.passed === false && (
        <Link onClick={() => page.select({view: "accuracy"})}>
          {accuracy.fix ? (
            <>
              This is the repaired engine: with <Count of={accuracy.fix} field="keep_fp32" noun="node" /> in
              FP32, it passes the check.
            </>
          ) : (
            "Its outputs did not pass the check."
          )}
        </Link>
      )}
    </>
  );
}

function Hero({page}: {page: Page}) {
  const {headline, profile, diff, total_basis} = page.report;
  const {latency, layers, total_ms, iterations, run} = profile;
  const tags = [run.gpu, run.tensorrt && `TensorRT ${run.tensorrt}`, run.precision];
  const has = (key: "role" | "device", value: string) => layers.some((layer) => layer[key] === value);
  return (
    <section class="card hero" aria-label="Latency">
      <div class="hero-top">
        <Headline label={headline.mean_ms == null ? headline.label : `${headline.label} · ${headline.basis}`}>
          <Time of={headline} />
        </Headline>
        <p>
          <Prose text={headline.advice} />{" "}
          {diff && (
            <Link onClick={() => page.select({view: "diff"})}>
              Against the baseline: <Verdict diff={diff} />.
            </Link>
          )}{" "}
          <TrialLinks page={page} />
        </p>
        <div class="stats">
          {total_ms != null && total_ms !== headline.mean_ms && (
            <Stat label="Sum of layers">
              <Ms of={profile} field="total_ms" basis={total_basis} />
            </Stat>
          )}
          {latency.enqueue_ms != null && (
            <Stat label={latency.untraced ? "Enqueue, not traced" : "Enqueue"}>
              {latency.untraced?.enqueue ? (
                <Ms of={latency.untraced.enqueue} field="mean_ms" basis="measured" />
              ) : (
                <Ms of={latency} field="enqueue_ms" basis="measured" />
              )}
            </Stat>
          )}
          {latency.throughput_qps != null && (
            <Stat label="Throughput">
              <Figure of={latency} field="throughput_qps" as={format.rate} />
              <small> /s</small>
            </Stat>
          )}
          <Stat label="Layers">
            <Count of={profile} field="layers" />
          </Stat>
          {iterations != null && (
            <Stat label="Runs timed">
              <Count of={profile} field="iterations" />
            </Stat>
          )}
        </div>
      </div>
      {Boolean(total_ms) && [
        <div class="legend">
          <span class="lead tags">
            One inference, layer by layer{tags.map((tag) => tag && <span class="tag name">{tag}</span>)}
          </span>
          {has("role", "reformat") && <Swatch colour="var(--reformat)">Reformat</Swatch>}
          {has("device", "dla") && <Swatch colour="var(--dla)">DLA</Swatch>}
          <HeatKey mostMs={page.hottestMs} />
        </div>,
        <Strip page={page} rows={finestRows(page.report)} />,
      ]}
    </section>
  );
}

function Slowest({page}: {page: Page}) {
  const {slowest, rest} = page.report;
  const restRank = {
    name: rest.name,
    size: null,
    value: <Time of={rest} />,
    aside: <Share of={rest} />,
    onClick: () => page.select({view: "layers", ...NO_FILTER}),
  };
  const ids = rest.layers.length ? [...slowest, null] : slowest;
  return (
    <Card title="Slowest layers" note="per inference" class="slowest">
      {slowest.length ? (
        <Ranking items={ids} limit={ids.length} rank={(id) => (id == null ? restRank : rowRank(page, id))} />
      ) : (
        <NoTimes />
      )}
    </Card>
  );
}

/** Where one compiled region takes most of the time, the slowest layers say next to nothing. */
function MainModules({page}: {page: Page}) {
  const {groupings, profile, slowest} = page.report;
  const first = profile.layers[slowest[0]] as Layer | undefined;
  if (!groupings.part.length || !first?.steps.length || Number(first.share) < LARGE_REGION) return null;
  return (
    <Card title="Slowest modules" note="per inference" class="slowest">
      <GroupRanking page={page} by="part" />
    </Card>
  );
}

function Engines({page}: {page: Page}) {
  const {profile, engine_titles, total_basis} = page.report;
  return (
    <Card title="Engines" note="sum of layers, and inferences" class="roomy">
      <Ranking
        items={profile.engines}
        rank={(engine) => ({
          name: engine_titles[engine.id],
          size: engine.total_ms,
          value: <Ms of={engine} field="total_ms" basis={total_basis} />,
          aside: engine.iterations != null && <Count of={engine} field="iterations" noun="run" />,
          onClick: () => page.select({view: "layers", ...NO_FILTER, engine: engine.id}),
        })}
      />
    </Card>
  );
}

function RunFacts({report}: {report: Report}) {
  const {profile} = report;
  const {run, latency, trace} = profile;
  const model = run.model ?? profile.model?.path;
  const time = (field: "host_ms" | "h2d_ms" | "d2h_ms") =>
    latency[field] != null && <Ms of={latency} field={field} basis="measured" />;
  return (
    <Card title="This run">
      <Facts
        rows={[
          ["GPU", run.gpu && <Prose text={run.gpu} />],
          ["Power mode", run.board?.power_mode && <code>{run.board.power_mode}</code>],
          [
            "GPU clock",
            run.board?.gpu_mhz != null && (
              <>
                <Figure of={run.board} field="gpu_mhz" as={format.count} /> MHz
                {run.board.clocks_locked != null && (run.board.clocks_locked ? ", locked" : ", not locked")}
              </>
            ),
          ],
          ["Inferences at once", trace?.overlap && <Count of={trace.overlap} field="streams" />],
          [
            "Kernels that meet take",
            trace?.overlap?.slowdown != null && (
              <>
                <Figure of={trace.overlap} field="slowdown" as={format.times} /> as long
              </>
            ),
          ],
          ["Throttled by", run.throttling.join(", ")],
          ["TensorRT", run.tensorrt && <Prose text={run.tensorrt} />],
          ["Model", model && <code>{model}</code>],
          ["Precision asked for", run.precision],
          ["Latency with copies", !trace && time("host_ms")],
          ["Copy to the GPU", time("h2d_ms")],
          ["Copy from the GPU", time("d2h_ms")],
          [
            "TensorRT's share",
            trace?.tensorrt_share != null && (
              <>
                <Figure of={trace} field="tensorrt_share" as={format.percent} /> of GPU time
              </>
            ),
          ],
          ["Command", run.command && <code>{run.command}</code>],
          [
            "Files",
            profile.inputs.map((input) => (
              <div>
                <code>{input.path}</code> <span class="muted">{input.format}</span>
              </div>
            )),
          ],
        ]}
      />
    </Card>
  );
}

export function SummaryView({page}: {page: Page}) {
  const {findings, warnings, notes, trace, frame, load, layers} = page.report.profile;
  const facts = [
    page.report.engine_titles.length > 1 && <Engines page={page} />,
    trace?.engines.length === 1 && <BreakdownCard report={page.report} timing={0} />,
    <RunFacts report={page.report} />,
  ];
  const hasEngine = !(frame ?? load) || layers.length > 0;
  const hasFewFindings = hasEngine && findings.length <= FEW_FINDINGS;
  return (
    <div class="sheet">
      {load && <SweepCard load={load} />}
      {frame && <FrameCard page={page} frame={frame} />}
      {hasEngine && <Hero page={page} />}
      <div class="summary-grid">
        <div class="stack">
          <MainModules page={page} />
          {hasEngine && <Slowest page={page} />}
          {!hasFewFindings && facts}
          <Remarks title="Skipped, repaired or assumed" lines={warnings} />
          <Remarks title="Good to know" lines={notes.map((note) => note.text)} />
        </div>
        <div class="stack">
          <Card title="What to change" class="findings" note={format.counted(findings.length, "finding")}>
            {findings.map((_, index) => (
              <FindingCard page={page} index={index} />
            ))}
            {!findings.length && <p class="muted">Nothing in these files matches a known problem.</p>}
          </Card>
          {hasFewFindings && facts}
        </div>
      </div>
    </div>
  );
}
