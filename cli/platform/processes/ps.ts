import { unlessMissing } from "../files.ts";
import { basename } from "../paths.ts";
import type { ProcessInfo, ProcessSource } from "./source.ts";

interface Row extends Omit<ProcessInfo, "name"> {
  startedAt: number;
  words: string[];
}

const UTF8_LOCALE = Deno.build.os === "darwin" ? "en_US.UTF-8" : "C.UTF-8";
/** A path with more spaces than this is not looked for. */
const MAX_SPACES_IN_PATH = 8;

function output(program: string, args: string[]): string {
  // lsof is in /usr/sbin, which hosts leave off PATH. In the C locale both programs garble letters outside ASCII.
  const env = { PATH: `${Deno.env.get("PATH")}:/bin:/usr/bin:/usr/sbin`, LC_ALL: UTF8_LOCALE };
  const result = unlessMissing(() => new Deno.Command(program, { args, env, stderr: "null" }).outputSync());
  return new TextDecoder().decode(result?.stdout);
}

/** `[[DAYS-]HOURS:]MINUTES:SECONDS` in milliseconds. */
function elapsed(text: string): number {
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = text.split(/[-:]/).map(Number).reverse();
  return (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
}

function isFile(path: string): boolean {
  try {
    return Deno.statSync(path).isFile;
  } catch {
    // Arbitrary arguments are tried as paths, so one may be too long or not permitted.
    return false;
  }
}

/** ps runs arguments together. Words that spell a file's path are one, as in `node /Users/a b/bin/codex`. */
function argvOf(words: readonly string[]): string[] {
  const argv: string[] = [];
  for (let at = 0; at < words.length;) {
    const counts = words[at]?.startsWith("/")
      ? words.slice(at, at + MAX_SPACES_IN_PATH + 1).map((_, more) => more + 1)
      : [];
    const count = counts.find((count) => isFile(words.slice(at, at + count).join(" "))) ?? 1;
    argv.push(words.slice(at, at += count).join(" "));
  }
  return argv;
}

/** The name is computed lazily, since few are read and each costs a file system call. */
function infoOf(row: Row): ProcessInfo {
  return {
    ...row,
    get name(): string {
      return basename(argvOf(row.words)[0] ?? "").replace(/^-/, "");
    },
  };
}

function readRows(): Map<number, Row> {
  const columns = ["pid", "ppid", "pgid", "tpgid", "stat", "etime", "args"].flatMap((name) => ["-o", `${name}=`]);
  const rows = new Map<number, Row>();
  for (const line of output("ps", ["-A", "-ww", ...columns]).split("\n")) {
    const [pid, parent, group, foreground, state, age, ...words] = line.trim().split(/\s+/);
    if (!age || state?.startsWith("Z")) continue;
    rows.set(Number(pid), {
      pid: Number(pid),
      isStopped: state?.startsWith("T") ?? false,
      isRunnable: /^[RDU]/.test(state ?? ""),
      parent: Number(parent),
      group: Number(group),
      foregroundGroup: Number(foreground),
      // ps counts whole seconds. Erring early keeps a process's first turn within its life.
      startedAt: Date.now() - elapsed(age) - 1000,
      words,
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
    all: () => [...table().values()].map(infoOf),
    info(pid) {
      const row = table().get(pid);
      return row && infoOf(row);
    },
    argv: (pid) => argvOf(table().get(pid)?.words ?? []),
    startedAt: (pid) => table().get(pid)?.startedAt,
    environment: () => undefined,
    folder: (pid) => pathsHeldBy(pid, ["-a", "-d", "cwd"])[0],
    openFiles: (pid) => pathsHeldBy(pid, []),
  };
}
