import * as format from "../format";
import {IconButton} from "./icons";

interface Props {
  label: string;
  hint: string;
  value: string;
  onInput: (value: string) => void;
  /** For a search that goes from match to match. `place` is -1 while none is selected. */
  matches?: {count: number; place: number; step: (direction: 1 | -1) => void} | null;
}

export function SearchBox({label, hint, value, onInput, matches}: Props) {
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && matches?.count) matches.step(event.shiftKey ? -1 : 1);
  };
  return (
    <div class="search">
      <input
        type="search"
        aria-label={label}
        placeholder={hint}
        value={value}
        onInput={(event) => onInput(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {matches && (
        <span class="found" role="status">
          {matches.place >= 0 && `${format.count(matches.place + 1)} of `}
          {matches.count ? format.count(matches.count) : "None"}
          {matches.place < 0 && " found"}
        </span>
      )}
      {matches && matches.count > 0 && (
        <>
          <IconButton name="up" label="Previous match" onClick={() => matches.step(-1)} />
          <IconButton name="down" label="Next match" onClick={() => matches.step(1)} />
        </>
      )}
    </div>
  );
}
