import type {ComponentChildren, JSX} from "preact";
import {useLayoutEffect, useRef} from "preact/hooks";
import {onKeys} from "./keys";

type Props = Omit<JSX.HTMLAttributes<HTMLDivElement>, "children"> & {children: ComponentChildren};

/** A list of buttons that is one stop for Tab. The arrows, Home and End move inside it. */
export function OneStop({children, ...attributes}: Props) {
  const list = useRef<HTMLDivElement>(null);
  const rows = () => [...(list.current?.querySelectorAll<HTMLElement>(":scope > button:enabled") ?? [])];
  const placeOfFocus = () => rows().indexOf(document.activeElement as HTMLElement);
  const markStop = () => {
    const all = rows();
    const stop = all[placeOfFocus()] ?? all.find((row) => row.matches(".chosen")) ?? all[0];
    for (const row of all) row.tabIndex = row === stop ? 0 : -1;
  };
  useLayoutEffect(markStop);
  const onKeyDown = (event: KeyboardEvent) => {
    const place = placeOfFocus();
    const go = (to: number) => () => rows()[to]?.focus();
    if (place >= 0)
      onKeys({ArrowDown: go(place + 1), ArrowUp: go(place - 1), Home: go(0), End: go(rows().length - 1)})(
        event,
      );
  };
  return (
    <div {...attributes} ref={list} onFocusIn={markStop} onKeyDown={onKeyDown}>
      {children}
    </div>
  );
}
