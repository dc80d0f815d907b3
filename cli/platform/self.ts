import { unlessMissing } from "./files.ts";

const V8_FLAGS = "--v8-flags=" + [
  // With the young generation at this size, a short command ends before its first garbage collection.
  "--min-semi-space-size=8",
  "--max-semi-space-size=8",
  // A server collects its garbage when its heap has doubled. V8 would let it grow fourfold.
  "--heap-growing-percent=100",
  // On heaps as small as ours, helper threads only add to the processor time of a full collection.
  "--no-concurrent-marking",
  "--no-parallel-marking",
  "--no-concurrent-sweeping",
  "--no-parallel-compaction",
  "--no-parallel-pointer-update",
  // A short command ends before it would gain from machine code, so V8 waits longer before it makes any.
  "--baseline-batch-compilation-threshold=200000",
  "--invocation-count-for-maglev=900",
].join(",");
/** Without the last, a server that listens for aborted requests prints a warning. */
const DENO_FLAGS = ["--allow-all", "--no-config", "--unstable-no-legacy-abort"];

/** For the single binary. */
export const RUNTIME_FLAGS = [...DENO_FLAGS, V8_FLAGS];

/**
 * The arguments to `deno` that run the bundle, shared by the launcher and by the program when it starts itself.
 * `--no-lazy` gets every function into Deno's code cache. The binary has no such cache of its chunks.
 */
export const DENO_RUN = ["run", "--quiet", ...DENO_FLAGS, `${V8_FLAGS},--no-lazy`];

export interface Installation {
  method: "binary" | "homebrew" | "bundle" | "npm" | "checkout";
  /** What starts the program, now and after an update. For a checkout, the entry module. */
  path: string;
}

/** Defined by the build of a bundle that is installed away from its checkout. */
declare const STAMPED_INSTALLATION: Installation | undefined;

export function installationOfBinary(executable: string): Installation {
  // Linux adds this word once an update has replaced the file of a running process.
  const started = executable.replace(/ \(deleted\)$/, "");
  const path = unlessMissing(() => Deno.realPathSync(started)) ?? started;
  // Homebrew deletes a version's folder on upgrade, and keeps `opt` pointing at the current one.
  const prefix = /^(.*)\/Cellar\/agentgrid\/[^/]+\/bin\/agentgrid$/.exec(path)?.[1];
  return prefix === undefined
    ? { method: "binary", path }
    : { method: "homebrew", path: `${prefix}/opt/agentgrid/bin/agentgrid` };
}

export function installation(): Installation {
  if (Deno.build.standalone) return installationOfBinary(Deno.execPath());
  if (typeof STAMPED_INSTALLATION !== "undefined") return STAMPED_INSTALLATION;
  return { method: "checkout", path: decodeURIComponent(new URL(Deno.mainModule).pathname) };
}

/** The command that starts this program again. It is stored in hooks and settings, so it outlasts an update. */
export function selfCommand(): string[] {
  const { method, path } = installation();
  return method === "checkout" ? [Deno.execPath(), ...DENO_RUN, path] : [path];
}
