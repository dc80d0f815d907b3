const VERSION_FORM = /^(\d+)\.(\d+)\.(\d+)(?:-([0-9A-Za-z.-]+))?$/;

/** A version as people type it or a file holds it, without its `v`; or undefined if it is none. */
export function parseVersion(text: string): string | undefined {
  return VERSION_FORM.exec(text.trim().replace(/^v/i, ""))?.[0];
}

/** Negative if `a` is older. A pre-release, such as 1.0.0-rc.2, comes before its release. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [VERSION_FORM.exec(a) ?? [], VERSION_FORM.exec(b) ?? []];
  for (const part of [1, 2, 3]) {
    const difference = Number(left[part]) - Number(right[part]);
    if (difference !== 0) return difference;
  }
  if (!left[4] || !right[4]) return Number(!left[4]) - Number(!right[4]);
  return left[4].localeCompare(right[4], "en", { numeric: true });
}
