import { unlessUnreadable } from "./files.ts";
import { delay } from "./time.ts";

const FILES_AT_ONCE = 2000;

/** The last change in a folder, ignored files included, as a long build makes them. One dated in the future is no sign. */
export async function lastWriteIn(root: string, signal: AbortSignal): Promise<number> {
  let latest = 0;
  const paths = [root];
  for (let seen = 1, path; (path = paths.pop()); seen++) {
    const at = path;
    const info = unlessUnreadable(() => Deno.lstatSync(at));
    const time = info?.ctime?.getTime() ?? 0;
    if (time <= Date.now()) latest = Math.max(latest, time);
    const names = info?.isDirectory ? unlessUnreadable(() => Array.from(Deno.readDirSync(at))) ?? [] : [];
    for (const { name } of names) paths.push(`${at}/${name}`);
    if (seen % FILES_AT_ONCE === 0) await delay(0);
    signal.throwIfAborted();
  }
  return latest;
}
