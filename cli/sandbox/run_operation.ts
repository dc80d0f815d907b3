import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { AgentgridError, EXIT, usageError } from "../platform/errors.ts";
import { defineOperation, described, optionalText, toggle } from "../platform/operation.ts";
import { shellLine } from "../platform/shell.ts";
import { backendOf } from "./backend.ts";
import { type Outcome, runInSandbox } from "./lifecycle.ts";
import type { Variables } from "./sandbox.ts";

const START_DROPPED = "Only the last 1 MB of each stream is kept. " +
  "For all of it, have the command write to a file, and name that in download.";
const DAY_SECONDS = 86_400;
/** Linux takes 128 KB in one argument or variable. */
const LONGEST_TEXT = 100_000;
const SELF_CHECK =
  'echo ok >probe && echo "The sandbox works: $(uname -sm), node $(node -v 2>/dev/null || echo absent)"';

function list(description: string): z.ZodMiniOptional<z.ZodMiniArray<z.ZodMiniString<string>>> {
  return described(z.optional(z.array(z.string())), description);
}

const INPUT = z.object({
  command: list("One argument is a shell line, several are a program and its arguments, none is a self-check"),
  backend: described(
    z.optional(z.enum(["e2b", "local"])),
    "Where to run; by default E2B if E2B_API_KEY is set, else here",
  ),
  upload: optionalText("Copy in this folder, or the current one, without what git ignores"),
  download: list("Bring back this file or folder; repeatable"),
  download_to: optionalText("The folder that downloads go into (default: the current one)"),
  env: list("NAME=VALUE to set. On the command line, NAME alone passes on your own"),
  template: optionalText("The E2B template (default base)"),
  network: toggle("Let the command use the network"),
  timeout: described(
    z._default(z.number().check(z.positive(), z.maximum(DAY_SECONDS)), 600),
    "Give up after this many seconds, with exit code 124 (default 600)",
  ),
});

function checkedText(text: string, what: string): string {
  if (text.includes("\0")) throw usageError(`${what} has a NUL character`, "No program can be given one.");
  if (new TextEncoder().encode(text).length <= LONGEST_TEXT) return text;
  throw usageError(`${what} is past the limit of 100 KB`, "Put it in a file, and use --upload.");
}

function lineOf(command: readonly string[]): string {
  const line = command.length > 1 ? shellLine(command) : command[0] ?? SELF_CHECK;
  if (line.trim() === "") throw usageError("The command is empty", "Give no command at all for a self-check.");
  return checkedText(line, "The command");
}

/** Errors never quote a setting, since it may be a secret. */
function variablesOf({ env, isTool }: Context, settings: readonly string[]): Variables {
  return Object.fromEntries(settings.map((setting, index) => {
    const what = `--env number ${index + 1}`;
    const [, name, given] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(setting) ?? [];
    if (!name) throw usageError(`${what} does not start with a variable's name`, "For example: --env CI=1");
    // A model could otherwise read any secret of the server's by naming it.
    if (isTool && given === undefined) throw usageError(`${what} has no value`, "Give NAME=VALUE.");
    const value = given ?? (Object.hasOwn(env, name) ? env[name] : undefined);
    if (value === undefined) {
      throw usageError(`${what} names a variable that is not set`, "Set it, or give NAME=VALUE.");
    }
    return [name, checkedText(value, what)];
  }));
}

export default defineOperation({
  effect: "write",
  details: "The sandbox is an E2B microVM, or a confined process on this machine that cannot see your home folder. " +
    "It has no network, and none of your files or variables, unless you ask. The exit code is the command's.",
  input: INPUT,
  needsCleanUp: true,
  commandLine: {
    program: "command",
    optionalFolder: "upload",
    examples: ["sandbox-run --upload -- npm test", "sandbox-run --upload --download dist 'make && make check'"],
  },
  tool: { blocks: true, passesOnExitCode: true, requires: ["command"] },

  async run(context, input): Promise<Outcome & { warning?: string }> {
    if (input.download_to !== undefined && !input.download?.length) {
      throw usageError("--download-to is given, but nothing to download", "Name each path with --download PATH.");
    }
    const job = {
      line: lineOf(input.command ?? []),
      variables: variablesOf(context, input.env ?? []),
      upload: input.upload,
      download: input.download ?? [],
      downloadTo: input.download_to,
      backend: backendOf(context, input),
    };
    const deadline = new AbortController();
    const timedOut = new AgentgridError("timeout", `Timed out after ${input.timeout} s`, {
      hint: "Give a longer --timeout.",
      exitCode: EXIT.timedOut,
    });
    const timer = setTimeout(() => deadline.abort(timedOut), input.timeout * 1000);
    const signal = AbortSignal.any([context.signal, deadline.signal]);
    // Spreading the context would open its store.
    const limited: Context = Object.create(context, { signal: { value: signal } });
    const outcome = await runInSandbox(limited, job).finally(() => clearTimeout(timer));
    return outcome.truncated && !context.output ? { ...outcome, warning: START_DROPPED } : outcome;
  },
  // Nothing to show: stdout belongs to the command, whose output has been streamed already.
  present: () => [],
  exitCode: (result) => result.exit_code,
});
