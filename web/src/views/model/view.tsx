import {precisionColour} from "../../colours";
import type {Sizes} from "../../data/report";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {Figure, Share, Time} from "../../ui/figures";
import {Card} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {GroupRanking, Ranking, rowRank} from "../../ui/ranking";
import {ModuleTreemap} from "./treemap";

const NEEDS_DETAIL =
  "Add the file from trtexec --exportLayerInfo --profilingVerbosity=detailed, or the ONNX model.";

function SizesCard({
  page,
  title,
  sizes,
  caption,
}: {
  page: Page;
  title: string;
  sizes: Sizes;
  caption: string;
}) {
  const total = sizes.bytes != null && (
    <b>
      <Figure of={sizes} field="bytes" as={format.bytes} />
    </b>
  );
  return (
    <Card title={title} note={total}>
      <Ranking
        items={sizes.layers}
        limit={6}
        rank={(size) => ({
          ...rowRank(page, size.layer),
          size: size.bytes,
          value: <Figure of={size} field="bytes" as={format.bytes} />,
          aside: <Share of={size} />,
          basis: "derived",
          colour: "var(--bar)",
        })}
      />
      <p class="caption">
        <Prose text={total ? caption : `No sizes are known. ${NEEDS_DETAIL}`} />
      </p>
    </Card>
  );
}

export function ModelView({page}: {page: Page}) {
  const {sizes, groupings, reformats, profile} = page.report;
  const origin = `Derived from shapes and ${sizes.from_model ? "the ONNX model's types, which the engine may have narrowed" : "types"}.`;
  const unsized = sizes.unsized_layers
    ? ` Leaves out ${format.counted(sizes.unsized_layers, "layer")} of unknown size.`
    : "";
  const reformatTotal = reformats.mean_ms != null && (
    <b>
      <Time of={reformats} /> · <Share of={reformats} />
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
        <SizesCard page={page} title="Weights" sizes={sizes.weights} caption={origin} />
        <SizesCard
          page={page}
          title="Activations"
          sizes={sizes.outputs}
          caption={`What the layers write; TensorRT allocates less, since it reuses buffers. ${origin}${unsized}`}
        />
      </div>
    </div>
  );
}
