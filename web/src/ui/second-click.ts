const LONGEST_DOUBLE_CLICK_MS = 1000;

let disarm: (() => void) | undefined;

/**
 * Call it from a click. If that turns out to be a double click, `action` runs in place of the second. The
 * first may have opened the pane and moved everything, so what is then under the pointer means nothing.
 */
export function onSecondClick(action: () => void): void {
  disarm?.();
  const listener = (event: MouseEvent) => {
    disarm?.();
    if (event.detail !== 2) return;
    event.stopPropagation();
    event.preventDefault();
    getSelection()?.removeAllRanges();
    action();
  };
  const timer = setTimeout(() => disarm?.(), LONGEST_DOUBLE_CLICK_MS);
  addEventListener("click", listener, true);
  disarm = () => {
    clearTimeout(timer);
    removeEventListener("click", listener, true);
  };
}
