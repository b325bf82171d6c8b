import {precisionColour} from "../../colours";
import * as format from "../../format";
import {range} from "../../selection";
import type {Page} from "../../selection";
import {Card} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {GroupRanking, layerRank, Ranking} from "../../ui/ranking";
import {ModuleTreemap} from "./treemap";

const NEEDS_DETAIL =
  "Add the file from trtexec --exportLayerInfo --profilingVerbosity=detailed, or the ONNX model.";

interface MemoryProps {
  page: Page;
  title: string;
  sizes: (number | null)[];
  total: number | null;
  caption: string;
}

function Memory({page, title, sizes, total, caption}: MemoryProps) {
  const ids = range(0, sizes.length - 1).filter((id) => sizes[id]);
  ids.sort((a, b) => Number(sizes[b]) - Number(sizes[a]));
  return (
    <Card title={title} note={total != null && <b>{format.bytes(total)}</b>}>
      <Ranking
        items={ids}
        limit={6}
        rank={(id) => ({
          ...layerRank(page, id),
          size: sizes[id],
          value: format.bytes(sizes[id]),
          aside: format.percent(sizes[id], total),
          basis: "derived",
          colour: "var(--bar)",
        })}
      />
      <p class="caption">
        <Prose text={total == null ? `No sizes are known. ${NEEDS_DETAIL}` : caption} />
      </p>
    </Card>
  );
}

export function ModelView({page}: {page: Page}) {
  const {memory, groupings, reformat_ms, profile} = page.report;
  const origin = `Derived from shapes and ${memory.from_model ? "the ONNX model's types, which the engine may have narrowed" : "types"}.`;
  const unsized = memory.unsized_layers
    ? ` Leaves out ${format.counted(memory.unsized_layers, "layer")} of unknown size.`
    : "";
  const reformatTotal = reformat_ms != null && (
    <b>
      {format.ms(reformat_ms)} ms · {format.percent(reformat_ms, profile.total_ms)}
    </b>
  );
  return (
    <div class="sheet">
      <ModuleTreemap page={page} />
      <div class="cards">
        <Card title="By type">
          <GroupRanking page={page} by="type" />
        </Card>
        <div class="stack">
          <Card title="By precision">
            <GroupRanking page={page} by="precision" colour={precisionColour} />
            {!profile.layers.some((layer) => layer.precision) && (
              <p class="caption">
                <Prose text={NEEDS_DETAIL} />
              </p>
            )}
          </Card>
          <Card title="Reformats by cause" note={reformatTotal}>
            <GroupRanking page={page} by="reformat" colour={() => "var(--reformat)"} />
            {!groupings.reformat.length && <p class="caption">No layer is a reformat.</p>}
          </Card>
        </div>
        <Memory
          page={page}
          title="Weights"
          sizes={memory.weight_bytes}
          total={memory.total_weight_bytes}
          caption={origin}
        />
        <Memory
          page={page}
          title="Activations"
          sizes={memory.output_bytes}
          total={memory.total_output_bytes}
          caption={`What the layers write; TensorRT allocates less, since it reuses buffers. ${origin}${unsized}`}
        />
      </div>
    </div>
  );
}
