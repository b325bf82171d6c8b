/** A key handler from a table. Keys that it lacks, and all with Control or the like, are left to the browser. */
export function onKeys(actions: Record<string, (() => void) | undefined>) {
  return (event: KeyboardEvent): void => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    event.preventDefault();
    action();
  };
}
