// A process can end, or turn out to be another user's, between any two reads.
import { unlessUnreadable } from "../files.ts";
import type { ProcessInfo, ProcessSource } from "./source.ts";

const MILLISECONDS_PER_TICK = 10;
const buffer = new Uint8Array(1024);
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

function nulSeparated(path: string): string[] | undefined {
  return unlessUnreadable(() => Deno.readTextFileSync(path).replace(/\0+$/, "").split("\0"));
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
  argv: (pid) => nulSeparated(`/proc/${pid}/cmdline`) ?? [],
  startedAt(pid) {
    const ticks = statFields(pid, 21)?.[20];
    const bootedAt = Date.now() - parseFloat(Deno.readTextFileSync("/proc/uptime")) * 1000;
    return ticks === undefined ? undefined : bootedAt + Number(ticks) * MILLISECONDS_PER_TICK;
  },
  environment(pid) {
    const entries = nulSeparated(`/proc/${pid}/environ`);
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
