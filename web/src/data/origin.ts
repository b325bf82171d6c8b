// Each figure on the page names its place in the data, in `data-of`. A number that the page worked out has
// no such place, so the tests can tell, and can hold all the others against `--json`.

const paths = new WeakMap<object, string>();

export function notePaths(value: object, path = ""): void {
  paths.set(value, path);
  if (Array.isArray(value) && typeof value[0] !== "object") return;
  for (const [key, member] of Object.entries(value)) {
    if (member && typeof member === "object") notePaths(member, `${path}${key}.`);
  }
}

/** The attribute for an element whose text is this member. */
export function origin<T extends object>(owner: T, member: keyof T): {"data-of"?: string} {
  const path = paths.get(owner);
  return {"data-of": path === undefined ? undefined : path + String(member)};
}
