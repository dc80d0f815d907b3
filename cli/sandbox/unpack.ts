import { Buffer } from "node:buffer";
import { Parser, type ReadEntry } from "tar";
import { AgentgridError, messageOf } from "../platform/errors.ts";
import { transferMeter } from "./limits.ts";

/** One member of an archive. Its name comes from the sandbox, and has not been checked. */
export type Member =
  | { name: string; kind: "file"; content: string; isExecutable: boolean }
  | { name: string; kind: "folder" | "link" | "special" };

export function brokenDownload(reason: string): AgentgridError {
  return new AgentgridError("download_failed", `Nothing was downloaded: ${reason}`, {
    hint: "The sandbox needs tar, the files have to be readable, and TMPDIR needs room for them.",
  });
}

/** Reads an untrusted tar archive. Contents go to numbered files in a folder of ours, never to the names it gives. */
export class Unpacker implements Disposable {
  readonly #folder: string;
  readonly #members: Member[] = [];
  readonly #files = new Map<string, Member & { kind: "file" }>();
  readonly #count = transferMeter("download", "Name less, or compress it in the command.");
  readonly #parser = new Parser({ strict: true, onReadEntry: (entry) => this.#take(entry) });
  #open: Deno.FsFile | undefined;
  #failure: unknown;
  #hasData = false;

  constructor(folder: string) {
    this.#folder = folder;
    this.#parser.on("error", (error) => this.#failure ??= brokenDownload(messageOf(error)));
  }

  write(bytes: Uint8Array): void {
    this.#hasData ||= bytes.some(Boolean);
    try {
      this.#parser.write(Buffer.from(bytes));
    } catch (error) {
      this.#failure ??= error instanceof AgentgridError ? error : brokenDownload(messageOf(error));
    }
    if (this.#failure) throw this.#failure;
  }

  finish(): Member[] {
    // An empty archive is all zeros, which the parser would report as an error.
    if (this.#hasData) this.#parser.end();
    if (this.#failure) throw this.#failure;
    return this.#members;
  }

  [Symbol.dispose](): void {
    this.#open?.close();
    this.#open = undefined;
  }

  #take(entry: ReadEntry): void {
    const { path: name, type, linkpath = "" } = entry;
    const original = type === "Link" && this.#files.get(linkpath);
    this.#count(original ? Deno.statSync(original.content).size : entry.size);
    if (original) this.#members.push({ ...original, name });
    else if (type === "File" || type === "OldFile") this.#store(entry);
    else if (type === "SymbolicLink") this.#members.push({ name, kind: "link" });
    else this.#members.push({ name, kind: type === "Directory" ? "folder" : "special" });
    entry.resume();
  }

  #store(entry: ReadEntry): void {
    this[Symbol.dispose]();
    const content = `${this.#folder}/${this.#members.length}`;
    const file = this.#open = Deno.openSync(content, { createNew: true, write: true });
    entry.on("data", (bytes: Uint8Array) => {
      while (bytes.length > 0) bytes = bytes.subarray(file.writeSync(bytes));
    });
    const member = {
      name: entry.path,
      kind: "file",
      content,
      isExecutable: ((entry.mode ?? 0) & 0o100) !== 0,
    } as const;
    this.#files.set(entry.path, member);
    this.#members.push(member);
  }
}
