export function hasResources(): boolean {
  return false;
}

export function ResourcesView() {
  return null;
}
