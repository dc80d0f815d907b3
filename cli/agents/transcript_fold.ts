// Totals over a JSON Lines transcript that is asked about again and again. Only the new lines are read each time.
import { readRange } from "../platform/files.ts";
import { entriesOf } from "./history.ts";

/** What has not been asked about for this long is forgotten. */
const KEEP_MS = 5 * 60_000;
/** The same for whole transcripts, which are far larger than totals. */
const FOLLOW_MS = 60_000;
const TAIL_BYTES = 256;

interface Folded<State> {
  state: State;
  size: number;
  /** The last bytes that were read. They tell a file that has grown from one that was written anew. */
  tail: string;
  askedAt: number;
}

function tailOf(path: string, size: number): string {
  return String.fromCharCode(...readRange(path, Math.max(0, size - TAIL_BYTES), size));
}

export class TranscriptFold<State, Entry extends object> {
  /** The one that was asked about longest ago comes first. */
  readonly #known = new Map<string, Folded<State>>();

  /** A path must always come with the same `start` and `step`. The result is kept, so it must not be changed. */
  read(path: string, start: State, step: (state: State, entry: Entry) => void): State {
    const { size } = Deno.statSync(path);
    const known = this.#known.get(path);
    this.#known.delete(path);
    // A last line that was still being written may or may not have been counted.
    const goesOn = known && (known.size === size || known.tail.endsWith("\n")) && known.size <= size &&
      tailOf(path, known.size) === known.tail;
    const { state, size: from } = goesOn ? known : { state: start, size: 0 };
    if (from < size) { for (const [entry] of entriesOf<Entry>(path, { from, to: size })) step(state, entry); }

    const now = Date.now();
    this.#known.set(path, { state, size, tail: tailOf(path, size), askedAt: now });
    for (const [other, { askedAt }] of this.#known) {
      if (now - askedAt < KEEP_MS) break;
      this.#known.delete(other);
    }
    return state;
  }
}

const followed = new Map<string, { fold: TranscriptFold<[object, number][], object>; timer: NodeJS.Timeout }>();

/** Like `entriesOf`. Of a transcript that `isFollowed`, only the new lines are parsed. Its entries must not be changed. */
export function entriesFrom<Entry extends object>(
  path: string | undefined,
  isFollowed: boolean | undefined,
): IteratorObject<[Entry, number]> {
  if (!path || !isFollowed) return entriesOf<Entry>(path);
  const { fold = new TranscriptFold<[object, number][], object>(), timer } = followed.get(path) ?? {};
  clearTimeout(timer);
  followed.set(path, { fold, timer: setTimeout(() => followed.delete(path), FOLLOW_MS).unref() });
  return (fold.read(path, [], (all, entry) => all.push([entry, all.length + 1])) as [Entry, number][]).values();
}
