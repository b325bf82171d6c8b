const CODE = /(`[^`]+`|(?<![\w-])--[a-zA-Z][\w-]*(?:=[^\s,;)]*[^\s,;).])?)/;

/** A sentence whose flags, and whatever is between backticks, are set as code. */
export function Prose({text}: {text: string}) {
  const part = (words: string, index: number) =>
    index % 2 ? <code class="inline">{words.replace(/^`|`$/g, "")}</code> : words;
  return <span class="prose">{text.split(CODE).map(part)}</span>;
}

/** Breaks only between its words, and a click selects it all. */
export function Command({text}: {text: string}) {
  return (
    <code class="command">
      {text.split(" ").map((word, index) => [index > 0 && " ", <span>{word}</span>])}
    </code>
  );
}
