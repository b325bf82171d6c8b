import type {BatchPoint} from "../../data/profile";
import * as format from "../../format";
import {Curves} from "../../ui/curves";
import {Figure, Ms} from "../../ui/figures";
import {Card} from "../../ui/parts";
import {Prose} from "../../ui/prose";

export function BatchesCard({batches}: {batches: BatchPoint[]}) {
  const timed = batches.filter((point) => point.gpu_ms && point.items_per_s);
  const dots = timed.map((one) => ({
    x: Number(one.gpu_ms),
    y: Number(one.items_per_s),
    name: `batch ${one.batch}`,
  }));
  const rateTitle = `Items/s, ${timed.every((point) => point.p99_ms) ? "measured with copies" : "derived"}`;
  return (
    <Card title="Latency against throughput" note="items each second, by batch size">
      <Curves
        dots={dots}
        label="Throughput against latency"
        xTitle="GPU latency of a batch, in milliseconds"
      />
      <table class="figures">
        <thead>
          <tr>
            <th>Batch</th>
            <th class="number">GPU latency, measured</th>
            <th class="number">{rateTitle}</th>
          </tr>
        </thead>
        <tbody>
          {batches.map((point) => (
            <tr>
              <th scope="row">
                Batch {point.batch}{" "}
                {point.note && (
                  <span class="muted">
                    <Prose text={point.note} />
                  </span>
                )}
              </th>
              <td class="number" data-label="GPU latency">
                <Ms of={point} field="gpu_ms" basis="measured" />
              </td>
              <td class="number" data-label="Items/s">
                <Figure of={point} field="items_per_s" as={format.rate} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}
