import { AgentgridError, messageOf } from "../../platform/errors.ts";
import { findProgram, replaceFile, unlessMissing } from "../../platform/files.ts";
import { abortable } from "../../platform/time.ts";
import { faultOf } from "../faults.ts";
import type { Headless, Listener, RunResult, TurnRequest, TurnSettings } from "../headless.ts";
import { hookFolderOf } from "../headless_cli.ts";
import { HOOK_NAME, REFUSAL_HOOK } from "../refusals.ts";
import { withoutModel } from "./arguments.ts";
import { Client, CONVERSATION_GONE, NEEDS_LOGIN } from "./client.ts";
import { AgentGone } from "./connection.ts";
import { type Hook, takesHook } from "./limits.ts";
import { type Ending, type Entry, transcriptFolder } from "./transcript.ts";

/** How long a turn that is cancelled gets to end in good order. */
const CANCEL_MS = 2000;
const UNASKED = { default: "reads", plan: "reads", acceptEdits: "edits", bypassPermissions: "all" } as const;

function unenforceable({ maxTurns, allowedTools, disallowedTools }: TurnSettings): string[] {
  const given = { max_turns: maxTurns, allowed_tools: allowedTools.length, disallowed_tools: disallowedTools.length };
  return Object.entries(given).flatMap(([key, value]) => value ? `${key}: ACP has no such setting.` : []);
}

/** Passes on each message once it is whole, and each call once. */
function relayTo({ onEvent }: Listener): (entry: Entry) => void {
  let message = "";
  const calls = new Set<string>();
  return (entry) => {
    if (entry.type === "usage" || entry.type === "cost") return;
    if (entry.type === "text" && entry.joins) return void (message += entry.text);
    if (message) onEvent({ type: "text", text: message });
    message = entry.type === "text" ? entry.text : "";
    if (entry.type !== "tool_call" || calls.has(entry.id)) return;
    calls.add(entry.id);
    onEvent({ type: "tool_call", id: entry.id, name: entry.name, input: entry.input });
  };
}

/** The folder is made anew, since in the sandbox an earlier turn could put links there. */
function prepareHook(request: TurnRequest): Hook {
  const folder = hookFolderOf(request);
  unlessMissing(() => Deno.removeSync(folder, { recursive: true }));
  replaceFile(`${folder}/${HOOK_NAME}`, REFUSAL_HOOK);
  return { file: `${folder}/${HOOK_NAME}`, folder };
}

async function runTurn(name: string, request: TurnRequest, listener: Listener): Promise<Ending> {
  const { command: [word, ...given] = [], cwd, env, resume, settings = env } = request;
  const refusals = unenforceable(request);
  if (request.isTextOnly || request.mustReadFiles) refusals.push(`${name} cannot be kept from using its tools.`);
  if (request.systemPrompt) refusals.push(`${name} takes no system prompt.`);
  if (Object.keys(request.servers).length > 0) refusals.push(`${name} cannot be limited to some MCP servers.`);
  if (!word || refusals.length > 0) throw new Error(refusals.join(" ") || `The command of ${name} is not known.`);
  const program = findProgram(word, env.PATH, cwd) ?? word;
  const { args, model } = withoutModel(given, request.model);
  const { signal } = listener;
  const hook = takesHook(name) ? prepareHook(request) : undefined;
  await using client = await Client.start({
    name,
    argv: [...request.confine?.(program, hook ? [hook.folder] : []) ?? [], program, ...args],
    cwd,
    env,
    transcripts: transcriptFolder(name, { settings }),
    model,
    hook,
    unasked: UNASKED[request.permissionMode],
    onEntry: relayTo(listener),
  });
  const conversation = resume ?? crypto.randomUUID();
  await abortable(client.open({ conversation, isResumed: resume !== undefined }), signal);
  const turn = client.prompt(request.prompt);
  listener.onConversation(conversation);
  return await abortable(turn, signal).catch(async (error) => {
    if (signal.aborted) {
      client.cancel();
      await abortable(turn, AbortSignal.timeout(CANCEL_MS)).catch(() => {});
    }
    throw error;
  });
}

async function run(name: string, request: TurnRequest, listener: Listener): Promise<RunResult> {
  let conversation = request.resume;
  const onConversation = (id: string): void => listener.onConversation(conversation = id);
  try {
    const { outcome, reply = "", error, cause, retryAt } = await runTurn(name, request, {
      ...listener,
      onConversation,
    });
    if (outcome === "interrupted") return { conversation, reply, error: `${name} gave up its turn` };
    return { conversation, reply, error, fault: cause && faultOf(cause, error ?? "", Date.now(), retryAt) };
  } catch (thrown) {
    listener.signal.throwIfAborted();
    const [error, code] = [messageOf(thrown), thrown instanceof AgentgridError && thrown.code];
    if (code === CONVERSATION_GONE) return { conversation: undefined, reply: "", error, isConversationGone: true };
    const fault = code === NEEDS_LOGIN ? faultOf("login", error, Date.now()) : undefined;
    return { conversation, reply: "", error, fault, wasKilled: thrown instanceof AgentGone && thrown.wasKilled };
  }
}

export function headlessOf(name: string): Headless {
  return {
    mcpNames: { form: "TOOL", shape: /(?!)/ },
    unenforceable,
    run: (request, listener) => run(name, request, listener),
  };
}
