import {useEffect} from "preact/hooks";
import type {Page} from "../state/page";

/** Scrolls to the first selector that matches, when the view opens and whenever the selection changes. */
export function useReveal({state}: Page, ...selectors: string[]): void {
  // It runs after the frame is painted, as a chart is drawn only once its size is known.
  useEffect(() => {
    const found = selectors.map((selector) => document.querySelector(`main ${selector}`)).find(Boolean);
    found?.scrollIntoView({block: "nearest"});
  }, [state.layer, state.step, state.group]);
}
