import { type Entry, HOT_COMMANDS } from "../../catalogue.ts";
import { createContext } from "../../platform/context.ts";
import { AgentgridError, asAgentgridError, type ErrorReport, usageError } from "../../platform/errors.ts";
import { readLimited } from "../../platform/text_input.ts";
import { abortable, LONGEST_TIMER_MS } from "../../platform/time.ts";
import { TmuxUnusableError } from "../../platform/tmux/installation.ts";
import type { View } from "../../platform/view.ts";
import { startListing } from "../../terminal/panes/rows.ts";
import { perform, type Performance } from "../perform.ts";
import { findCommand } from "./lookup.ts";
import { parseInput, spellOut } from "./parse.ts";
import { displayOf, liveOutput, progressLine, write } from "./terminal.ts";

/** Inputs that `-` reads from stdin. */
const TEXT_INPUTS = ["message", "text", "prompt", "content", "topic", "description", "note"];
/** The exit code for each signal, as a shell would report it. */
const SIGNAL_EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGQUIT: 131, SIGPIPE: 141, SIGTERM: 143 } as const;

function ownWords(words: readonly string[]): readonly string[] {
  return words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
}

function abortAfter(controller: AbortController, seconds: unknown): void {
  if (seconds === undefined) return;
  if (typeof seconds !== "number" || !(seconds > 0)) {
    throw usageError("--timeout takes a number of seconds above 0", "For example: --timeout 30");
  }
  const abort = (): void => controller.abort(new DOMException("Timed out", "TimeoutError"));
  setTimeout(abort, Math.min(seconds * 1000, LONGEST_TIMER_MS));
}

function stoppedBy(signal: keyof typeof SIGNAL_EXIT_CODES): AgentgridError {
  return new AgentgridError(signal === "SIGPIPE" ? "output_closed" : "interrupted", `Stopped by ${signal}`, {
    hint: "The command did not run to its end.",
    exitCode: SIGNAL_EXIT_CODES[signal],
  });
}

/** Until it is disposed of, a signal aborts the work and leaves the process alive. So does a second one. */
function abortOnSignals(controller: AbortController): Disposable {
  const listeners = new DisposableStack();
  for (const signal of ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"] as const) {
    const abort = (): void => controller.abort(stoppedBy(signal));
    Deno.addSignalListener(signal, abort);
    listeners.defer(() => Deno.removeSignalListener(signal, abort));
  }
  return listeners;
}

async function printError({ code, message, hint }: ErrorReport): Promise<void> {
  // Exit silently on a closed pipe, like any program before `| head`.
  if (code === "output_closed") return;
  const { render } = await import("../render.ts");
  write(Deno.stderr, render([{ text: `agentgrid: ${message}`, tone: "bad" }, hint], displayOf(Deno.stderr)));
}

async function runCommand(
  { entry, rest }: { entry: Entry; rest: readonly string[] },
  { isJson, isInteractive }: { isJson: boolean; isInteractive: boolean },
): Promise<number> {
  const deadline = new AbortController();
  const { signal } = deadline;
  const progress = isJson ? () => {} : progressLine();
  const context = createContext({
    env: Deno.env.toObject(),
    cwd: Deno.cwd(),
    signal,
    isInteractive,
    isBackground: entry.names[0].startsWith("_"),
    progress,
    notice(message) {
      progress("");
      write(Deno.stderr, `agentgrid: ${message.replace(/\p{Cc}/gu, "\ufffd")}\n`);
    },
    show: isJson ? undefined : async (view) => {
      const { render } = await import("../render.ts");
      progress("");
      write(Deno.stdout, render(view, displayOf(Deno.stdout)));
    },
    output: isJson ? undefined : liveOutput(() => deadline.abort(stoppedBy("SIGPIPE"))),
  });
  if (HOT_COMMANDS.includes(entry.names[0]) && !rest.includes("--host")) startListing(context);

  const operation = await entry.load();
  const { json: _json, timeout, ...input } = parseInput(operation, rest, entry.names[0]);
  if ("timeout" in operation.input.shape) input.timeout = timeout;
  else abortAfter(deadline, timeout);
  const host = "host" in operation.input.shape ? undefined : input.host as string | undefined;
  const remote = host === undefined ? undefined : (await import("../remote/remote.ts")).Remote.named(context, host);
  if (remote?.needsHandover(entry, input)) return await remote.handOver([...entry.names[0].split(" "), ...rest]);
  const textKey = operation.commandLine?.text ?? "message";
  if (input.file === "-" && input[textKey] === undefined) Object.assign(input, { file: undefined, [textKey]: "-" });
  const piped = TEXT_INPUTS.find((key) => input[key] === "-");
  if (piped) input[piped] = await abortable(readLimited(Deno.stdin.readable, "The input"), signal);

  const listeners = operation.needsCleanUp || remote ? abortOnSignals(deadline) : undefined;
  const performing: Promise<Performance & { view?: View }> = remote
    ? remote.perform({ entry, operation }, input, timeout as number | undefined)
    : perform(context, { entry, operation }, input);
  const { result, exitCode, view } = await performing.finally(() => {
    listeners?.[Symbol.dispose]();
    progress("");
  });
  if (isJson) write(Deno.stdout, `${JSON.stringify(result)}\n`);
  else {
    const { render } = await import("../render.ts");
    write(Deno.stdout, render(view ?? operation.present(result), displayOf(Deno.stdout)));
    if ("error" in result) await printError(result.error as ErrorReport);
  }
  const target = isInteractive && operation.focus?.(result);
  if (target) await (remote ?? context.tmux).show(target);
  const offers = isInteractive && operation.offers?.(result);
  const next = offers && offers.length > 0 && (await import("./offers.ts")).chooseOffer(offers);
  return next ? await runCommandLine(remote ? [`--host=${host}`, ...next] : next) : exitCode;
}

