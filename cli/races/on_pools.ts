// The attempts of a race with `--on`. None has a pane.
import { LOCAL } from "../hosts/host_status.ts";
import { type Context, forCleanUp } from "../platform/context.ts";
import { refusal, usageError } from "../platform/errors.ts";
import { type Worktree, worktreeById } from "../platform/worktree_records.ts";
import { agentLineOf } from "../pools/agent_line.ts";
import { clientFor } from "../pools/client.ts";
import { GIVE_UP_MS } from "../pools/health.ts";
import type { PoolSlots } from "../pools/names.ts";
import { PoolError } from "../pools/pool.ts";
import { sweepJobs, wordsForLateWork, wordsForLeftovers } from "../pools/sweep.ts";
import { BackgroundSession, registerBackground } from "../sessions/background_session.ts";
import { RemoteSession } from "../sessions/remote_session.ts";
import type { FinalOutcome } from "../sessions/session.ts";
import { loadConfig } from "../settings/config.ts";
import { type AgentRecord, loadAgents } from "../terminal/panes/records.ts";
import { type Program, withTraits } from "../terminal/windows/program.ts";
import { isolate, type IsolateOptions } from "../worktrees/isolate.ts";
import { setUpLate } from "../worktrees/make.ts";
import { startRemoteTurn } from "../worktrees/remote_turn.ts";
import type { Rules } from "../worktrees/rules.ts";
import { type Finish, limitedTo } from "./attempts.ts";

const POLL_MS = 200;

export interface Entrant {
  label: string;
  line: string;
  program: Program;
}

export interface Racing extends IsolateOptions {
  pools: readonly PoolSlots[];
  repository: string;
  prompt: string;
  rules: Rules;
  limitMs: number | undefined;
}

export interface Raced {
  agents: { id: string; label: string; agent: string }[];
  startedAt: number;
  finishes: Map<string, Finish>;
  warnings: string[];
}

/** The pools take the attempts in turn, as far as their slots go. */
function placesFor(pools: readonly PoolSlots[], count: number): string[] {
  const rounds = Array.from({ length: count }, (_, at) => pools.filter(({ slots }) => at < slots));
  return rounds.flat().slice(0, count).map(({ name }) => name);
}

async function poolsThatAreUp(
  context: Context,
  { pools, repository }: Racing,
  warnings: string[],
): Promise<PoolSlots[]> {
  const up = await Promise.all(pools.map(async (pool) => {
    try {
      if (pool.name !== LOCAL) await clientFor(context, pool.name, repository).probe();
      return [pool];
    } catch (error) {
      if (!(error instanceof PoolError)) throw error;
      warnings.push(`${pool.name} is down: ${error.message}.`);
      return [];
    }
  }));
  return up.flat();
}

function failureOf(outcome: FinalOutcome): string | undefined {
  if (outcome.kind === "done") return undefined;
  const why = "error" in outcome ? outcome.error : outcome.kind === "lost" && outcome.reason;
  return `it did not finish: ${why || "it was stopped"}`;
}

/** As in a dispatch, work on a silent pool is given up early only for another pool that has been up all the while. */
function isLostOn(
  context: Context,
  [pool = "", ...others]: string[],
  repository: string,
  lostAfterMs: number,
): boolean {
  const { silentMs } = clientFor(context, pool, repository).health;
  if (silentMs === 0) return false;
  const spares = others.filter((name) => name !== LOCAL).map((name) => clientFor(context, name, repository));
  for (const spare of spares) {
    spare.retryIfDue();
    spare.confirmUp();
  }
  const canMove = others.includes(LOCAL) || spares.some(({ health }) => health.upMs >= lostAfterMs);
  return silentMs >= (canMove ? lostAfterMs : GIVE_UP_MS);
}

