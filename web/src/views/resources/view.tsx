import type {Basis, Energy, LiveMemory, Memory, MemorySize} from "../../data/profile";
import type {Report} from "../../data/report";
import {finestRows} from "../../data/rows";
import * as format from "../../format";
import type {Page} from "../../state/page";
import {Count, Figure} from "../../ui/figures";
import {Card, Stat} from "../../ui/parts";
import {Prose} from "../../ui/prose";
import {Ranking, rowRank} from "../../ui/ranking";
import {Sized} from "../../ui/sized";
import {drawLiveMemory} from "./live";

const roughBytes = (bytes: number) => `≈${format.bytes(bytes)}`;

function knownSizes(memory: Memory) {
  const sizes: [MemorySize, string, Basis][] = [
    ["engine_bytes", "Engine file", "measured"],
    ["weights_bytes", "Weights", memory.weights_basis],
    [
      memory.activation_bytes == null ? "context_bytes" : "activation_bytes",
      "Activations and scratch",
      "measured",
    ],
    ["scratch_bytes", "Of that, scratch", "measured"],
    ["process_peak_bytes", "The process's peak", memory.process_peak_basis],
  ];
  return sizes.filter(([field]) => memory[field] != null);
}

export function hasResources({profile: {memory, energy}}: Report): boolean {
  return Boolean(energy ?? memory.live) || knownSizes(memory).length > 0;
}

function MemoryCard({page}: {page: Page}) {
  const {memory} = page.report.profile;
  const {live} = memory;
  if (!live && !knownSizes(memory).length) return null;
  return (
    <Card title={live ? "Memory over an inference" : "Memory"}>
      <div class="stats spread">
        {knownSizes(memory).map(([field, label, basis]) => (
          <Stat label={`${label} · ${basis}`}>
            <Figure of={memory} field={field} as={format.bytes} />
          </Stat>
        ))}
      </div>
      {live && <Sized class="series" draw={(size) => drawLiveMemory(page, live, size)} />}
      <p class="caption">
        {live ? (
          "Estimated: each tensor between layers lives from its first write to its last read. The engine's inputs, outputs and scratch are left out."
        ) : (
          <Prose text="For its course over an inference, add the file from trtexec --exportLayerInfo --profilingVerbosity=detailed." />
        )}
        {live && live.unknown_layers > 0 && (
          <>
            {" "}
            It is at least this much: not all the tensors of{" "}
            <Count of={live} field="unknown_layers" noun="layer" /> are known.
          </>
        )}
      </p>
    </Card>
  );
}

function AtThePeak({page, live}: {page: Page; live: LiveMemory}) {
  return (
    <div class="cards">
      <Card title="Tensors alive at the peak" note="estimated">
        <Ranking
          items={live.tensors}
          full={live.peak_bytes}
          rank={(tensor) => ({
            // TensorRT names a reformat's tensor after the layer that it serves, which did not write it.
            name: tensor.name.startsWith("Reformatted ")
              ? `Output of ${page.report.profile.layers[tensor.layer].title}`
              : tensor.name,
            tip: format.shortened(tensor.name, 240),
            size: tensor.bytes,
            value: <Figure of={tensor} field="bytes" as={roughBytes} />,
            basis: "estimated",
            isCode: true,
            isChosen: page.state.layer === tensor.layer,
            onClick: () => page.select({layer: tensor.layer}),
          })}
        />
      </Card>
      <Card title="The peak by module" note="estimated">
        <Ranking
          items={live.modules}
          full={live.peak_bytes}
          rank={(module) => ({
            name: module.name,
            size: module.bytes,
            value: <Figure of={module} field="bytes" as={roughBytes} />,
            basis: "estimated",
          })}
        />
      </Card>
    </div>
  );
}

function EnergyCard({page, energy}: {page: Page; energy: Energy}) {
  const rows = finestRows(page.report).filter(({row}) => row.estimated_joules);
  rows.sort((a, b) => Number(b.row.estimated_joules) - Number(a.row.estimated_joules));
  const note = (
    <span>
      measured by <Prose text={energy.source} />, over{" "}
      <Count of={energy} field="inferences" noun="inference" />
    </span>
  );
  return (
    <Card title="Energy" note={note}>
      <div class="stats spread">
        <Stat label="Each inference">
          <Figure of={energy} field="joules" as={format.joules} />
        </Stat>
        <Stat label="Mean power">
          <Figure of={energy} field="watts" as={format.watts} />
        </Stat>
        {energy.idle_watts != null && (
          <Stat label="When idle">
            <Figure of={energy} field="idle_watts" as={format.watts} />
          </Stat>
        )}
      </div>
      <Ranking
        items={rows}
        rank={({row, layer, step}) => ({
          ...rowRank(page, layer, step),
          value: <Figure of={row} field="estimated_joules" as={(joules) => `≈${format.joules(joules)}`} />,
          basis: "estimated",
        })}
      />
      <p class="caption">
        Idle power is included. A layer's part is an estimate: only its share of the time.
      </p>
    </Card>
  );
}

export function ResourcesView({page}: {page: Page}) {
  const {memory, energy} = page.report.profile;
  return (
    <div class="sheet">
      <MemoryCard page={page} />
      {memory.live && <AtThePeak page={page} live={memory.live} />}
      {energy && <EnergyCard page={page} energy={energy} />}
    </div>
  );
}
