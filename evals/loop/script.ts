// What the loop's two entry points share.
import { resolve } from "node:path";
import { AgentgridError, asAgentgridError, messageOf, usageError } from "../../cli/platform/errors.ts";

export const ROOT = resolve(import.meta.dirname ?? ".", "../..");

export function write(text: string, stream: typeof Deno.stdout = Deno.stdout): void {
  const bytes = new TextEncoder().encode(text);
  for (let at = 0; at < bytes.length;) at += stream.writeSync(bytes.subarray(at));
}

export function print(text: string, stream?: typeof Deno.stdout): void {
  write(`${text}\n`, stream);
}

export function saveResult(name: string, text: string): string {
  Deno.mkdirSync(`${ROOT}/evals/results`, { recursive: true });
  Deno.writeTextFileSync(`${ROOT}/evals/results/${name}`, text);
  return `evals/results/${name}`;
}

/** A path as it was typed: npm runs its scripts at the root, wherever it was called from. */
export function typedPath(path: string): string {
  return resolve(Deno.env.get("INIT_CWD") ?? ".", path);
}

export function repeatsOf(text = "1"): number {
  if (/^[1-9]\d?$/.test(text)) return Number(text);
  throw usageError(`--repeat takes a whole number from 1 to 99, not "${text}"`, "For example: --repeat 3");
}

/** Runs a program, and returns what it printed. A failure carries its complaint. */
export async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  const { success, stdout, stderr } = await new Deno.Command(program, { args, cwd, stdin: "null" }).output();
  if (success) return new TextDecoder().decode(stdout);
  throw new Error(new TextDecoder().decode(stderr).replace(/\n+Stack backtrace:[^]*/, "").trim());
}

export async function main(usage: string, body: () => Promise<number>): Promise<never> {
  if (Deno.args.includes("--help")) {
    print(usage);
    Deno.exit(0);
  }
  try {
    Deno.exit(await body());
  } catch (thrown) {
    const isMisuse = String((thrown as { code?: string }).code).startsWith("ERR_PARSE_ARGS");
    const error = isMisuse ? usageError(messageOf(thrown), usage) : thrown;
    print(error instanceof AgentgridError ? `${error.message}\n${error.hint}` : messageOf(error), Deno.stderr);
    Deno.exit(asAgentgridError(error).exitCode);
  }
}
