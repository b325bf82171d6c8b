import type {Counters, Model, Spread, Step, Tensor, Work} from "../data/profile";
import {moduleOf, rowAt} from "../data/rows";
import * as format from "../format";
import type {Page} from "../state/page";
import {Figure, Ms, OfLimit, Time} from "../ui/figures";
import {memo} from "../ui/memo";
import {Bar, Facts, Link, Precision} from "../ui/parts";
import type {Fact} from "../ui/parts";
import {Prose} from "../ui/prose";
import {Ranking, rowRank} from "../ui/ranking";
import {FindingCard} from "../views/findings";
import {Evidence, isUnsure} from "../views/regions/evidence";
import {ACTIVITIES, Activity} from "../views/roofline/counters";
import {Entries, Section} from "./section";
import type {Entry} from "./section";

const nodesByName = memo((model: Model | null) => new Map(model?.nodes.map((node) => [node.name, node])));

function sourceEntries({report}: Page, layer: Step): Entry[] {
  return layer.sources.map((name) => {
    const node = nodesByName(report.profile.model).get(name);
    if (!node) return {name};
    const others = node.layers.length > 1 && `in ${node.layers.length} layers`;
    const note = [node.op, format.shape(node.shape), others].filter(Boolean).join(" · ");
    return {name, note, value: node.mean_ms != null && <Time of={node} />};
  });
}

function tensorEntry({name, shape, dtype, format: layout}: Tensor): Entry {
  return {
    name,
    value: <Precision name={dtype} />,
    note: [format.shape(shape), layout].filter(Boolean).join(" · "),
  };
}

function SpreadFacts({spread}: {spread: Spread}) {
  const {min_ms, max_ms, median_ms} = spread;
  const time = (field: keyof Spread) =>
    spread[field] != null && <Ms of={spread} field={field} basis="measured" />;
  return (
    <Section title="Spread">
      {min_ms != null && max_ms != null && median_ms != null && max_ms > min_ms && (
        <div class="range" data-tip="The median, between the fastest and the slowest run">
          <i style={{left: `${(99 * (median_ms - min_ms)) / (max_ms - min_ms)}%`}} />
        </div>
      )}
      <Facts
        rows={[
          ["Fastest", time("min_ms")],
          ["Median", time("median_ms")],
          ["99th percentile", time("p99_ms")],
          ["Slowest", time("max_ms")],
          ["Std. deviation", time("stddev_ms")],
        ]}
      />
    </Section>
  );
}

function WorkFacts({work}: {work: Work}) {
  const withRate = (amount: "operations" | "bytes") =>
    Boolean(work[amount]) && (
      <>
        <Figure of={work} field={amount} as={format[amount]} />
        {Boolean(work[`${amount}_per_s`]) && (
          <>
            {" "}
            at <Figure of={work} field={`${amount}_per_s`} as={format[amount]} />
            /s
          </>
        )}
      </>
    );
  const units = work.tensor_cores == null ? "" : work.tensor_cores ? " on Tensor Cores" : ", no Tensor Cores";
  return (
    <Section title="Roofline">
      {work.of_limit != null && (
        <div class="limit">
          <b>
            <OfLimit work={work} />
          </b>{" "}
          of the GPU's limit{work.bound && `: ${work.verdict}`}
          <Bar part={work.of_limit} basis={work.basis} />
        </div>
      )}
      <Facts
        rows={[
          [
            "Least time",
            work.limit_ms != null && (
              <Ms of={work} field="limit_ms" basis={work.basis === "measured" ? "derived" : "estimated"} />
            ),
          ],
          ["Arithmetic", work.math && work.math + units],
          ["Operations", withRate("operations")],
          [work.bytes_basis === "measured" ? "DRAM traffic" : "Bytes, from shapes", withRate("bytes")],
          [
            "Intensity",
            Boolean(work.intensity) && (
              <>
                <Figure of={work} field="intensity" as={format.figure} /> op/B
              </>
            ),
          ],
          ["Above the peak", work.above_peak && <Prose text={work.above_peak} />],
        ]}
      />
    </Section>
  );
}

