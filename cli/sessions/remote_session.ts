// The session of an agent that works on a pool. It has one turn, which is a job, and that outlives any process here.
// Its worktree here stands for the one there: the job is given its work, and what the job sends back is put into it.
import { COPIED, writeCopy } from "../agents/copied_history.ts";
import type { HistoryEvent } from "../agents/history.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError, refusal } from "../platform/errors.ts";
import { makeFolder, readText, replaceFile, statOf } from "../platform/files.ts";
import { parseObject } from "../platform/json_lines.ts";
import { pause } from "../platform/time.ts";
import { type Worktree, worktreeAt } from "../platform/worktree_records.ts";
import { gitForJobs } from "../pools/job_refs.ts";
import { lockJob, readJob, requestStop, stopRequestOf, type StoredJob } from "../pools/job_store.ts";
import { createJob, followJob, type JobEnd, markOver, newJobId } from "../pools/jobs.ts";
import { readRequest, type Reported, type TurnRequest, type Work } from "../pools/protocol.ts";
import { putWork } from "../pools/put_work.ts";
import { newId } from "../platform/ids.ts";
import { type AgentRecord, saveNotes, type Traits } from "../terminal/panes/records.ts";
import { type Program, withTraits } from "../terminal/windows/program.ts";
import { registerBackground } from "./background_session.ts";
import { backgroundStore } from "./headless_store.ts";
import { type ConversationRef, HistoryReader } from "./history_reader.ts";
import type { AgentSession, FinalOutcome, SessionEvent, Turn } from "./session.ts";

const POLL_MS = 200;

type Remote = NonNullable<Traits["remote"]>;

export interface RemoteListener {
  /** Why its job has not begun, or undefined once it has. */
  onWait?(reason: string | undefined): void;
  /** Changes that somebody made to its worktree here were in the way, and are saved under `ref`. */
  onSaved?(ref: string): void;
}

export interface RemoteStart {
  pool: string;
  program: Program;
  label: string;
  worktree: Worktree;
  /** What the worktree holds. */
  work: Work;
  turn: TurnRequest;
  requestId: string;
  labels: Readonly<Record<string, string>>;
}

/** Stores the job and the agent. The job starts once its turn is followed. */
export async function startRemoteSession(
  context: Context,
  { pool, program, label, worktree, work, turn, requestId, labels }: RemoteStart,
  listener?: RemoteListener,
): Promise<RemoteSession> {
  const [job, agent] = [newJobId(), program.id ?? newId(6)];
  using _lock = await lockJob(context, job);
  await createJob(context, {
    id: job,
    pool,
    repository: worktree.repository,
    agent,
    labels: { ...labels, program: program.record.name },
    work,
    task: turn,
  });
  // Its sandbox, if it has one, is the pool's.
  const own = withTraits({ ...program, id: agent }, { allow: undefined, remote: { pool, job, requestId } });
  const record = registerBackground(context, { program: own, label, project: worktree.checkout });
  return new RemoteSession(context, record, listener);
}

/** Keeps a copy of a job's conversation, which outlasts its agent as a transcript does. Undefined if it has none. */
export function copyConversation(
  { state }: Context,
  { id: job, agent, labels: { program: adapter = "" }, repository }: StoredJob,
  { events, calls, recorded, isMetered = false }: Reported,
): ConversationRef | undefined {
  if (events.length + calls.length === 0) return undefined;
  const [id, headlessFolder] = [`${COPIED}${job}`, `${state.headlessTranscripts}/${agent}`];
  const place = { cwd: repository, settings: {}, headlessFolder };
  makeFolder(headlessFolder);
  writeCopy(place, id, { events: events as HistoryEvent[], usage: { calls, recorded, isMetered } });
  return { id, adapter, place };
}

function outcomeOf({ reported, reason, isPoolAtFault }: JobEnd, stop: string | undefined): FinalOutcome {
  const result = reported?.result;
  if (result?.kind === "done" || result?.kind === "failed" || result?.kind === "limited") return result;
  if (stop !== undefined) return { kind: "cancelled", isClosed: stop === "close" };
  return { kind: "lost", reason: result?.kind === "killed" ? "its agent was killed" : reason, isPoolAtFault };
}

export class RemoteSession implements AgentSession {
  readonly id: string;
  readonly #context: Context;
  readonly #record: AgentRecord;
  readonly #remote: Remote;
  readonly #listener: RemoteListener;

  constructor(context: Context, record: AgentRecord, listener: RemoteListener = {}) {
    this.id = record.id;
    this.#context = context;
    this.#record = record;
    this.#remote = record.program.traits.remote as Remote;
    this.#listener = listener;
  }

