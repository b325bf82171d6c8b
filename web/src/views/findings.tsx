import * as format from "../format";
import type {Page} from "../selection";
import {classes} from "../ui/parts";
import {Command, Prose} from "../ui/prose";

const SEVERITY_MARKS: Record<string, string | undefined> = {error: "×", warning: "!", info: "i"};

const SPELLINGS =
  "CPU CUDA cuDNN D2H DeepStream DLA FP16 FP32 GPU H2D INT8 INT64 IO NVTX ONNX QDQ TensorRT TF32 UFF".split(
    " ",
  );

/** "dla-wait" is "DLA wait". */
function findingTitle(id: string): string {
  const spelt = (word: string) => SPELLINGS.find((spelling) => spelling.toLowerCase() === word) ?? word;
  return format.capitalised(id.split("-").map(spelt).join(" "));
}

export function FindingCard({page, index}: {page: Page; index: number}) {
  const {findings, total_ms} = page.report.profile;
  const finding = findings[index];
  const group = `finding:${index}`;
  return (
    <article class={classes("finding", finding.severity, page.selection.group === group && "chosen")}>
      <span class="severity" role="img" aria-label={finding.severity}>
        {SEVERITY_MARKS[finding.severity]}
      </span>
      <div class="finding-head">
        <h3>{findingTitle(finding.id)}</h3>
        {finding.at_stake_ms != null && (
          <span class="price" data-tip="An estimate of the most that the fix could gain in each inference">
            ≈{format.ms(finding.at_stake_ms)} ms at stake
            {total_ms != null &&
              finding.at_stake_ms <= total_ms &&
              ` · ${format.percent(finding.at_stake_ms, total_ms)}`}
          </span>
        )}
      </div>
      <p>
        <Prose text={finding.message} />
      </p>
      {finding.fix && (
        <p class="fix">
          <b>Fix</b> <Prose text={finding.fix} />
        </p>
      )}
      {finding.command && <Command text={finding.command} />}
      <div class="finding-foot">
        {finding.layers.length > 0 && page.selection.group !== group && (
          <button class="link" onClick={() => page.select({group})}>
            Select {format.counted(finding.layers.length, "layer")}
          </button>
        )}
        {finding.evidence.length > 0 && (
          <details>
            <summary>Evidence</summary>
            <ul>
              {finding.evidence.map((line) => (
                <li>{line}</li>
              ))}
            </ul>
          </details>
        )}
      </div>
    </article>
  );
}
