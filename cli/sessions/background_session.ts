// The session of an agent or a plain command that is in the registry, like one in a pane, but has no terminal.
import type { Listener } from "../agents/headless.ts";
import type { Context } from "../platform/context.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { findProgram, makeFolder, replaceFile, statOf, unlessMissing } from "../platform/files.ts";
import { newId } from "../platform/ids.ts";
import { lock } from "../platform/locks.ts";
import { ProcessGuard } from "../platform/process_guard.ts";
import { Tail } from "../sandbox/tail.ts";
import { type AgentRecord, insertAgents, loadAgents, saveNotes } from "../terminal/panes/records.ts";
import { commandOf, withOwnState } from "../terminal/windows/confined.ts";
import { type Program, withFirstPrompt, withTraits } from "../terminal/windows/program.ts";
import { headlessOptionsOf } from "./headless_program.ts";
import { HeadlessSession, type TurnRunner } from "./headless_session.ts";
import { backgroundStore } from "./headless_store.ts";
import type { ConversationRef } from "./history_reader.ts";
import { limitOfExit } from "./plain_limit.ts";
import type { FinalOutcome } from "./session.ts";

const REPLY_BYTES = 16_000;
/** The log starts afresh past this size. */
const LOG_BYTES = 10_000_000;
const CALL_LENGTH = 500;

/** Puts a program in the registry, and starts nothing. It goes on in the conversation `resumes`, of an earlier agent. */
export function registerBackground(
  context: Context,
  { program, label, project, resumes }: {
    program: Program;
    label: string;
    project: string;
    resumes?: ConversationRef | undefined;
  },
): AgentRecord {
  const { id = newId(6), record } = withTraits(withOwnState(context, program), { isHeadless: true });
  const grid = { id: `headless ${project}`, name: "headless", project };
  const agent = { id, program: record, label, createdAt: Date.now(), conversation: null, spoken_in: null, depth: 0 };
  makeFolder(context.state.agentFolder(id));
  // Some agents keep their conversation in this folder, so it outlasts the agent, as a transcript does.
  const place = {
    cwd: record.cwd,
    settings: record.settings,
    headlessFolder: resumes?.place.headlessFolder ?? `${context.state.headlessTranscripts}/${id}`,
  };
  backgroundStore(context, id).write({ agent: record.name, place, conversation: resumes?.id, settings: null });
  insertAgents(context.store, { grid, socket: "", agents: [agent] });
  return loadAgents(context.store, [id]).get(id) as AgentRecord;
}

function addToLog({ state }: Context, id: string, bytes: Uint8Array): void {
  const log = state.outputLog(id);
  Deno.writeFileSync(log, bytes, { append: (statOf(log)?.size ?? 0) <= LOG_BYTES, mode: 0o600 });
}

/** What a known agent says and calls stands in for its screen, so that `logs` can follow it. */
function lineFor(event: Parameters<Listener["onEvent"]>[0]): string {
  return event.type === "text" ? event.text : `> ${event.name} ${JSON.stringify(event.input)?.slice(0, CALL_LENGTH)}`;
}

async function runCommand(
  context: Context,
  program: Program,
  { id, prompt, signal }: { id: string; prompt: string; signal: AbortSignal },
): Promise<{ outcome: FinalOutcome; code: number }> {
  const { argv, env } = await commandOf(context, withFirstPrompt(program, prompt));
  const { cwd } = program.record;
  const tail = new Tail(REPLY_BYTES);
  await using guard = new ProcessGuard();
  const { code } = await guard.run("/bin/sh", {
    args: ["-c", 'exec "$@" 2>&1', "sh", findProgram(argv[0] ?? "", env.PATH, cwd) ?? argv[0] ?? "", ...argv.slice(1)],
    cwd,
    env: { ...env, AGENTGRID_AGENT_ID: id, PWD: cwd },
    input: `${prompt}\n`,
    signal,
    onOutput(text) {
      const bytes = new TextEncoder().encode(text);
      tail.add(bytes);
      addToLog(context, id, bytes);
    },
  });
  const reply = withoutEscapes(tail.text).trim();
  const failed = { kind: "failed", error: `exited with code ${code}` } as const;
  return { outcome: code === 0 ? { kind: "done", reply } : limitOfExit(code, reply, Date.now()) ?? failed, code };
}

export class BackgroundSession extends HeadlessSession {
  readonly #context: Context;
  readonly #record: AgentRecord;
  readonly #program: Program | undefined;

  /** Without its program, which may hold secrets and is not stored, it can be followed and cancelled but not prompted. */
  constructor(context: Context, record: AgentRecord, program?: Program) {
    const options = program && headlessOptionsOf(program);
    const onConversation = (conversation: string): void => saveNotes(context.store, record, { conversation });
    const onEvent: Listener["onEvent"] = (event) =>
      addToLog(context, record.id, new TextEncoder().encode(`${lineFor(event)}\n`));
    const env = { ...options?.env, AGENTGRID_AGENT_ID: record.id };
    super(context, `headless-${record.id}`, options && { ...options, env, onConversation, onEvent });
    this.#context = context;
    this.#record = record;
    this.#program = program;
  }

  /** The registry tells by a lock that it runs, and by its exit file how it ended. */
  protected override runner(): TurnRunner {
    const [context, program, { id }] = [this.#context, this.#program, this.#record];
    const { state } = context;
    const run = program && !program.adapter
      ? (prompt: string, signal: AbortSignal) => runCommand(context, program, { id, prompt, signal })
      : async (prompt: string, signal: AbortSignal) => {
        const outcome = await super.runner()(prompt, signal);
        return { outcome, code: Number(outcome.kind !== "done") };
      };
    return async (prompt, signal) => {
      using _running = await lock(state.runningLock(id), signal);
      unlessMissing(() => Deno.removeSync(state.exitFile(id)));
      const { outcome, code } = await run(prompt, signal);
      replaceFile(state.exitFile(id), String(code));
      return outcome;
    };
  }
}
