import { makeFolder, readRange, replaceFile, statOf } from "../../platform/files.ts";
import { dirname } from "../../platform/paths.ts";
import { entriesOf } from "../history.ts";
import { type Entry, type Header, readTurns, type StoredEntry } from "./transcript.ts";

/** Streamed text is gathered for this long, so that a word does not cost a line. */
const GATHER_MS = 500;

function linesOf(entries: readonly StoredEntry[]): string {
  return entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
}

/** Appends to a transcript. What a full disk refuses is kept, and written with the next entry. */
export class TranscriptWriter {
  readonly #path: string;
  #unwritten: StoredEntry[];
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** A `header` waits for the first entry, so that an agent which is never prompted leaves no file. */
  constructor(path: string, header?: Header) {
    this.#path = path;
    this.#unwritten = header ? [{ ...header, at: Date.now() }] : [];
  }

  /** Starts a fork's transcript with its parent's turns. What those cost stays the parent's. */
  static copy(from: string, path: string, header: Header): TranscriptWriter {
    const copied = Array.from(entriesOf<StoredEntry>(from), ([entry]) => ({ ...entry, isCopied: true }))
      .filter(({ type }) => !["session", "usage", "cost", "question"].includes(type));
    const last = readTurns(from, Infinity).at(-1);
    if (last?.outcome === "open") {
      copied.push({ type: "end", outcome: "interrupted", at: last.updatedAt, isCopied: true });
    }
    replaceFile(path, linesOf([{ ...header, at: Date.now() }, ...copied]));
    return new TranscriptWriter(path);
  }

  add(entry: Entry): void {
    const last = this.#unwritten.at(-1);
    if (entry.type === "text" && entry.joins && last?.type === "text") last.text += entry.text;
    else this.#unwritten.push({ ...entry, at: Date.now() });
    if (entry.type === "text") this.#timer ??= setTimeout(() => this.flush(), GATHER_MS);
    else this.flush();
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#unwritten.every(({ type }) => type === "session")) return;
    try {
      makeFolder(dirname(this.#path));
      const size = statOf(this.#path)?.size ?? 0;
      // A crash or a full disk can leave half a line.
      const lead = size > 0 && readRange(this.#path, size - 1, size)[0] !== 0x0a ? "\n" : "";
      Deno.writeTextFileSync(this.#path, lead + linesOf(this.#unwritten), { append: true, mode: 0o600 });
      this.#unwritten = [];
    } catch {
      this.#timer = setTimeout(() => this.flush(), GATHER_MS);
      Deno.unrefTimer(this.#timer);
    }
  }
}
