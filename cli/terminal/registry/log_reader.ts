import type { Context } from "../../platform/context.ts";
import { escapeStripper } from "../../platform/escapes.ts";
import { readRange, replaceFile, statOf } from "../../platform/files.ts";

const KEPT_BYTES = 256_000;

/** Gives what is new in an agent's log each time that it is called, as plain text. */
export function logReader({ state }: Context, id: string, mostBytes = Infinity): () => string {
  const [strip, decoder] = [escapeStripper(), new TextDecoder()];
  const log = state.outputLog(id);
  let position = { inode: -1, offset: 0 };
  return () => {
    const files = [`${log}.1`, log].flatMap((path) =>
      statOf(path) ? { path, info: statOf(path) as Deno.FileInfo } : []
    );
    return files.slice(Math.max(0, files.findIndex(({ info }) => info.ino === position.inode))).map(
      ({ path, info }) => {
        const bytes = readRange(
          path,
          Math.max(info.size - mostBytes, info.ino === position.inode ? Math.min(position.offset, info.size) : 0),
          info.size,
        );
        position = { inode: info.ino ?? 0, offset: info.size };
        return strip(decoder.decode(bytes, { stream: true }));
      },
    ).join("");
  };
}

/** The logs of an agent's runs as one text. */
export function joinLogs(runs: readonly string[]): string {
  return runs.filter(Boolean).map((run, at, all) => at < all.length - 1 ? run.replace(/\n?$/, "\n") : run).join("");
}

/** Keeps the end of the output of a task's agents, whose folders are about to be removed. `ids` is oldest first. */
export function keepTaskLog(context: Context, ids: readonly string[]): void {
  const text = joinLogs(ids.map((id) => logReader(context, id, KEPT_BYTES)())).slice(-KEPT_BYTES).toWellFormed();
  if (text) replaceFile(`${context.state.taskLogs}/${ids[0]}`, text);
}
