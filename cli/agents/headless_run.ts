// Runs one turn of an agent with no terminal.
import { messageOf, usageError } from "../platform/errors.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { findProgram, makeFolder, namesIn, replaceFile, statOf, unlessMissing } from "../platform/files.ts";
import { parseObject } from "../platform/json_lines.ts";
import { byLine, ProcessGuard } from "../platform/process_guard.ts";
import { exportLines, shellLine } from "../platform/shell.ts";
import type { Adapter } from "./adapter.ts";
import { withoutParentAgent } from "./environment.ts";
import { type Fault, faultOf, faultOfTurn, LONG_WAIT_MS } from "./faults.ts";
import type { Headless, Listener, RunResult, TurnRequest } from "./headless.ts";
import { hookFolderOf, Progress, type Scratch } from "./headless_cli.ts";
import { readRefusal } from "./refusals.ts";

const POLL_MS = 250;

/** The agents' own plan modes end by asking a person, and some hold back MCP tools. */
const PLAN_ONLY = "Change nothing. Study the task, and answer with a plan for it.";

function normalize(request: TurnRequest): TurnRequest {
  const env = { ...withoutParentAgent(request.env), TMUX: undefined, TMUX_PANE: undefined, PWD: request.cwd };
  if (request.isTextOnly) return { ...request, env, permissionMode: "default", allowedTools: [] };
  const systemPrompt = request.systemPrompt + (request.permissionMode === "plan" ? `\n\n${PLAN_ONLY}` : "");
  return { ...request, env, systemPrompt };
}

function scratchAt(path: string): Scratch {
  makeFolder(path);
  return {
    path,
    write(name, content) {
      replaceFile(`${path}/${name}`, typeof content === "string" ? content : JSON.stringify(content));
      return `${path}/${name}`;
    },
    launcher(name, { command, args, env }) {
      // With nothing to export, sh lists its variables.
      const script = `${exportLines(env)} >/dev/null\nexec ${shellLine([command, ...args])}\n`;
      return { command: "/bin/sh", args: [this.write(`${name}.sh`, script)] };
    },
  };
}

function stopAtLongWait(request: TurnRequest, progress: Progress): void {
  const refusal = readRefusal(hookFolderOf(request));
  if (refusal?.retryAt && refusal.retryAt - refusal.at > LONG_WAIT_MS) progress.stop(refusal.error);
}

/** What a CLI prints of an error is only its text. Its transcript has the kind, and the reset time. */
function recordedFault(
  { terminal }: Adapter,
  { cwd, env, folder }: TurnRequest,
  conversation: string | undefined,
  since: number,
): Fault | undefined {
  if (!conversation) return undefined;
  const place = { cwd: Deno.realPathSync(cwd), settings: env, headlessFolder: folder };
  const turn = terminal?.readTurns(place, conversation, Infinity).at(-1);
  return turn && turn.updatedAt >= since ? faultOfTurn(turn) : undefined;
}

export async function loadHeadless(adapter: Adapter): Promise<Headless> {
  if (!adapter.headless) throw usageError(`${adapter.title} cannot run without a terminal`, "Choose another agent.");
  const part = await adapter.headless();
  if ("run" in part) return { ...part, run: (request, listener) => part.run(normalize(request), listener) };
  const cli = part;
  /** Throws why the turn failed, if it did. */
  async function execute(request: TurnRequest, progress: Progress, signal: AbortSignal): Promise<void> {
    const { cwd } = request;
    const refusals = cli.unenforceable(request);
    if (refusals.length > 0) throw new Error(refusals.join(" "));
    const badName = Object.keys(request.servers).find((name) => !/^[\w-]+$/.test(name));
    if (badName !== undefined) {
      throw new Error(`An MCP server's name takes only letters, digits, - and _: ${badName}`);
    }
    if (!statOf(cwd)?.isDirectory) throw new Error(`${adapter.title} cannot work in ${cwd}: there is no such folder`);
    const program = findProgram(adapter.name, request.env.PATH, cwd);
    if (!program) throw new Error(`${adapter.title} is not installed. Install it with \`${adapter.installCommand}\`.`);

    const scratch = `${request.folder}/turn-${crypto.randomUUID()}`;
    await using guard = new ProcessGuard(scratch);
    unlessMissing(() => Deno.removeSync(hookFolderOf(request), { recursive: true }));
    makeFolder(hookFolderOf(request));
    const { args, env, input } = await cli.prepare(request, scratchAt(scratch));
    const read = cli.reader(progress, request);
    using ending = new DisposableStack();
    ending.defer(() => void (progress.fault = readRefusal(hookFolderOf(request))));
    if (cli.sleepsAtLimits) ending.adopt(setInterval(() => stopAtLongWait(request, progress), POLL_MS), clearInterval);
    // Not the folder itself, where it could put links in the way of what the next turn writes.
    const own = namesIn(request.folder).map((name) => `${request.folder}/${name}`);
    const [command = program, ...before] = [...request.confine?.(program, own) ?? [], program];
    const { code, stderr } = await guard.run(command, {
      args: [...before, ...args],
      cwd,
      env: { ...request.env, ...env },
      input,
      signal: AbortSignal.any([signal, progress.stopped]),
      onOutput: byLine((line) => {
        const event = parseObject<never>(line);
        if (event) read(event);
      }),
    });
    if (progress.error) throw new Error(progress.error);
    if (progress.isFinished) return;
    // A process that a signal ended has 128 plus the signal's number as its code.
    progress.wasKilled = code > 128 && code < 160;
    const cause = withoutEscapes(stderr).trim();
    throw new Error(`${adapter.title} exited with code ${code} before its turn was over${cause && `: ${cause}`}`);
  }

  async function run(request: TurnRequest, listener: Listener): Promise<RunResult> {
    const [progress, startedAt] = [new Progress(listener), Date.now()];
    const error = await execute(normalize(request), progress, listener.signal).then(() => undefined, messageOf);
    listener.signal.throwIfAborted();
    if (request.resume && error && cli.missingConversation.test(error)) {
      const error = `${adapter.title} no longer has the conversation ${request.resume}`;
      return { conversation: undefined, reply: "", error, isConversationGone: true };
    }
    const { conversation = request.resume, reply, wasKilled } = progress;
    if (error === undefined || wasKilled) return { conversation, reply, error, wasKilled };
    const fault = recordedFault(adapter, request, conversation, startedAt) ?? progress.fault ??
      (cli.missingLogin?.test(error) ? faultOf("login", error, startedAt) : undefined);
    return { conversation, reply, error, fault };
  }

  const { smallModel, mcpNames, unenforceable } = cli;
  return { ...(smallModel && { smallModel }), mcpNames, unenforceable, run };
}