/** Applies `spellOut`. Hot commands take no program, and are skipped so that tmux is called before their code loads. */
async function spelledOut(words: readonly string[]): Promise<readonly string[]> {
  const command = findCommand(words);
  if (!command || HOT_COMMANDS.includes(command.entry.names[0])) return words;
  const operation = await command.entry.load();
  return [...words.slice(0, words.length - command.rest.length), ...spellOut(operation, command.rest)];
}

/** This entry runs a command line itself, so listing it in COMMANDS would make an import cycle. */
const HANDOVER: Entry = {
  id: "handover",
  names: ["_handover"],
  summary: "Run a command on another machine's terminal",
  load: async () => (await import("../remote/serve_operation.ts")).handoverOperationFor(runCommandLine),
};

/** Runs the program for some arguments, and returns its exit code. */
export async function runCommandLine(args: readonly string[]): Promise<number> {
  const leading = leadingFlags(args);
  const words = moveAfterCommand(leading, await spelledOut(args.slice(leading.length)));
  const own = ownWords(words);
  const isJson = own.includes("--json");
  const isInteractive = !isJson && Deno.stdin.isTerminal() && Deno.stdout.isTerminal();
  try {
    const command = words[0] === HANDOVER.names[0] ? { entry: HANDOVER, rest: words.slice(1) } : findCommand(words);
    if (command && !own.includes("--help") && !own.includes("-h")) {
      return await runCommand(command, { isJson, isInteractive });
    }
    const { runBuiltIn } = await import("./about.ts");
    write(Deno.stdout, await runBuiltIn(words));
    return 0;
  } catch (thrown) {
    const error = asAgentgridError(thrown);
    if (isJson) write(Deno.stdout, `${JSON.stringify({ error })}\n`);
    else await printError(error);
    if (isInteractive && error instanceof TmuxUnusableError && await offerToRun(error.install)) {
      return await runCommandLine(args);
    }
    return error.exitCode;
  }
}

/** `--json` and `--host` may also come before the command. */
function leadingFlags(args: readonly string[]): string[] {
  const [first = ""] = args;
  const count = first === "--host" ? 2 : Number(first === "--json" || first.startsWith("--host="));
  return count > 0 && args.length > count ? [...args.slice(0, count), ...leadingFlags(args.slice(count))] : [];
}

function moveAfterCommand(flags: readonly string[], words: readonly string[]): string[] {
  const own = ownWords(words);
  return [...own, ...flags, ...words.slice(own.length)];
}

let hasOffered = false;

/** Asks once only: a package manager can succeed and still leave the same old version. */
async function offerToRun([program = "", ...args]: readonly string[]): Promise<boolean> {
  if (hasOffered || !confirm("Run that now?")) return false;
  hasOffered = true;
  const streams = { stdin: "inherit", stdout: "inherit", stderr: "inherit" } as const;
  return await new Deno.Command("/usr/bin/env", { args: [program, ...args], ...streams }).output().then(({ success }) =>
    success
  );
}
