// Helpers for running external programs.
import type { Environment } from "./state_folder.ts";

export function definedVariables(env: Environment): Record<string, string> {
  return Object.fromEntries(Object.entries(env).flatMap(([name, value]) => value === undefined ? [] : [[name, value]]));
}

export function pickVariables(env: Environment, isWanted: (name: string) => boolean): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => value !== undefined && isWanted(name)));
}

export interface RunOptions {
  env: Environment;
  cwd?: string;
  limitMs: number;
}

/** For a shell that leads its own process group: the whole group ends with the body, or when time is up. */
function withTimeLimit(limitMs: number, body: string): string {
  return `(sleep ${limitMs / 1000}; kill -s KILL -- -$$) </dev/null >/dev/null 2>&1 &\n${body}\nkill -s KILL -- -$$`;
}

/** What a program prints, or undefined if it fails or overruns. Nothing that it started is left. */
export async function outputOf(
  argv: readonly string[],
  { env, cwd, limitMs }: RunOptions,
): Promise<string | undefined> {
  const { stdout } = await new Deno.Command("/bin/sh", {
    args: ["-c", withTimeLimit(limitMs, '"$@" && printf "\\nok"'), "sh", ...argv],
    cwd: cwd ?? "/",
    clearEnv: true,
    env: definedVariables(env),
    stdin: "null",
    stderr: "null",
    detached: true,
  }).output();
  return /^(.*)\nok$/s.exec(new TextDecoder().decode(stdout))?.[1];
}

/** Starts a shell script that may outlive this process, and never holds it up. It gets `args` as `"$@"`. */
export function startScript(script: string, args: readonly string[], { env, limitMs }: RunOptions): void {
  new Deno.Command("/bin/sh", {
    args: ["-c", withTimeLimit(limitMs, script), "sh", ...args],
    cwd: "/",
    clearEnv: true,
    env: definedVariables(env),
    stdin: "null",
    stdout: "null",
    stderr: "inherit",
    detached: true,
  }).spawn().unref();
}

/** Runs a shell command with its output shown to the user. All of it goes to stderr, since stdout is for our result. */
export async function runVisibly(
  line: string,
  env: Environment,
  { takesInput }: { takesInput: boolean },
): Promise<number> {
  const { code } = await new Deno.Command("/bin/sh", {
    args: ["-c", `exec >&2\n${line}`],
    clearEnv: true,
    env: definedVariables(env),
    stdin: takesInput ? "inherit" : "null",
    stdout: "null",
    stderr: "inherit",
  }).spawn().status;
  return code;
}

/** Hands the terminal to a program until it exits. */
export async function runInForeground(
  program: string,
  { args = [], env, cwd }: { args?: string[]; env: Environment; cwd: string },
): Promise<number> {
  const ignore = (): void => {};
  Deno.addSignalListener("SIGINT", ignore);
  const { code } = await new Deno.Command(program, { args, cwd, clearEnv: true, env: definedVariables(env) }).spawn()
    .status;
  Deno.removeSignalListener("SIGINT", ignore);
  return code;
}

export async function feed(child: Deno.ChildProcess, input: string): Promise<void> {
  const writer = child.stdin.getWriter();
  try {
    await writer.write(new TextEncoder().encode(input));
    await writer.close();
  } catch {
    // The child stopped reading. Its exit code and stderr say why.
  }
}

/** Copies with whichever clipboard program is installed. On Linux that program keeps running to hold the text. */
export function copyToClipboard(text: string, env: Environment): void {
  const script =
    'for copier in pbcopy wl-copy "xclip -selection clipboard"; do printf %s "$1" | $copier && break; done';
  const streams = { stdin: "null", stdout: "null", stderr: "null" } as const;
  new Deno.Command("/bin/sh", {
    args: ["-c", script, "sh", text],
    clearEnv: true,
    env: definedVariables(env),
    detached: true,
    ...streams,
  })
    .spawn().unref();
}

async function bytesOf(stream: ReadableStream<Uint8Array>): Promise<Uint8Array> {
  const chunks = await Array.fromAsync(stream);
  const bytes = new Uint8Array(chunks.reduce((size, { length }) => size + length, 0));
  chunks.reduce((at, chunk) => (bytes.set(chunk, at), at + chunk.length), 0);
  return bytes;
}

/** `child.output()` starts 2 ms sooner, but holds 128 kB a call until a full garbage collection, which swells a server. */
let quickCollections = 8;

export async function collect(
  child: Deno.ChildProcess,
): Promise<Deno.CommandStatus & Record<"stdout" | "stderr", Uint8Array>> {
  if (quickCollections-- > 0) return await child.output();
  const [status, stdout, stderr] = await Promise.all([child.status, bytesOf(child.stdout), bytesOf(child.stderr)]);
  return { ...status, stdout, stderr };
}

/** Starts a program with piped stdin and stdout, and our stderr. It must exit when its stdin closes. */
export function startPiped(
  [program = "", ...args]: readonly string[],
  { env, cwd }: Omit<RunOptions, "limitMs">,
): Deno.ChildProcess {
  const streams = { stdin: "piped", stdout: "piped", stderr: "inherit" } as const;
  return new Deno.Command(program, {
    args,
    cwd,
    clearEnv: true,
    env: definedVariables(env),
    detached: true,
    ...streams,
  })
    .spawn();
}
