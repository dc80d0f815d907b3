// A process can end, or turn out to be another user's, between any two reads.
import { unlessUnreadable } from "../files.ts";
import type { ProcessInfo, ProcessSource } from "./source.ts";

const MILLISECONDS_PER_TICK = 10;
/** An exec takes about a millisecond, unless the machine is busy. */
const EXEC_MS = 1000;
const KERNEL_THREAD = 0x200000;
/** Where `statFields` has the address at which each list starts. The next field is where it ends. */
const LIST_BOUNDS = { cmdline: 46, environ: 48 };
/** The most that Linux passes to a program. Only the pages that are written take memory. */
const LIST_BYTES = 6 * 1024 * 1024;

type List = keyof typeof LIST_BOUNDS;

const buffer = new Uint8Array(1024);
let listBuffer: Uint8Array | undefined;
const decoder = new TextDecoder();

/** The first fields of /proc/PID/stat from the name on, which may itself hold spaces and brackets. */
function statFields(pid: number, count: number): string[] | undefined {
  return unlessUnreadable(() => {
    using file = Deno.openSync(`/proc/${pid}/stat`);
    const text = decoder.decode(buffer.subarray(0, file.readSync(buffer) ?? 0));
    const nameEnd = text.lastIndexOf(")");
    return [text.slice(text.indexOf("(") + 1, nameEnd), ...text.slice(nameEnd + 2).split(" ", count - 1)];
  });
}

/** Whether the list is empty for good, and not only because the process is in the middle of an exec. */
function isTrulyEmpty(pid: number, list: List): boolean {
  const fields = statFields(pid, 50);
  if (!fields || fields[1] === "Z" || Number(fields[7]) & KERNEL_THREAD) return true;
  const isLoaded = fields[24] !== "0";
  return isLoaded && fields[LIST_BOUNDS[list]] === fields[LIST_BOUNDS[list] + 1];
}

/** One call reads it all, since an exec between two calls would cut it short. */
function readList(pid: number, list: List): string {
  using file = Deno.openSync(`/proc/${pid}/${list}`);
  listBuffer ??= new Uint8Array(LIST_BYTES);
  return decoder.decode(listBuffer.subarray(0, file.readSync(listBuffer) ?? 0));
}

/** It waits for an exec to end, or Codex would seem to be gone while its launcher becomes the real program. */
function nulSeparated(pid: number, list: List): string[] | undefined {
  return unlessUnreadable(() => {
    const deadline = Date.now() + EXEC_MS;
    let text: string;
    while ((text = readList(pid, list)) === "" && !isTrulyEmpty(pid, list) && Date.now() < deadline) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
    return text.replace(/\0+$/, "").split("\0");
  });
}

function info(pid: number): ProcessInfo | undefined {
  const [name = "", state, parent, group, , , foreground] = statFields(pid, 7) ?? [];
  if (!state || state === "Z") return undefined;
  const ids = { pid, parent: Number(parent), group: Number(group), foregroundGroup: Number(foreground) };
  return { ...ids, name, isStopped: state === "T", isRunnable: state === "R" || state === "D" };
}

export const procfs: ProcessSource = {
  info,
  all: () => Array.from(Deno.readDirSync("/proc")).flatMap(({ name }) => (/^\d+$/.test(name) && info(+name)) || []),
  argv: (pid) => nulSeparated(pid, "cmdline") ?? [],
  startedAt(pid) {
    const ticks = statFields(pid, 21)?.[20];
    const bootedAt = Date.now() - parseFloat(Deno.readTextFileSync("/proc/uptime")) * 1000;
    return ticks === undefined ? undefined : bootedAt + Number(ticks) * MILLISECONDS_PER_TICK;
  },
  environment(pid) {
    const entries = nulSeparated(pid, "environ");
    return entries && Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)));
  },
  folder: (pid) => unlessUnreadable(() => Deno.realPathSync(`/proc/${pid}/cwd`)),
  openFiles(pid) {
    const descriptors = unlessUnreadable(() => Array.from(Deno.readDirSync(`/proc/${pid}/fd`))) ?? [];
    return descriptors.flatMap(({ name }) =>
      unlessUnreadable(() => Deno.readLinkSync(`/proc/${pid}/fd/${name}`)) ?? []
    );
  },
};
