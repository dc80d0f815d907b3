// The folder in which agents that can reach neither tmux nor MCP leave requests. It is theirs to write, so nothing in
// it is trusted: no link is followed, and files are only ever deleted or renamed where they are.
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { namesIn, unlessMissing } from "../platform/files.ts";
import { projectOf } from "../platform/git/repository.ts";
import { newId } from "../platform/ids.ts";

export const DROP_FOLDER = ".ipc-messages";
const MAX_FILE_BYTES = 256 * 1024;
/** The most that one look takes. */
const BATCH = 50;

export interface Dropped {
  name: string;
  modifiedAt: number;
  /** Its text, or why it cannot be had. */
  content: { text: string } | { fault: string };
}

export function dropFolderOf(folder: string): string {
  return `${projectOf(folder)}/${DROP_FOLDER}`;
}

/** Works with the folder as the current one, so that it cannot be swapped for a link meanwhile. `work` must not wait. */
function within<T>(folder: string, work: () => T): T | undefined {
  const before = Deno.cwd();
  if (!unlessMissing(() => Deno.lstatSync(folder))?.isDirectory) return undefined;
  try {
    Deno.chdir(folder);
    return Deno.cwd() === folder ? work() : undefined;
  } finally {
    Deno.chdir(before);
  }
}

/** Git is to ignore it, so that it is no part of an agent's work. */
export function makeDropFolder(folder: string): void {
  if (unlessMissing(() => Deno.lstatSync(folder))) return;
  Deno.mkdirSync(folder);
  within(folder, () => Deno.writeTextFileSync(".gitignore", "*\n", { createNew: true }));
}

function read(name: string): Dropped["content"] {
  try {
    const file = openSync(name, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const info = fstatSync(file);
      if (!info.isFile() || info.nlink > 1) return { fault: "it is not a plain file" };
      if (info.size > MAX_FILE_BYTES) return { fault: "it is larger than 256 KB" };
      const bytes = new Uint8Array(info.size);
      return { text: new TextDecoder("utf-8", { fatal: true }).decode(bytes.subarray(0, readSync(file, bytes))) };
    } finally {
      closeSync(file);
    }
  } catch (error) {
    return { fault: error instanceof TypeError ? "it is not UTF-8 text" : "it is not a plain file that can be read" };
  }
}

/** The requests that were written since a time and that `isWanted`, oldest first. */
export function droppedIn(folder: string, since: number, isWanted: (name: string) => boolean = () => true): Dropped[] {
  const names = namesIn(folder).filter((name) => /^[^.].*\.json$/i.test(name) && isWanted(name));
  if (names.length === 0) return [];
  return within(
    folder,
    () =>
      names.map((name) => ({ name, modifiedAt: unlessMissing(() => Deno.lstatSync(name).mtime?.getTime()) ?? 0 }))
        .filter(({ modifiedAt }) => modifiedAt >= since).sort((a, b) =>
          a.modifiedAt - b.modifiedAt || a.name.localeCompare(b.name)
        )
        .slice(0, BATCH).map((file) => ({ ...file, content: read(file.name) })),
  ) ?? [];
}

/** Takes a request out of the folder. False if it was not there to take. */
export function takeOut(folder: string, { name }: Dropped): boolean {
  return within(folder, () => unlessMissing(() => (Deno.removeSync(name), true))) ?? false;
}

/** Leaves a request as `NAME.ID.rejected`, with the reason beside it. It may have been taken out already. */
export function setAside(
  folder: string,
  { name, content }: Dropped,
  { reason, isTaken }: { reason: string; isTaken: boolean },
): void {
  const stem = `${name.slice(0, 60)}.${newId(6)}`;
  within(folder, () => {
    if (!isTaken) unlessMissing(() => Deno.renameSync(name, `${stem}.rejected`));
    else if ("text" in content) Deno.writeTextFileSync(`${stem}.rejected`, content.text, { createNew: true });
    Deno.writeTextFileSync(`${stem}.reason.txt`, `${reason}\n`, { createNew: true });
  });
}
