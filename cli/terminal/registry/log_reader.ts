import type { Context } from "../../platform/context.ts";
import { escapeStripper } from "../../platform/escapes.ts";
import { readRange, statOf } from "../../platform/files.ts";

/** Gives what is new in an agent's log each time that it is called, as plain text. */
export function logReader({ state }: Context, id: string): () => string {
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
          info.ino === position.inode ? Math.min(position.offset, info.size) : 0,
          info.size,
        );
        position = { inode: info.ino ?? 0, offset: info.size };
        return strip(decoder.decode(bytes, { stream: true }));
      },
    ).join("");
  };
}
