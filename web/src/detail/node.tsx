import type {ModelNode} from "../data/profile";
import * as format from "../format";
import type {Page} from "../state/page";
import {Facts} from "../ui/parts";
import {Ranking, rowRank} from "../ui/ranking";
import {FaultInWords} from "../views/accuracy/faults";
import {Section} from "./section";

/** A node of the ONNX model. */
export function NodeDetail({page, node}: {page: Page; node: ModelNode}) {
  const fix = page.report.profile.accuracy?.fix;
  const cause = fix?.causes.find((one) => one.node === node.name);
  return (
    <div class="details">
      <Facts
        rows={[
          ["Operator", <code>{node.op}</code>],
          ["Output", format.shape(node.shape)],
          ["In the engine", [node.status, node.reason].filter(Boolean).join(": ")],
          ["At fault", cause && <FaultInWords cause={cause} />],
          ["Fix", fix?.keep_fp32.includes(node.name) && "Keep it in FP32"],
        ]}
      />
      {node.layers.length > 0 && (
        <Section title={`In ${format.counted(node.layers.length, "layer")}`}>
          <Ranking items={node.layers} rank={(layer) => rowRank(page, layer)} />
        </Section>
      )}
    </div>
  );
}