/** An attempt whose worker is lost starts again on the next of `pools`, with what it had sent back. */
async function attempt(
  context: Context,
  { label, line, program: first }: Entrant,
  { pools, prompt, rules: { project }, limitMs }: Omit<Racing, "pools"> & { pools: readonly string[] },
): Promise<FinalOutcome> {
  const worktree = worktreeById(context.store, first.id ?? "") as Worktree;
  const { id: _id, ...later } = first;
  let [program, outcome]: [Program, FinalOutcome] = [first, { kind: "lost" }];
  for (const [at, pool] of pools.entries()) {
    if (pool === LOCAL) {
      await setUpLate(context, worktree, project);
      const record = registerBackground(context, { program, label, project: worktree.checkout });
      return await (await new BackgroundSession(context, record, program).prompt(prompt, "race")).outcome();
    }
    const agent = agentLineOf(line, (await loadConfig(context)).declarations, undefined);
    const limits = { turnLimitMs: limitMs ?? null, stallLimitMs: null };
    const start = {
      pool,
      program,
      label,
      worktree,
      project,
      agent,
      prompt,
      requestId: "race",
      labels: { purpose: "race" },
    };
    const onWait = (reason: string | undefined): void => void (reason && context.notice?.(`${label} waits: ${reason}`));
    const session = await startRemoteTurn(context, { ...start, ...limits }, { onWait });
    const record = loadAgents(context.store, [session.id]).get(session.id) as AgentRecord;
    const close = (): Promise<void> => new RemoteSession(forCleanUp(context), record).close();
    const { lostAfterMs } = await loadConfig(context);
    let isLost = false;
    const poll = setInterval(() => {
      isLost ||= isLostOn(context, pools.slice(at), worktree.repository, lostAfterMs);
      if (isLost) session.requestStop("close");
    }, POLL_MS);
    outcome = await session.follow().catch(async (error) => {
      await close();
      throw error;
    }).finally(() => clearInterval(poll));
    if (outcome.kind === "cancelled" && isLost) outcome = { kind: "lost", reason: `${pool} does not answer` };
    if (outcome.kind !== "lost") break;
    context.notice?.(`${label} was lost on ${pool}: ${outcome.reason}`);
    program = withTraits(later, { follows: session.id });
  }
  return outcome;
}

/** It leaves no job behind, however it ends. */
export async function raceOnPools(context: Context, entrants: readonly Entrant[], racing: Racing): Promise<Raced> {
  const { repository, limitMs } = racing;
  if (placesFor(racing.pools, entrants.length).length < entrants.length) {
    throw usageError(
      `--on has too few slots for ${entrants.length} attempts`,
      "They all run at once. Give more slots.",
    );
  }
  const { declarations } = await loadConfig(context);
  for (const { line } of entrants) agentLineOf(line, declarations, undefined);
  const warnings: string[] = [];
  const up = await poolsThatAreUp(context, racing, warnings);
  const places = placesFor(up, entrants.length);
  if (places.length < entrants.length) {
    throw refusal("pool_down", `${warnings.join(" ")} Too few slots are left`, "See: agentgrid hosts check");
  }
  await using isolated = await isolate(context, entrants.map(({ program }) => program), { ...racing, isBare: true });
  isolated.keep();
  const startedAt = Date.now();
  const limited = limitedTo(context, limitMs);
  const finishes = new Map<string, Finish>();
  const placed = entrants.map((entrant, at) => ({ ...entrant, program: isolated.programs[at] as Program }));
  const ended = await Promise.allSettled(placed.map(async (entrant, at) => {
    const pools = [...new Set([places[at] ?? "", ...up.map(({ name }) => name)])];
    context.notice?.(`${entrant.label} starts on ${pools[0]}`);
    const outcome = await attempt(limited, entrant, { ...racing, pools });
    finishes.set(entrant.program.id ?? "", { at: Date.now(), failure: failureOf(outcome) });
  }));
  const left = await sweepJobs(forCleanUp(context), {
    only: (job) => job.repository === repository,
    onLate: (job, _, ref) => void warnings.push(...wordsForLateWork(job, ref)),
  });
  context.signal.throwIfAborted();
  for (const one of ended) if (one.status === "rejected" && !limited.signal.aborted) throw one.reason;
  return {
    agents: placed.map(({ label, program: { id = "", record } }) => ({ id, label, agent: record.name })),
    startedAt,
    finishes,
    warnings: [...warnings, ...isolated.warnings, ...wordsForLeftovers(left)],
  };
}
