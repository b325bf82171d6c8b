import type {Layer, Model, Spread, Step, Tensor, Work} from "../data/profile";
import * as format from "../format";
import {stepName} from "../names";
import type {Page} from "../selection";
import {memo} from "../ui/memo";
import {Bar, Facts, Precision, Time} from "../ui/parts";
import {FindingCard} from "../views/findings";
import {Entries, Section} from "./section";
import type {Entry} from "./section";

const nodesByName = memo((model: Model | null) => new Map(model?.nodes.map((node) => [node.name, node])));

function sourceEntries({report}: Page, layer: Layer): Entry[] {
  return layer.sources.map((name) => {
    const node = nodesByName(report.profile.model).get(name);
    if (!node) return {name};
    const others = node.layers.length > 1 && `in ${node.layers.length} layers`;
    const note = [node.op, format.shape(node.shape), others].filter(Boolean).join(" · ");
    return {name, note, value: node.mean_ms != null && <Time of={node} />};
  });
}

function stepEntry(step: Step): Entry {
  const evidence = step.placed_by ? `placed by ${step.placed_by}` : "not placed";
  const limit = step.work?.of_limit != null && `${format.percent(step.work.of_limit)} of the limit`;
  const note = [step.type, step.precision, limit, evidence, step.sources.length > 0 && step.name];
  return {name: stepName(step), value: <Time of={step} />, note: note.filter(Boolean).join(" · ")};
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
  const time = (value: number | null) => value != null && `${format.ms(value)} ms`;
  return (
    <Section title="Spread">
      {min_ms != null && max_ms != null && median_ms != null && max_ms > min_ms && (
        <div class="range" data-tip="The median, between the fastest and the slowest run">
          <i style={{left: `${(99 * (median_ms - min_ms)) / (max_ms - min_ms)}%`}} />
        </div>
      )}
      <Facts
        rows={[
          ["Fastest", time(min_ms)],
          ["Median", time(median_ms)],
          ["99th percentile", time(spread.p99_ms)],
          ["Slowest", time(max_ms)],
          ["Std. deviation", time(spread.stddev_ms)],
        ]}
      />
    </Section>
  );
}

function WorkFacts({work}: {work: Work}) {
  const withRate = (amount: number | null, rate: number | null, write: (value: number) => string) =>
    amount ? write(amount) + (rate ? ` at ${write(rate)}/s` : "") : null;
  const units = work.tensor_cores == null ? "" : work.tensor_cores ? " on Tensor Cores" : ", no Tensor Cores";
  return (
    <Section title="Roofline">
      {work.of_limit != null && (
        <div class="limit">
          <b>≈{format.percent(work.of_limit)}</b> of the GPU's limit{work.bound && `, ${work.bound}-bound`}
          <Bar part={work.of_limit} basis="estimated" />
        </div>
      )}
      <Facts
        rows={[
          ["Least time", work.limit_ms != null && <Time of={{mean_ms: work.limit_ms, basis: "estimated"}} />],
          ["Arithmetic", work.math && work.math + units],
          ["Operations", withRate(work.operations, work.operations_per_s, format.operations)],
          ["Bytes moved", withRate(work.bytes, work.bytes_per_s, format.bytes)],
          ["Intensity", work.intensity ? `${Number(work.intensity.toPrecision(3))} op/B` : null],
          ["Above the peak", work.above_peak],
        ]}
      />
    </Section>
  );
}

export function LayerDetail({page, layer}: {page: Page; layer: Layer}) {
  const {findings, engines} = page.report.profile;
  const related = [...findings.keys()].filter((index) => findings[index].layers.includes(layer.id));
  const tags = [
    layer.type,
    layer.precision,
    layer.device.toUpperCase(),
    layer.role !== "compute" && layer.role !== layer.type?.toLowerCase() && layer.role,
    engines.length > 1 && `engine ${layer.engine}`,
  ];
  const kernels = layer.kernels.map(({name, calls, mean_ms, is_copy}) => ({
    name,
    value: `${format.ms(mean_ms)} ms`,
    note: `${is_copy ? "Copy, " : ""}${Number(calls.toFixed(2))}× in each inference`,
  }));
  return (
    <div>
      <div class="tags">{tags.map((tag) => tag && <span class="tag">{tag}</span>)}</div>
      {layer.reported_ms != null && format.ms(layer.reported_ms) !== format.ms(layer.mean_ms) && (
        <p class="caption">Corrected: the input had {format.ms(layer.reported_ms)} ms.</p>
      )}
      <Entries title="Steps" entries={layer.steps.map(stepEntry)} />
      <Entries title="Source nodes" entries={sourceEntries(page, layer)} />
      {layer.work && <WorkFacts work={layer.work} />}
      <Entries title="Inputs" entries={layer.inputs.map(tensorEntry)} />
      <Entries title="Outputs" entries={layer.outputs.map(tensorEntry)} />
      <Entries title="Tactic" entries={layer.tactic ? [{name: layer.tactic, note: layer.layer_type}] : []} />
      <Entries title="Kernels" entries={kernels} />
      {layer.spread && (layer.spread.median_ms ?? layer.spread.max_ms) != null && (
        <SpreadFacts spread={layer.spread} />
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
