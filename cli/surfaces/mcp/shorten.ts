// Makes a JSON value smaller and keeps its keys. Whatever is left out is handed to `keep`.

/** Takes what was left out at a path, and returns the cursor by which it is read. */
export type Keep = (path: string, text: string) => string;

/** An item of a list gets at least this many bytes, or is left out whole. */
const MIN_ITEM_BYTES = 700;
/** A text that is no longer than this is never cut, since the note that says so takes room too. */
const SHORT_TEXT_BYTES = 200;
const NOTE_BYTES = 100;

const encoder = new TextEncoder();

export function bytesOf(value: unknown): number {
  return encoder.encode(JSON.stringify(value) ?? "").length;
}

/** The largest count from 0 to `most` that fits. */
export function mostThatFits(most: number, fits: (count: number) => boolean): number {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** A place to cut at or before `at`, which is not between the halves of a character. */
export function cutPoint(text: string, at: number): number {
  return at > 0 && (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at;
}

/** Cuts out the middle of a text, since a diff is read from its start and a log from its end. */
export function shortenText(text: string, bytes: number, path: string, keep: Keep): string {
  if (bytesOf(text) <= Math.max(bytes, SHORT_TEXT_BYTES)) return text;
  const half = Math.max(0, Math.floor((bytes - NOTE_BYTES) / 2));
  const start = cutPoint(text, mostThatFits(half, (count) => bytesOf(text.slice(0, count)) <= half));
  const end = cutPoint(text, text.length - mostThatFits(half, (count) => bytesOf(text.slice(-count)) <= half));
  const cursor = keep(path, text.slice(start, end));
  return `${text.slice(0, start)}\n[… ${end - start} characters left out: result_page ${cursor} …]\n${text.slice(end)}`;
}

/** The most that any one of some sizes may keep, if all are to fit. Small ones stay whole. */
function evenShare(sizes: readonly number[], bytes: number): number {
  return mostThatFits(bytes, (share) => sizes.reduce((sum, size) => sum + Math.min(size, share), 0) <= bytes);
}

function shortenEntries(
  entries: [string, unknown][],
  bytes: number,
  path: string,
  keep: Keep,
  isList: boolean,
): [string, unknown][] {
  const sizes = entries.map(([key, value]) => bytesOf(value) + (isList ? 1 : bytesOf(key) + 2));
  const least = isList ? MIN_ITEM_BYTES : SHORT_TEXT_BYTES;
  let used = 0;
  const over = sizes.findIndex((size) => (used += Math.min(size, least)) > bytes);
  // A result's own keys all stay. Only a map with more keys than any result has loses some.
  const count = over < 0 || (!isList && entries.length <= 64) ? entries.length : Math.max(1, over);
  if (count < entries.length) {
    const rest = entries.slice(count).map(([key, value]) => JSON.stringify(isList ? value : { [key]: value }));
    keep(isList ? `${path}[${count}…]` : `${path}.…`, rest.join("\n"));
  }
  const share = evenShare(sizes.slice(0, count), bytes);
  return entries.slice(0, count).map(([key, value]) => [
    key,
    shorten(value, share, isList ? `${path}[${key}]` : path ? `${path}.${key}` : key, keep),
  ]);
}

/** A long text loses its middle, and a long list its end. */
export function shorten(value: unknown, bytes: number, path: string, keep: Keep): unknown {
  if (typeof value === "string") return shortenText(value, bytes, path, keep);
  if (typeof value !== "object" || value === null || bytesOf(value) <= bytes) return value;
  const entries = shortenEntries(Object.entries(value), bytes, path, keep, Array.isArray(value));
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}
