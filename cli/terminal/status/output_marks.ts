import { scanMarks } from "../../agents/marks.ts";
import { readRange, statOf } from "../../platform/files.ts";
import type { ScannedMarks } from "../panes/records.ts";

const decoder = new TextDecoder();

/** Brings marks up to date with a pane's output log, reading only what is new. Returns `before` if nothing is. */
export function updateMarks(log: string, before: ScannedMarks | null): ScannedMarks | null {
  const info = statOf(log);
  if (!info || (info.size === (before?.offset ?? 0) && (!before || info.ino === before.inode))) return before;
  if (info.ino === before?.inode) return scanFile(log, info, before);

  const rotated = statOf(`${log}.1`);
  if (!rotated) return scanFile(log, info, { ...before, offset: 0 });
  const offset = rotated.ino === before?.inode ? before.offset ?? 0 : 0;
  return scanFile(log, info, { ...scanFile(`${log}.1`, rotated, { ...before, offset }), offset: 0 });
}

function scanFile(path: string, info: Deno.FileInfo, before: ScannedMarks): ScannedMarks {
  const start = Math.min(before.offset ?? 0, info.size);
  const bytes = readRange(path, start, info.size);
  const writtenAt = info.mtime?.getTime() ?? Date.now();
  const { marks, rest } = scanMarks(before, decoder.decode(bytes), writtenAt);
  // An unfinished sequence starts at the last escape, or at the one before if the last begins its terminator.
  const lastEscape = bytes.lastIndexOf(0x1b, rest.length > 1 ? -2 : -1);
  return { ...marks, writtenAt, inode: info.ino ?? 0, offset: start + (rest ? lastEscape : bytes.length) };
}