function CounterFacts({counters}: {counters: Counters}) {
  const figure = (field: keyof Counters, as = format.bytes as (value: number) => string) =>
    counters[field] != null && <Figure of={counters} field={field} as={as} />;
  return (
    <Section title="Counters, measured">
      <Facts
        rows={[
          ...ACTIVITIES.map(([field, title]): Fact => [
            title,
            counters[field] != null && <Activity counters={counters} field={field} />,
          ]),
          ["Read from DRAM", figure("dram_read_bytes")],
          ["Written to DRAM", figure("dram_write_bytes")],
          ["Through L2", figure("l2_bytes")],
          ["Waves of blocks", figure("waves", format.figure)],
        ]}
      />
    </Section>
  );
}

export function ModuleLink({page, layer, step}: {page: Page; layer: number; step: number | null}) {
  const module = moduleOf(page.report, layer, step);
  if (module == null) return <span class="muted">Not known</span>;
  return (
    <Link onClick={() => page.select({group: `tree:${module}`})}>
      <code>{page.report.modules[module].name}</code>
    </Link>
  );
}

export function LayerLink({page, layer}: {page: Page; layer: number}) {
  return (
    <Link onClick={() => page.select({layer})}>
      <code>{format.shortened(page.report.profile.layers[layer].title, 90)}</code>
    </Link>
  );
}

export function LayerDetail({page, layer, step}: {page: Page; layer: number; step: number | null}) {
  const {report} = page;
  const whole = report.profile.layers[layer];
  const row = rowAt(report, layer, step);
  const related = report.findings.flatMap(({layers, steps}, index) => {
    const isAbout =
      step == null ? layers.includes(layer) : steps.some((id) => id[0] === layer && id[1] === step);
    return isAbout ? [index] : [];
  });
  const tags = [
    row.type,
    row.precision,
    row.device.toUpperCase(),
    row.role !== "compute" && row.role !== row.type?.toLowerCase() && row.role,
  ];
  const kernels = row.kernels.map((kernel) => ({
    name: kernel.name || "(copy)",
    value: <Ms of={kernel} field="mean_ms" basis="measured" />,
    note: (
      <>
        {kernel.is_copy && "Copy, "}
        <Figure of={kernel} field="calls" as={format.figure} />× in each inference
      </>
    ),
  }));
  const {live} = report.profile.memory;
  const hasSteps = step == null && whole.steps.length > 0;
  return (
    <div class="details">
      <div>
        <div class="tags">{tags.map((tag) => tag && <span class="tag name">{tag}</span>)}</div>
        <Facts
          rows={[
            [
              "Engine",
              report.engine_titles.length > 1 && (
                <Prose text={format.clipped(report.engine_titles[whole.engine], 200)} />
              ),
            ],
            [
              "Module",
              moduleOf(report, layer, step) != null && <ModuleLink page={page} layer={layer} step={step} />,
            ],
            [
              "Energy",
              row.estimated_joules != null && (
                <Figure of={row} field="estimated_joules" as={(joules) => `≈${format.joules(joules)}`} />
              ),
            ],
            [
              "Tensors alive",
              step == null && live && (
                <Figure of={live.bytes} field={layer} as={(bytes) => `≈${format.bytes(bytes)}`} />
              ),
            ],
            ["Inside", step != null && <LayerLink page={page} layer={layer} />],
            [
              "Placed by",
              (step != null || isUnsure(row.placed_by)) && <Evidence placedBy={row.placed_by} isExplained />,
            ],
            [
              "Before correction",
              row.reported_ms != null && format.ms(row.reported_ms) !== format.ms(row.mean_ms) && (
                <Ms of={row} field="reported_ms" basis="measured" />
              ),
            ],
          ]}
        />
      </div>
      {hasSteps && (
        <Section title="Steps">
          <Ranking items={whole.steps} limit={12} rank={(_, place) => rowRank(page, layer, place)} />
        </Section>
      )}
      {row.work && <WorkFacts work={row.work} />}
      {row.counters && <CounterFacts counters={row.counters} />}
      <Entries title="Source nodes" entries={sourceEntries(page, row)} />
      <Entries title="Inputs" entries={row.inputs.map(tensorEntry)} />
      <Entries title="Outputs" entries={row.outputs.map(tensorEntry)} />
      <Entries title="Tactic" entries={row.tactic ? [{name: row.tactic, note: row.layer_type}] : []} />
      <Entries title="Kernels" entries={kernels} />
      {row.spread && (row.spread.median_ms ?? row.spread.max_ms) != null && (
        <SpreadFacts spread={row.spread} />
      )}
      {related.length > 0 && (
        <Section title="Findings">
          {related.map((index) => (
            <FindingCard page={page} index={index} />
          ))}
        </Section>
      )}
    </div>
  );
}
