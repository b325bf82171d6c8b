import {Component} from "preact";
import {embeddedText} from "./data/load";
import {capitalised} from "./format";
import {IconButton} from "./ui/icons";
import {Bar, Facts, Time} from "./ui/parts";

const KEYS: [string, string][] = [
  ["1 to 8", "Change view"],
  ["j, k", "Select the next or previous layer"],
  ["/", "Search"],
  ["Esc", "Clear the selection"],
  ["Arrows, Enter", "Move and choose in tabs and tables"],
  ["Arrows, +, −, 0", "Pan, zoom and fit the graph and the timeline"],
  ["f", "Fold or unfold the selection in the graph"],
];

const BASES = [
  ["measured", "As the profiler or the trace gave it."],
  ["derived", "Follows from measurements, such as a DLA wait moved to its node."],
  ["estimated", "A judgement, such as a node's part of a fused layer."],
] as const;

export class Help extends Component<{onClose: () => void}> {
  componentDidMount() {
    (this.base as Element).querySelector("button")?.focus();
  }

  render({onClose}: {onClose: () => void}) {
    return (
      <div class="veil" onClick={(event) => event.target === event.currentTarget && onClose()}>
        <div class="card dialog" role="dialog" aria-label="Help">
          <div class="card-head">
            <h2>Reading this report</h2>
            <IconButton name="close" label="Close" onClick={onClose} />
          </div>
          <h3>How a time is known</h3>
          {BASES.map(([basis, meaning]) => (
            <div class="basis-key">
              <Time of={{mean_ms: 1.25, basis}} />
              <Bar part={1} basis={basis} />
              <span>
                <b>{capitalised(basis)}.</b> {meaning}
              </span>
            </div>
          ))}
          <h3>Keys</h3>
          <Facts rows={KEYS} />
          <details>
            <summary>Licences of the libraries in this page</summary>
            <pre>{embeddedText("licences")}</pre>
          </details>
        </div>
      </div>
    );
  }
}
