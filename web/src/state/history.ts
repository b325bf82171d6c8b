// Keeps the URL in step with the page. Inside a notebook's frame there is no URL to keep.

/** Browsers allow only about ten changes a second, and a pan makes many more. */
const PAUSE_MS = 120;

let waiting: string | null = null;
let pause: number | undefined;

function write(how: "pushState" | "replaceState", fragment: string): void {
  if (window.parent !== window || fragment === location.hash) return;
  try {
    history[how](null, "", fragment);
  } catch {
    // Mail viewers refuse. The page works without it.
  }
}

function flush(): void {
  const fragment = waiting;
  waiting = null;
  clearTimeout(pause);
  pause = fragment == null ? undefined : window.setTimeout(flush, PAUSE_MS);
  if (fragment != null) write("replaceState", fragment);
}

/** A step for the Back button. */
export function pushFragment(fragment: string): void {
  flush();
  write("pushState", fragment);
}

export function replaceFragment(fragment: string): void {
  waiting = fragment;
  if (pause === undefined) flush();
}

/** Calls back on Back, Forward and an edited URL. */
export function watchFragment(onChange: (fragment: string) => void): void {
  addEventListener("popstate", () => {
    waiting = null;
    onChange(location.hash);
  });
}
