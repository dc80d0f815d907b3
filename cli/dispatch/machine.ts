// What a long run needs of the machine: that it stays awake, and has memory for another agent.
import { findProgram, readText, unlessUnreadable } from "../platform/files.ts";
import { definedVariables } from "../platform/programs.ts";
import type { Environment } from "../platform/state_folder.ts";

const MEGABYTE = 1024 * 1024;
/** What is left for checks, and for the person. */
const SPARE_BYTES = 512 * MEGABYTE;
/** About what a program takes once it has started up. */
export const PROGRAM_BYTES = { agent: 400 * MEGABYTE, command: 20 * MEGABYTE };

/** Each holds off sleep for as long as the command after it runs. */
const INHIBITORS = [
  ["caffeinate", "-is"],
  ["systemd-inhibit", "--what=sleep", "--who=agentgrid", "--why=A dispatch is running"],
];

function inhibitorFor({ PATH }: Environment): string[] | undefined {
  return INHIBITORS.find(([program = ""]) => findProgram(program, PATH, "/"));
}

/** Until it is disposed of, or this process dies. A system may refuse, as for a closed lid or a remote login. */
export function markFollowed(env: Environment): Disposable | undefined {
  const inhibitor = inhibitorFor(env);
  if (!inhibitor) return undefined;
  const child = new Deno.Command("/usr/bin/env", {
    args: [...inhibitor, "cat"],
    cwd: "/",
    clearEnv: true,
    env: definedVariables(env),
    stdin: "piped",
    stdout: "null",
    stderr: "null",
    detached: true,
  }).spawn();
  child.unref();
  return { [Symbol.dispose]: () => void child.stdin.close().catch(() => {}) };
}

/** A container's limit is not in the system's figures. */
function freeInContainer(): number {
  const read = (name: string): string => unlessUnreadable(() => readText(`/sys/fs/cgroup/memory.${name}`)) ?? "";
  const limit = parseInt(read("max"));
  return limit ? limit - Number(/^anon (\d+)/m.exec(read("stat"))?.[1] ?? 0) : Infinity;
}

/** The bytes that new agents may take. */
export function spareMemory(): number {
  return Math.min(Deno.systemMemoryInfo().available || Infinity, freeInContainer()) - SPARE_BYTES;
}
