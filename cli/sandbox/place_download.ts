import { Buffer } from "node:buffer";
import { messageOf } from "../platform/errors.ts";
import { makeFolder, readRange, unlessMissing, writeAtomically } from "../platform/files.ts";
import { newId } from "../platform/ids.ts";
import { dirname } from "../platform/paths.ts";
import type { Member } from "./unpack.ts";

const COMPARED_BYTES = 1024 * 1024;

export type Placement = { outcome: "written" | "replaced" | "unchanged" } | { outcome: "refused"; reason: string };

function infoOf(path: string): Deno.FileInfo | undefined {
  return unlessMissing(() => Deno.lstatSync(path));
}

function haveSameBytes(first: string, second: string): boolean {
  const { size } = Deno.statSync(first);
  if (size !== Deno.statSync(second).size) return false;
  for (let start = 0; start < size; start += COMPARED_BYTES) {
    const end = Math.min(size, start + COMPARED_BYTES);
    if (Buffer.compare(readRange(first, start, end), readRange(second, start, end)) !== 0) return false;
  }
  return true;
}

/** Makes each folder of a path in turn, so that none is reached through a link. */
function makeFolders(destination: string, parts: readonly string[]): void {
  for (let depth = 1; depth <= parts.length; depth++) {
    const path = parts.slice(0, depth).join("/");
    const info = infoOf(`${destination}/${path}`);
    if (!info) Deno.mkdirSync(`${destination}/${path}`);
    else if (!info.isDirectory) throw new Error(`${path} is ${info.isSymlink ? "a link" : "not a folder"} here`);
  }
}

function placeFile({ content, isExecutable }: Member & { kind: "file" }, target: string, backup: string): Placement {
  const existing = infoOf(target);
  if (existing && !existing.isFile) throw new Error(`it is ${existing.isSymlink ? "a link" : "not a file"} here`);
  // Who may read a file stays the user's choice. Only whether it can be run comes from the sandbox.
  const access = (existing?.mode ?? Deno.statSync(content).mode ?? 0o644) & 0o666;
  const wasExecutable = ((existing?.mode ?? 0) & 0o100) !== 0;
  if (existing && wasExecutable === isExecutable && haveSameBytes(content, target)) return { outcome: "unchanged" };
  // Keep the first backup, which is the user's file, if two names in the sandbox map to one file here.
  if (existing && !infoOf(backup)) {
    makeFolder(dirname(backup));
    Deno.copyFileSync(target, backup);
  }
  // A rename leaves no half-written file, and does not write through a hard link.
  // The sandbox chooses the names here, so the temporary one is short and cannot be guessed.
  writeAtomically(target, (temporary) => {
    Deno.copyFileSync(content, temporary);
    Deno.chmodSync(temporary, isExecutable ? access | (access & 0o444) >> 2 : access);
  }, `${dirname(target)}/.agentgrid-${newId(12)}.tmp`);
  return { outcome: existing ? "replaced" : "written" };
}

/** Puts a file or folder at a checked, relative path. A file that it replaces is first copied to `backups`. */
export function placeDownload(
  member: Member,
  path: string,
  { destination, backups }: { destination: string; backups: string },
): Placement {
  const parts = path.split("/");
  try {
    makeFolders(destination, member.kind === "file" ? parts.slice(0, -1) : parts);
    if (member.kind !== "file") return { outcome: "unchanged" };
    return placeFile(member, `${destination}/${path}`, `${backups}/${path}`);
  } catch (error) {
    return { outcome: "refused", reason: messageOf(error) };
  }
}
