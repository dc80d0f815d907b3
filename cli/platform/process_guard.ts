// Running a program that must not outlive its caller, even one that is killed with -9.
import { definedVariables, feed } from "./programs.ts";
import type { Environment } from "./state_folder.ts";

const STDERR_LIMIT = 4000;
/** How long output may stay open after the end, held by a descendant that got away. */
export const DRAIN_MS = 2000;

/**
 * Reads the program's pid, and waits for its stdin to close, which the system does for us if we die.
 *
 * Programs put commands in process groups of their own, so it follows parentage too, and on Linux a variable that an
 * orphan still carries. It stops all that it finds before it kills any, so that none can start another unseen.
 */
const GUARD = `
mark=$1 scratch=$2
family() {
  marked=$(grep -lsF "$mark" /proc/[0-9]*/environ | cut -d/ -f3 | tr '\\n' ' ')
  ps -A -o pid= -o ppid= -o pgid= | awk -v leader="$leader" -v marked="$marked" '
    { parent[$1] = $2; if ($3 == leader) found[$1] }
    END {
      for (count = split(marked, pids); count > 0; count--) found[pids[count]]
      do {
        grew = 0
        for (pid in parent) if (!(pid in found) && (parent[pid] in found)) { found[pid]; grew = 1 }
      } while (grew)
      for (pid in found) print pid
    }' | sort
}
if read -r leader; then
  read -r _
  # Most programs have ended, and left nothing to look for.
  if kill -s STOP -- "-$leader" || grep -qsF "$mark" /proc/[0-9]*/environ; then
    stopped=
    for _ in 1 2 3 4 5; do
      found=$(family)
      [ "$found" = "$stopped" ] && break
      stopped=$found
      kill -s STOP $stopped
    done
    kill -s KILL -- "-$leader" $stopped
  fi
fi
[ -z "$scratch" ] || rm -rf -- "$scratch"`;

export interface GuardedRun {
  args: readonly string[];
  cwd: string;
  env: Environment;
  input: string;
  signal: AbortSignal;
  /** Takes its stdout, as that comes. */
  onOutput(text: string): void;
}

export interface Exit {
  code: number;
  /** The end of its stderr. */
  stderr: string;
}

/** Holds a program and a scratch folder. Once it is disposed of, or we die, both go, with all the program started. */
export class ProcessGuard {
  readonly #id = crypto.randomUUID();
  readonly #guard: Deno.ChildProcess;
  readonly #guardInput: WritableStreamDefaultWriter<Uint8Array>;
  #stopping: Promise<unknown> | undefined;

  constructor(scratch = "") {
    this.#guard = new Deno.Command("/bin/sh", {
      args: ["-c", GUARD, "agentgrid-guard", this.#id, scratch],
      cwd: "/",
      clearEnv: true,
      env: { PATH: `/usr/bin:/bin:${Deno.env.get("PATH") ?? ""}` },
      stdin: "piped",
      stdout: "null",
      stderr: "null",
      detached: true,
    }).spawn();
    this.#guardInput = this.#guard.stdin.getWriter();
  }

  /** For the environment of the program that is held. */
  get variables(): Record<string, string> {
    return { AGENTGRID_GUARD: this.#id };
  }

  /** Holds a program that leads its own process group. */
  hold(pid: number): Promise<void> {
    return this.#guardInput.write(new TextEncoder().encode(`${pid}\n`));
  }

  /** Starts a program with all its streams piped, and holds it. Its orphans are found only if `env` has `variables`. */
  async start(
    program: string,
    { args, cwd, env }: Pick<GuardedRun, "args" | "cwd" | "env">,
  ): Promise<Deno.ChildProcess> {
    const child = new Deno.Command(program, {
      args: [...args],
      cwd,
      clearEnv: true,
      env: definedVariables(env),
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
      detached: true,
    }).spawn();
    await this.hold(child.pid);
    return child;
  }

  /** Resolves when nothing of the program is left. If `signal` aborts, it throws the reason at that point instead. */
  async run(program: string, { args, cwd, env, input, signal, onOutput }: GuardedRun): Promise<Exit> {
    signal.throwIfAborted();
    // It gets its input only once the guard knows of it.
    const child = await this.start(program, { args, cwd, env: { ...env, ...this.variables } });
    feed(child, input);

    let stderr = "";
    const draining = new AbortController();
    const read = (stream: ReadableStream<BufferSource>, write: (text: string) => void): Promise<void> =>
      stream.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }), { signal: draining.signal })
        .catch((error) => draining.signal.aborted ? undefined : Promise.reject(error));
    const reading = Promise.all([
      read(child.stdout, (text) => signal.aborted || onOutput(text)),
      read(child.stderr, (text) => stderr = (stderr + text).slice(-STDERR_LIMIT)),
    ]);
    const stop = (): Promise<unknown> => this.#stop();
    reading.catch(stop);
    signal.addEventListener("abort", stop);
    if (signal.aborted) stop();

    const { code } = await child.status;
    signal.removeEventListener("abort", stop);
    await stop();
    const timer = setTimeout(() => draining.abort(), DRAIN_MS);
    await reading.finally(() => clearTimeout(timer));
    signal.throwIfAborted();
    return { code, stderr };
  }

  #stop(): Promise<unknown> {
    return this.#stopping ??= Promise.allSettled([this.#guardInput.close(), this.#guard.status]);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#stop();
  }
}

export function byLine(onLine: (line: string) => unknown): (text: string) => void {
  let unfinished = "";
  return (text) => {
    const lines = text.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) onLine(line);
  };
}
