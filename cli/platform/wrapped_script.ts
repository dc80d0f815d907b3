import type { Output } from "./context.ts";
import { DRAIN_MS, type ProcessGuard } from "./process_guard.ts";
import { abortable, pause } from "./time.ts";

/** The wrapper exited without starting its shell. The message is its stderr. */
export class WrapperError extends Error {}

function killGroup(leader: number): void {
  try {
    Deno.kill(-leader, "SIGKILL");
  } catch {
    // The whole group has already exited.
  }
}

/**
 * Runs a shell script under a wrapper program, with an empty environment, and returns its exit code. The script is sent
 * on stdin, so it shows on no command line. It is sent only once the shell has printed a byte, so a wrapper that fails
 * or is killed half-way runs none of it. The rest of the process group is killed at the end. A `guard` also
 * ends what has left the group, and does so even if we are killed.
 */
export async function runWrapped(
  [wrapper, ...args]: readonly [string, ...string[]],
  script: string,
  { output, signal, guard }: { output: Output; signal: AbortSignal; guard?: ProcessGuard },
): Promise<number> {
  signal.throwIfAborted();
  const child = new Deno.Command(wrapper, {
    args: [...args, "/bin/sh", "-c", "printf .; exec /bin/sh -s"],
    cwd: "/",
    clearEnv: true,
    env: guard?.variables ?? {},
    detached: true,
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const holding = guard?.hold(child.pid);
  async function stop(): Promise<void> {
    // The guard goes first, since it follows parentage.
    await guard?.[Symbol.asyncDispose]();
    killGroup(child.pid);
  }
  const ended = child.status.finally(stop);
  const leaving = new AbortController();
  const stdin = child.stdin.getWriter();

  async function pass(stream: "stdout" | "stderr"): Promise<void> {
    for await (const bytes of child[stream]) await output(stream, bytes);
  }
  async function runScript(): Promise<number> {
    await holding;
    const greeting = child.stdout.getReader();
    if ((await greeting.read()).done) throw new WrapperError((await new Response(child.stderr).text()).trim());
    greeting.releaseLock();
    // As one block, it is read to its end before any of it runs.
    const fed = stdin.write(new TextEncoder().encode(`{\n${script}\n} </dev/null\n`)).then(() => stdin.close());
    const passed = Promise.all([pass("stdout"), pass("stderr")]);
    const drained = guard ? Promise.race([passed, ended.then(() => pause(DRAIN_MS, leaving.signal))]) : passed;
    const [{ code }] = await Promise.all([ended, fed, drained]);
    return code;
  }

  try {
    return await abortable(runScript(), signal);
  } catch (error) {
    await stop();
    stdin.abort().catch(() => {});
    await ended;
    throw error;
  } finally {
    leaving.abort();
  }
}
