import { unlessMissing } from "../files.ts";
import { basename } from "../paths.ts";
import type { ProcessInfo, ProcessSource } from "./source.ts";

interface Row extends ProcessInfo {
  startedAt: number;
  argv: string[];
}

function output(program: string, args: string[]): string {
  const result = unlessMissing(() => new Deno.Command(program, { args, stderr: "null" }).outputSync());
  return new TextDecoder().decode(result?.stdout);
}

/** `[[DAYS-]HOURS:]MINUTES:SECONDS` in milliseconds. */
function elapsed(text: string): number {
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = text.split(/[-:]/).map(Number).reverse();
  return (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
}

function readRows(): Map<number, Row> {
  const columns = ["pid", "ppid", "pgid", "tpgid", "stat", "etime", "args"].flatMap((name) => ["-o", `${name}=`]);
  const rows = new Map<number, Row>();
  for (const line of output("ps", ["-A", "-ww", ...columns]).split("\n")) {
    const [pid, parent, group, foreground, state, age, ...argv] = line.trim().split(/\s+/);
    if (!age || state?.startsWith("Z")) continue;
    rows.set(Number(pid), {
      pid: Number(pid),
      name: basename(argv[0] ?? "").replace(/^-/, ""),
      isStopped: state?.startsWith("T") ?? false,
      parent: Number(parent),
      group: Number(group),
      foregroundGroup: Number(foreground),
      // ps counts whole seconds. Erring early keeps a process's first turn within its life.
      startedAt: Date.now() - elapsed(age) - 1000,
      argv,
    });
  }
  return rows;
}

function pathsHeldBy(pid: number, filter: string[]): string[] {
  return output("lsof", ["-n", "-P", "-Fn", "-p", String(pid), ...filter]).split("\n")
    .flatMap((line) => line.startsWith("n/") ? line.slice(1) : []);
}

/** For systems without /proc, such as macOS: one snapshot from ps, and open files from lsof. */
export function psSnapshot(): ProcessSource {
  let rows: Map<number, Row> | undefined;
  const table = (): Map<number, Row> => rows ??= readRows();
  return {
    all: () => [...table().values()],
    info: (pid) => table().get(pid),
    argv: (pid) => table().get(pid)?.argv ?? [],
    startedAt: (pid) => table().get(pid)?.startedAt,
    environment: () => undefined,
    folder: (pid) => pathsHeldBy(pid, ["-a", "-d", "cwd"])[0],
    openFiles: (pid) => pathsHeldBy(pid, []),
  };
}
