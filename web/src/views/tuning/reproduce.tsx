import {useRef, useState} from "preact/hooks";
import type {Reproduction} from "../../data/profile";
import {Icon} from "../../ui/icons";
import {Card} from "../../ui/parts";
import {Command} from "../../ui/prose";

const HOSTS = [
  ["trtexec", "trtexec"],
  ["layerscope", "Layerscope"],
  ["python", "Python"],
] as const;

function Copyable({title, text}: {title: string; text: string}) {
  const code = useRef<HTMLDivElement>(null);
  const [outcome, setOutcome] = useState<"Copy" | "Copied" | "Selected">("Copy");
  // A frame may have no clipboard. The text is then selected, for the user to copy.
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      getSelection()?.selectAllChildren(code.current?.lastChild as Node);
      setOutcome("Selected");
    }
  };
  return (
    <div class="copyable" ref={code}>
      <div>
        <h3>{title}</h3>
        <button
          class="link"
          aria-label={`Copy for ${title}`}
          onClick={copy}
          onBlur={() => setOutcome("Copy")}
        >
          <Icon name={outcome === "Copy" ? "copy" : "check"} />
          <span role="status">{outcome}</span>
        </button>
      </div>
      {text.includes("\n") ? (
        <pre class="code" tabIndex={0}>
          {text}
        </pre>
      ) : (
        <Command text={text} />
      )}
    </div>
  );
}

export function ReproduceCard({title, reproduce}: {title: string; reproduce: Reproduction}) {
  return (
    <Card title={title} note="run one of these in the result's folder">
      {HOSTS.map(([key, name]) => reproduce[key] && <Copyable title={name} text={reproduce[key]} />)}
    </Card>
  );
}