  // deno-lint-ignore require-await
  async prompt(_text: string, requestId: string): Promise<Turn> {
    const turn = this.turn(requestId);
    if (turn) return turn;
    throw refusal(
      "session_not_promptable",
      `${this.id} has had its one turn on ${this.#remote.pool}`,
      "Start another.",
    );
  }

  turn(requestId: string): (Turn & { outcome(): Promise<FinalOutcome> }) | undefined {
    if (requestId !== this.#remote.requestId) return undefined;
    return { peek: () => Promise.resolve(this.#stored()), outcome: () => this.follow() };
  }

  /** They come as some process follows the turn. */
  async *events(signal: AbortSignal): AsyncIterable<SessionEvent> {
    const [history, store] = [new HistoryReader(), backgroundStore(this.#context, this.id)];
    for (let record; !signal.aborted && (record = store.read()); await pause(POLL_MS, signal)) {
      this.#context.signal.throwIfAborted();
      const { conversation: id, agent: adapter, place } = record;
      if (id) yield* history.read({ id, adapter, place }, this.#stored() !== undefined);
    }
  }

  cancel(): Promise<void> {
    return this.#stop("cancel");
  }

  /** If its pool does not answer, the job is given up, and stopped once the pool does. */
  close(): Promise<void> {
    return this.#stop("close");
  }

  /** It returns at once. Whichever process follows the turn does the rest. */
  requestStop(why: "cancel" | "close"): void {
    requestStop(this.#context, this.#remote.job, why);
  }

  async #stop(why: "cancel" | "close"): Promise<void> {
    this.requestStop(why);
    await this.follow();
  }

  get #outcomeFile(): string {
    return `${this.#context.state.agentFolder(this.id)}/outcome.json`;
  }

  #stored(): FinalOutcome | undefined {
    return parseObject<FinalOutcome>(readText(this.#outcomeFile));
  }

  /** Starts its job if need be, and waits for the outcome. */
  async follow(): Promise<FinalOutcome> {
    const [context, { job: id }] = [this.#context, this.#remote];
    const seen = readJob(context, id);
    using _lock = seen && !seen.over ? await lockJob(context, id) : undefined;
    const job = readJob(context, id);
    if (!job || job.over) return this.#stored() ?? this.#conclude({ kind: "lost" });
    const end = await followJob(context, job, {
      onWait: this.#listener.onWait,
      onReport: (reported) => this.#takeConversation(job, reported),
    });
    try {
      if (end.reported) await this.#takeWork(job, end.reported.work);
    } catch (error) {
      if (context.signal.aborted || !(error instanceof AgentgridError)) throw error;
      // As abandoned work, it is kept under a ref.
      markOver(context, job, { ...end, isAbandoned: true, report: undefined });
      return this.#conclude({ kind: "lost", reason: `its work could not be put into its worktree: ${error.message}` });
    }
    const outcome = this.#conclude(outcomeOf(end, stopRequestOf(context, id)));
    markOver(context, job, end);
    return outcome;
  }

  #takeConversation(job: StoredJob, reported: Reported): void {
    const [context, store] = [this.#context, backgroundStore(this.#context, this.id)];
    const stored = store.read();
    if (!stored) return;
    replaceFile(context.state.outputLog(this.id), reported.output);
    const conversation = copyConversation(context, job, reported)?.id;
    if (!conversation || stored.conversation === conversation) return;
    store.write({ ...stored, conversation });
    saveNotes(context.store, this.#record, { conversation });
  }

  async #takeWork({ id, repository, request }: StoredJob, work: Work): Promise<void> {
    const context = this.#context;
    const worktree = worktreeAt(context, this.#record.program.cwd);
    if (!worktree?.branch || !statOf(worktree.path)) {
      throw refusal("worktree_missing", `${this.#record.program.cwd} has been deleted`, "Its work has nowhere to go.");
    }
    const { work: from } = await readRequest(gitForJobs(context, repository), request);
    const savedRef = `refs/agentgrid/saved/${worktree.id}-${id}`;
    const placing = { path: worktree.path, branch: worktree.branch, from, savedRef };
    if (await putWork(context, work, placing)) this.#listener.onSaved?.(savedRef);
  }

  /** The registry tells by the exit file that it has ended. */
  #conclude(outcome: FinalOutcome): FinalOutcome {
    if (!statOf(this.#context.state.agentFolder(this.id))) return outcome;
    replaceFile(this.#outcomeFile, JSON.stringify(outcome));
    const code = outcome.kind === "done" ? 0 : outcome.kind === "cancelled" || outcome.kind === "lost" ? 130 : 1;
    replaceFile(this.#context.state.exitFile(this.id), String(code));
    return outcome;
  }
}
