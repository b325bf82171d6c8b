// Each convolution and matrix multiplication of a quantised engine, in the model's order, with its type.
import {precisionColour} from "../../colours";
import type {NodeChoice, Quantization, Trial} from "../../data/profile";
import * as format from "../../format";
import {Card, classes, Swatch} from "../../ui/parts";

/** The numbered block that holds it, such as `layer1.0`, or else its outermost module. */
function blockOf({module}: NodeChoice): string {
  return /^.*?[./]\d+(?=[./]|$)|^[^./]*/.exec(module ?? "")?.[0] ?? "";
}

function inBlocks(nodes: NodeChoice[]): NodeChoice[][] {
  const blocks: NodeChoice[][] = [];
  for (const one of nodes) {
    const last = blocks.at(-1);
    if (last && blockOf(last[0]) === blockOf(one)) last.push(one);
    else blocks.push([one]);
  }
  return blocks;
}

export function PrecisionKey({quantization}: {quantization: Quantization}) {
  return (
    <>
      {[quantization.type, quantization.rest].map((type) => (
        <Swatch colour={precisionColour(type)}>
          <span class="name">{type.toUpperCase()}</span>
        </Swatch>
      ))}
    </>
  );
}

export function PrecisionsCard({trial, quantization}: {trial: Trial; quantization: Quantization}) {
  const {type, rest, nodes} = quantization;
  const chosen = nodes.filter(({spared}) => spared === "accuracy" || spared === "speed");
  return (
    <Card title="Precision by module" note={<span class="name">Trial {trial.id}</span>}>
      <div class="precision-map">
        {inBlocks(nodes).map((block) => (
          <div>
            <span class="name muted">{blockOf(block[0])}</span>
            {block.map((one) => (
              <span
                class={classes("name", "product", one.spared)}
                style={{"--type": precisionColour(one.spared ? rest : type)}}
                data-tip={`${one.node}\n${(one.spared ? rest : type).toUpperCase()}${one.why ? `: ${one.why}` : ""}`}
              >
                {format.tail(one.module?.slice(blockOf(one).length + 1) || one.node.replace(/.*\//, ""), 24)}
              </span>
            ))}
          </div>
        ))}
      </div>
      <p class="caption legend">
        <PrecisionKey quantization={quantization} />
        <span>A ring marks what the search gave back.</span>
      </p>
      {chosen.length > 0 && (
        <ul class="given-back">
          {chosen.map((one) => (
            <li class="prose">
              <b class="name">{one.node}</b>: {one.why}.
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
