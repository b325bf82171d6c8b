// The parts of a check of accuracy, which a trial has too.
import type {Accuracy, Fix, OutputError} from "../../data/profile";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {Count, Figure, Ms} from "../../ui/figures";
import {Link} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {FaultInWords} from "./faults";

const REFERENCES: Record<string, string | undefined> = {
  fp32: "FP32 with TF32 off",
  saved: "your saved outputs",
  baseline: "the baseline",
};

export function CheckInWords({accuracy}: {accuracy: Accuracy}) {
  const engine = accuracy.precision?.toUpperCase() ?? "The engine";
  const pair = `${engine} against ${REFERENCES[accuracy.reference] ?? accuracy.reference}`;
  if (accuracy.metric)
    return (
      <>
        {pair}. <Prose text={`${accuracy.metric.summary}.`} />
      </>
    );
  return (
    <>
      {pair}, on {accuracy.random_inputs ? "random inputs" : "your inputs"}, with a tolerance of{" "}
      <Figure of={accuracy} field="tolerance" as={format.figure} />
      {accuracy.least_cosine != null && (
        <>
          {" "}
          and a cosine of at least <Figure of={accuracy} field="least_cosine" as={String} />
        </>
      )}
      .
    </>
  );
}

function verdictOf(output: OutputError): string {
  if (output.passed) return output.by_metric ? "By the metric" : "Passed";
  return output.same_shape ? "Failed" : "Another shape";
}

export function Outputs({outputs}: {outputs: OutputError[]}) {
  return (
    <table class="figures">
      <thead>
        <tr>
          <th>Output</th>
          <th class="number">Error</th>
          <th class="number">Max abs</th>
          <th class="number">Cosine</th>
          <th class="number">NaN, Inf</th>
          <th>Verdict</th>
        </tr>
      </thead>
      <tbody>
        {outputs.map((output) => (
          <tr>
            <th scope="row">
              <code>{output.name}</code>
            </th>
            <td class="number" data-label="Error">
              <Figure of={output} field="error" as={format.figure} />
            </td>
            <td class="number" data-label="Max abs">
              <Figure of={output} field="max_abs" as={format.figure} />
            </td>
            <td class="number" data-label="Cosine">
              <Figure of={output} field="cosine" as={(value) => value.toFixed(6)} />
            </td>
            <td class="number" data-label="NaN, Inf">
              <Count of={output} field="nonfinite" />
            </td>
            <td>
              <span class={`verdict ${!output.passed ? "bad" : output.by_metric ? "" : "good"}`}>
                {verdictOf(output)}
              </span>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** A node's name, which selects it if this report has it. */
function NodeName({page, name}: {page: Page; name: string}) {
  const {model, layers} = page.report.profile;
  const node = model?.nodes.find((one) => one.name === name);
  const layer = node?.layers[0] ?? layers.find(({sources}) => sources.includes(name))?.id ?? null;
  if (!node && layer == null) return <code>{name}</code>;
  return (
    <Link
      onClick={() =>
        page.select({
          view: page.state.view === "accuracy" ? "accuracy" : "graph",
          onnx: node != null,
          node: node?.id ?? null,
          layer,
        })
      }
    >
      <code>{name}</code>
    </Link>
  );
}

export function Culprits({page, fix}: {page: Page; fix: Fix}) {
  return (
    <>
      {fix.causes.map((cause) => (
        <div class="entry">
          <NodeName page={page} name={cause.node} />
          <p>
            <FaultInWords cause={cause} />
          </p>
        </div>
      ))}
      <p class="fix entry">
        <b>Fix</b> Keep <Count of={fix} field="keep_fp32" noun="node" /> in FP32:{" "}
        {fix.keep_fp32.map((name, index) => [index > 0 && ", ", <NodeName page={page} name={name} />])}. A
        rebuild with that passes
        {fix.gpu_ms != null && (
          <>
            , and takes <Ms of={fix} field="gpu_ms" basis="measured" />
          </>
        )}
        {fix.cost_ms != null && (
          <>
            {" "}
            (<Figure of={fix} field="cost_ms" as={format.signedMs} />, measured)
          </>
        )}
        .{!fix.smallest && " Fewer may do: the limit of builds was reached."}
        {fix.metric && <Prose text={` ${fix.metric.summary}.`} />}
      </p>
    </>
  );
}
