import type { Context, Output } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { findProgram } from "../platform/files.ts";
import { newId } from "../platform/ids.ts";
import { dirname } from "../platform/paths.ts";
import { shellQuote } from "../platform/shell.ts";
import { delay } from "../platform/time.ts";
import { runWrapped, WrapperError } from "../platform/wrapped_script.ts";
import { BUBBLEWRAP } from "./bubblewrap.ts";
import { type Plan, privatePaths } from "./confinement.ts";
import type { Sandbox, Variables } from "./sandbox.ts";
import { SEATBELT } from "./seatbelt.ts";
import { type Tree, type TreeEntry, unreadable } from "./upload.ts";

const IS_MACOS = Deno.build.os === "darwin";
export const CONFINEMENT = IS_MACOS ? SEATBELT : BUBBLEWRAP;
export const LOCAL_PROGRAM = CONFINEMENT.program;
const SEARCH_PATH = `${
  IS_MACOS ? "/opt/homebrew/bin:" : ""
}/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin`;
/** Copying is synchronous, which is faster, and pauses this often to notice Ctrl-C. */
const PAUSE_EVERY_MS = 100;

function copyEntry(kind: TreeEntry["kind"], from: string, to: string): void {
  Deno.mkdirSync(kind === "folder" ? to : dirname(to), { recursive: true });
  if (kind === "link") Deno.symlinkSync(Deno.readLinkSync(from), to);
  if (kind !== "file") return;
  Deno.copyFileSync(from, to);
  // Keep modification times, which build tools such as make depend on.
  const { mtime } = Deno.statSync(from);
  if (mtime) Deno.utimeSync(to, mtime, mtime);
}

async function copyTree({ root, entries }: Tree, destination: string, signal: AbortSignal): Promise<void> {
  let pausedAt = performance.now();
  for (const { path, kind } of entries) {
    try {
      copyEntry(kind, `${root}/${path}`, `${destination}/${path}`);
    } catch (error) {
      throw unreadable(error);
    }
    if (performance.now() - pausedAt < PAUSE_EVERY_MS) continue;
    await delay(0);
    signal.throwIfAborted();
    pausedAt = performance.now();
  }
}

/** A confined process on this machine. Its files lie in `scratch`, and go with it. */
export async function startLocal(
  context: Context,
  { scratch, uploaded, hasNetwork }: { scratch: string; uploaded: string | undefined; hasNetwork: boolean },
): Promise<Sandbox> {
  const { signal } = context;
  const { program, hints, plan } = CONFINEMENT;
  const unavailable = (reason: string, hint: string): AgentgridError =>
    new AgentgridError("sandbox_unavailable", `Nothing was run: ${reason}`, { hint });
  // Looked up from the root, so that a `.` on PATH cannot pick a program out of the untrusted project.
  const wrapper = findProgram(program, context.env.PATH, "/");
  if (!wrapper) throw unavailable(`the local sandbox needs ${program}, which is not installed`, hints.missing);

  const folders = { work: `${scratch}/work`, home: `${scratch}/home`, tmp: `${scratch}/tmp` };
  for (const folder of Object.values(folders)) Deno.mkdirSync(folder);
  const planNow = (): Plan => plan({ folders, hidden: privatePaths(context, uploaded), hasNetwork });
  let { args, inside } = planNow();
  const defaults = {
    PATH: SEARCH_PATH,
    HOME: inside.home,
    TMPDIR: inside.tmp,
    LANG: IS_MACOS ? "en_US.UTF-8" : "C.UTF-8",
  };
  const shell = findProgram("bash", SEARCH_PATH, "/") ?? "/bin/sh";

  const run = (line: string, variables: Variables, output: Output): Promise<number> => {
    const script = [
      `cd ${shellQuote(inside.work)} || exit`,
      "unset OLDPWD",
      ...Object.entries({ ...defaults, ...variables }).map(([name, value]) => `export ${name}=${shellQuote(value)}`),
      `exec ${shell} -c -- ${shellQuote(line)}`,
    ];
    return runWrapped([wrapper, ...args], script.join("\n"), { output, signal }).catch((error) => {
      if (!(error instanceof WrapperError)) throw error;
      // A path to be hidden may have gone since the plan was made, and cannot be mounted over. Nothing has run yet.
      const fresh = planNow();
      if (fresh.args.join("\0") !== args.join("\0")) {
        ({ args, inside } = fresh);
        return run(line, variables, output);
      }
      throw unavailable(`${program} could not start a sandbox (${error.message})`, hints.refused);
    });
  };

  // Run a no-op first, so that a sandbox that cannot start fails before a long copy.
  await run(":", {}, () => {});
  return {
    id: `local-${newId(8)}`,
    upload: (tree) => copyTree(tree, folders.work, signal),
    run,
    fetch: (line, output) => run(line, {}, output),
    destroy: () => Promise.resolve(),
  };
}
