import type {Profile} from "../data/profile";
import * as format from "../format";
import type {Page} from "../selection";
import {Card, Facts, HeatKey, NoTimes, Remarks, Stat, Swatch, Time} from "../ui/parts";
import {Prose} from "../ui/prose";
import {layerRank, Ranking} from "../ui/ranking";
import {verdict} from "./diff";
import {FindingCard} from "./findings";
import {LayerStrip} from "./strip";
import {LedgerCard} from "./timeline/ledger";

/** About as many as are as tall as the slowest layers beside them. */
const FEW_FINDINGS = 2;

function Headline({page}: {page: Page}) {
  const {headline, profile, diff} = page.report;
  const {latency, layers, total_ms, iterations, run} = profile;
  const tags = [run.gpu, run.tensorrt && `TensorRT ${run.tensorrt}`, run.precision];
  const has = (key: "role" | "device", value: string) => layers.some((layer) => layer[key] === value);
  return (
    <section class="card hero" aria-label="Latency">
      <div class="hero-top">
        <div class="headline">
          <span>{headline.label}</span>
          <b>
            {headline.mean_ms != null && headline.basis === "estimated" && "≈"}
            {format.ms(headline.mean_ms)}
            {headline.mean_ms != null && <small> ms</small>}
          </b>
        </div>
        <p>
          <Prose text={headline.advice} />
          {diff && [
            " ",
            <button class="link" onClick={() => page.select({view: "diff"})}>
              Against the baseline: {verdict(diff).toLowerCase()}.
            </button>,
          ]}
        </p>
        <div class="stats">
          {total_ms != null && total_ms !== headline.mean_ms && (
            <Stat label="Sum of layers" value={format.ms(total_ms)} unit="ms" />
          )}
          {latency.enqueue_ms != null && (
            <Stat label="Enqueue" value={format.ms(latency.enqueue_ms)} unit="ms" />
          )}
          {latency.throughput_qps != null && (
            <Stat
              label="Throughput"
              value={
                latency.throughput_qps < 100
                  ? latency.throughput_qps.toFixed(1)
                  : format.count(latency.throughput_qps)
              }
              unit="/s"
            />
          )}
          <Stat label="Layers" value={format.count(layers.length)} />
          {iterations != null && <Stat label="Runs timed" value={format.count(iterations)} />}
        </div>
      </div>
      {Boolean(total_ms) && [
        <div class="legend">
          <span class="lead tags">
            One inference, layer by layer{tags.map((tag) => tag && <span class="tag">{tag}</span>)}
          </span>
          {has("role", "reformat") && <Swatch colour="var(--reformat)">Reformat</Swatch>}
          {has("device", "dla") && <Swatch colour="var(--dla)">DLA</Swatch>}
          <HeatKey mostMs={page.hottestMs} />
        </div>,
        <LayerStrip page={page} />,
      ]}
    </section>
  );
}

function Slowest({page}: {page: Page}) {
  const {slowest, rest, profile} = page.report;
  const restRank = {
    name: rest.name,
    size: null,
    value: <Time of={rest} />,
    aside: format.percent(rest.mean_ms, profile.total_ms),
    onClick: () => page.select({view: "layers"}),
  };
  const ids = rest.layers.length ? [...slowest, null] : slowest;
  return (
    <Card title="Slowest layers" note="per inference" class="slowest">
      {slowest.length ? (
        <Ranking
          items={ids}
          limit={ids.length}
          rank={(id) => (id == null ? restRank : layerRank(page, id))}
        />
      ) : (
        <NoTimes />
      )}
    </Card>
  );
}

function RunFacts({profile}: {profile: Profile}) {
  const {run, latency, engines, trace} = profile;
  const time = (value: number | null) => value != null && `${format.ms(value)} ms`;
  const engineLines = engines.map((engine) => (
    <div>
      {engine.name || `Engine ${engine.id}`}: {time(engine.total_ms) || "no time"}
      {engine.iterations != null && `, ${format.counted(engine.iterations, "run")}`}
    </div>
  ));
  return (
    <Card title="This run">
      <Facts
        rows={[
          ["GPU", run.gpu],
          ["Throttled by", run.throttling.join(", ")],
          ["TensorRT", run.tensorrt],
          ["Model", run.model ?? profile.model?.path ?? null],
          ["Precision asked for", run.precision],
          ["Latency with copies", !trace && time(latency.host_ms)],
          ["Copy to the GPU", time(latency.h2d_ms)],
          ["Copy from the GPU", time(latency.d2h_ms)],
          [
            "TensorRT's share",
            trace?.tensorrt_share != null && `${format.percent(trace.tensorrt_share)} of GPU time`,
          ],
          ["Engines", engines.length > 1 && engineLines],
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
  const {findings, warnings, notes, trace} = page.report.profile;
  const ledger = trace?.engines.length === 1 && trace.engines[0].ledger;
  const facts = [
    ledger && <LedgerCard title="Where the wall time goes" ledger={ledger} />,
    <RunFacts profile={page.report.profile} />,
  ];
  const hasFewFindings = findings.length <= FEW_FINDINGS;
  return (
    <div class="sheet">
      <Headline page={page} />
      <div class="summary-grid">
        <div class="stack">
          <Slowest page={page} />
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
