// What a run has done. Its history comes from its events, and each task's state from the board, so that they agree.
import { attemptAt, canBeAnswered } from "../../board/attempts.ts";
import { type Board, findItem, type Item, itemsOf, needsOf, type TaskState } from "../../board/items.ts";
import { LOCAL } from "../../hosts/host_status.ts";
import type { Context } from "../../platform/context.ts";
import { pullOfTask, type PullSummary, summaryOfPull } from "../../platform/pull_records.ts";
import { isoSeconds } from "../../platform/time.ts";
import { listOf } from "../../platform/view.ts";
import { openAttempts } from "../attempts.ts";
import { eventsOf, type LoggedEvent, type StopReason } from "../events.ts";
import { type GoalReport, goalReportOf, needsOfGoal } from "../goal/report.ts";
import { heldAttemptAt } from "../held_work.ts";
import { isAvailable, nameOf, whyOut } from "../policy/health.ts";
import { workersOf } from "../policy/pools.ts";
import { mayTake } from "../policy/slots.ts";
import type { Attempt, Phase } from "../policy/state.ts";
import { firstLine } from "../policy/transitions.ts";
import { hasUnpublished, needOfPull, needsOfRemote, pullOfRun, warningsOfRemote } from "../pulls/report.ts";
import { readQueue } from "../queue/queue.ts";
import { healthOf } from "../read_state.ts";
import { latestRun, type Run, type RunStatus, statusOf } from "../runs.ts";
import { spentBy, spentByTask } from "../spending.ts";

export interface RunSummary {
  id: string;
  state: RunStatus;
  /** Why it has stopped, or is stopping. */
  stopped: StopReason | null;
  started_at: string;
  ended_at: string | null;
  folder: string;
  base: string | null;
}

export interface TaskReport {
  id: string;
  title: string;
  state: TaskState | "removed";
  /** One line: why it is blocked, what it is waiting for, or why it never started. */
  reason: string | null;
  /** How often it was started or sent back. A usage limit or a crash adds none. */
  attempts: number;
  agent: string | null;
  /** Where its last turn was, in a run with `--on`. */
  pool?: string | null;
  commit: string | null;
  pull_request: PullSummary | null;
  tokens: number;
  cost_usd: number | null;
  /** The time that agents have worked on it. */
  seconds: number;
}

export interface Need {
  task: string | null;
  reason: string;
  /** What to run, or the page to go to. */
  command: string;
}

export interface Report {
  dispatch: RunSummary;
  goal: GoalReport | null;
  needs_you: Need[];
  tasks: TaskReport[];
  /** The one request of a run with `--branch`. */
  pull_request: PullSummary | null;
  agents: { label: string; paused_until: string | null; out: string | null }[];
  /** In a run with `--on`. `down` says why one was given no work, when that was last known. */
  pools?: { name: string; slots: number; turns: number; outages: number; down: string | null }[];
  checks: { count: number; failed: number; /** The tasks of each check that was flaky. */ flaky: string[][] };
  /** In seconds. All but `total`, `planner`, `checks` and `asleep` are summed over the tasks. */
  time: Record<
    "total" | "agents" | "waiting" | "dialogs" | "queue" | "reviews" | "planner" | "checks" | "asleep",
    number
  >;
  warnings: string[];
  tokens: number;
  cost_usd: number | null;
  /** There is a cost, and it does not cover all the tokens. */
  cost_is_partial: boolean;
  cost_is_estimate: boolean;
}

const STOPS: Record<StopReason, string> = {
  user: "the run was stopped",
  interrupted: "the run was interrupted",
  max_tokens: "--max-tokens was used up",
  max_cost: "--max-cost was used up",
  no_agents: "no agent was left to work",
  needs_input: "the run ended with agents at dialogs",
  remote: "the run ended while the remote could not be used",
  error: "the run ended with an error",
};

const PHASES: Partial<Record<Phase, string>> = {
  ready: "it waits for an agent",
  working: "its agent is at work",
  checking: "it waits for its check",
  reviewing: "it waits for its review",
  merging: "it is in the merge queue",
  syncing: "it waits for the remote",
  publishing: "it has passed, and waits to be pushed",
};

/** The reasons that `task revert` and an import give. */
const UNWANTED = /^(it was reverted|its plan no longer asks for it)/;

export const STATE_WORDS = {
  done: "done",
  review: "in review",
  blocked: "blocked",
  doing: "under way",
  todo: "not started",
  removed: "removed",
};

export function summarize(context: Context, run: Run): RunSummary {
  const { id, stopped, started_at, ended_at, settings } = run;
  const state = statusOf(context, run);
  return {
    id,
    state: stopped === "interrupted" ? stopped : state,
    stopped,
    started_at: isoSeconds(started_at),
    ended_at: ended_at === null ? null : isoSeconds(ended_at),
    folder: settings.root,
    base: settings.base,
  };
}

function seconds(events: readonly LoggedEvent[], isCounted: (event: LoggedEvent) => boolean): number {
  const total = events.reduce(
    (sum, event) => sum + ("durationMs" in event && isCounted(event) ? event.durationMs : 0),
    0,
  );
  return Math.round(total / 100) / 10;
}

function secondsIn(events: readonly LoggedEvent[], ...phases: string[]): number {
  return seconds(events, (event) => event.kind === "spent" && phases.includes(event.phase));
}

/** A pool whose set-up fails answers again each time, so its last outage is named even if that is over. */
function warningsOfOutages(events: readonly LoggedEvent[], isRunning: boolean): string[] {
  const errors = new Map(events.flatMap((event) => event.kind === "pool_down" ? [[event.pool, event.error]] : []));
  return [...errors].map(([name, error]) =>
    `${name} ${isRunning && historyOfPool(name, events).down ? "is" : "was"} down: ${firstLine(error)}`
  );
}

function historyOfPool(
  name: string,
  events: readonly LoggedEvent[],
): { turns: number; outages: number; down: string | null } {
  const own = events.filter((event) => event.kind === "began" || ("pool" in event && event.pool || LOCAL) === name);
  const last = own.findLast(({ kind }) => kind === "pool_down" || kind === "pool_back" || kind === "began");
  return {
    turns: own.filter(({ kind }) => kind === "started").length,
    outages: own.filter(({ kind }) => kind === "pool_down").length,
    down: last?.kind === "pool_down" ? last.error : null,
  };
}

function whyNotStarted(board: Board, { id, settings }: Run, { state, stopped }: RunSummary, item: Item): string {
  const unmet = needsOf(board, item.id).flatMap((id) => findItem(board, id) ?? []).filter(({ state }) =>
    state !== "done"
  );
  if (unmet.length > 0) return `it waits for ${listOf(unmet.map(({ id, state }) => `${id} (${STATE_WORDS[state]})`))}`;
  if (!settings.agents.some((agent) => mayTake(agent, item))) return `it is assigned to ${item.assignee}`;
  if (state === "running" && !stopped) {
    const health = healthOf(board.store, id);
    const now = { wall: Date.now(), awake: 0 };
    const hasAgent = workersOf(settings).some((agent) => mayTake(agent, item) && isAvailable(health, agent, 0, now));
    return hasAgent ? "it waits for a slot" : "its agents are paused or out";
  }
  return state === "finished" ? "it became ready after the run" : STOPS[stopped ?? "interrupted"];
}

function needOf(
  task: TaskReport,
  attempt: Attempt | undefined,
  { board, run }: { board: Board; run: Run },
  awake: number | undefined,
): Need[] {
  const { id, state, reason, pull_request: pull } = task;
  const need = (reason: string, command: string): Need[] => [{ task: id, reason, command: `agentgrid ${command}` }];
  if (attempt?.asks) return need(reason ?? "", `status ${id}`);
  if (state === "review" && pull) {
    const ofPull = needOfPull(pull, attempt ?? {}, awake);
    return ofPull ? [{ task: id, ...ofPull }] : [];
  }
  if (state === "blocked" && (pull?.state === "closed" || attempt?.blockedFor === "parent")) {
    return need(`${reason}. Reopen that, or have the task tried afresh`, `task update ${id} --state todo`);
  }
  if (state === "review") return need("it has passed, and waits for you to merge it", `merge ${id}`);
  if (state !== "blocked") return [];
  const heldFor = heldAttemptAt(board, id, run.settings)?.heldFor;
  if (heldFor) {
    const remedy = heldFor === "overlap" ? "Commit, stash or remove that" : "Mend that";
    return need(`${reason}. ${remedy}, and the finished work can go on`, "dispatch resume");
  }
  if (UNWANTED.test(reason ?? "")) {
    return need(`${reason}. Remove the task, or set it to todo to have it done afresh`, `task remove ${id}`);
  }
  return need(
    reason ?? "it is blocked",
    canBeAnswered(board, id) ? `task answer ${id} "TEXT"` : `task update ${id} --state todo`,
  );
}

function isMergeable({ state, pull_request: pull }: TaskReport): boolean {
  return state === "review" && pull !== null && pull.ci !== "failed" && !pull.conflicts;
}

function needsOfRun(
  { error }: Run,
  { state, stopped }: RunSummary,
  agents: Report["agents"],
  isUnfinished: boolean,
): Need[] {
  const command = "agentgrid dispatch resume";
  const out = agents.flatMap(({ label, out }) =>
    out ? { task: null, reason: `${label} was taken out, since ${firstLine(out)}`, command } : []
  );
  if (state === "running" || state === "finished" || stopped === "remote" || !isUnfinished) return out;
  const reason = error ? `${STOPS.error}: ${firstLine(error.message)}` : STOPS[stopped ?? "interrupted"];
  const budget = stopped === "max_cost" ? " --max-cost USD" : stopped === "max_tokens" ? " --max-tokens COUNT" : "";
  return [...out, { task: null, reason, command: command + budget }];
}

export function reportOf(context: Context, board: Board, run: Run): Report {
  const { store } = board;
  const dispatch = summarize(context, run);
  const events = eventsOf(store, run.id);
  const byTask = Map.groupBy(events, (event) => "task" in event ? event.task ?? "" : "");
  const isLatest = latestRun(board)?.id === run.id;
  const open = new Map(
    isLatest ? openAttempts(board).filter(({ isCurrent }) => isCurrent).map((one) => [one.task, one]) : [],
  );
  const items = new Map(itemsOf(board, "task").map((item) => [item.id, item]));
  const left = run.ended_at === null
    ? [...items.values()].filter(({ state }) => state === "todo").map(({ id }) => id)
    : events.findLast((event) => event.kind === "ended")?.left.filter((id) => items.has(id)) ?? [];
  // What an earlier run left for the user still needs them, and counts in the exit code.
  const waiting = [...items.values()].filter(({ state }) => isLatest && (state === "blocked" || state === "review"));
  const held = new Set(readQueue(store, run.id).entries.flatMap(({ task, state }) => state === "held" ? task : []));
  const spending = spentByTask(store, run.id);

  function reasonFor(item: Item): string | null {
    const { asks, waits, phase } = open.get(item.id) ?? {};
    if (waits) return `it waits on ${firstLine(waits)}`;
    if (asks) return `its agent needs you (${asks.reason})`;
    if (item.state === "todo") {
      const wasBegun = byTask.get(item.id)?.some(({ kind }) => kind === "started");
      return wasBegun ? "it was put back, to be tried afresh" : whyNotStarted(board, run, dispatch, item);
    }
    return item.reason ? firstLine(item.reason) : phase && PHASES[phase] || null;
  }
  const ids = [...new Set([...byTask.keys(), ...open.keys(), ...left, ...waiting.map(({ id }) => id)])].filter(Boolean);
  const tasks = ids.sort((a, b) => Number(a.slice(1)) - Number(b.slice(1))).map((id): TaskReport => {
    const [item, own] = [items.get(id), byTask.get(id) ?? []];
    const { tokens = 0, cost_usd = null } = spending.get(id) ?? {};
    const isBegun = own.some(({ kind }) => kind !== "added") || open.has(id);
    const pull = pullOfTask(store, board.project, id);
    const tries = own.filter(({ kind }) => kind === "claimed" || kind === "went_back" || kind === "answered").length;
    const last = own.findLast((event) => event.kind === "claimed" || event.kind === "moved");
    const started = own.findLast((event) => event.kind === "started");
    return {
      id,
      title: item?.title ?? own.find((event) => event.kind === "claimed")?.title ?? "",
      state: item?.state ?? "removed",
      reason: item ? reasonFor(item) : null,
      attempts: Math.max(tries, Number(isBegun)),
      agent: isBegun ? last?.agent ?? item?.assignee ?? null : null,
      ...(run.settings.pools && { pool: started ? started.pool ?? LOCAL : null }),
      commit: isBegun && item?.state === "done" ? attemptAt(board, id)?.merged_as ?? null : null,
      pull_request: pull && pull.worktree === attemptAt(board, id)?.worktree ? summaryOfPull(pull) : null,
      tokens,
      cost_usd,
      seconds: secondsIn(own, "working"),
    };
  });

  const health = healthOf(store, run.id);
  const agents = [...workersOf(run.settings), ...(run.settings.reviewer ? [run.settings.reviewer] : [])].map(
    (member) => {
      const { pausedUntil = 0 } = health[member.login] ?? {};
      return {
        label: nameOf(member),
        paused_until: pausedUntil > Date.now() ? isoSeconds(pausedUntil) : null,
        out: whyOut(health, member) ?? null,
      };
    },
  );
  const pools = run.settings.pools?.map((pool) => ({ ...pool, ...historyOfPool(pool.name, events) }));
  const checks = events.filter((event) => event.kind === "check");
  const spent = spentBy(store, run.id);
  const endedAt = run.ended_at ?? (dispatch.state === "running" ? Date.now() : events.at(-1)?.at ?? run.started_at);
  const isRunning = dispatch.state === "running";
  const pull_request = pullOfRun(board, run, events);
  const needs = tasks.map((task) => ({
    task,
    needs: needOf(task, open.get(task.id), { board, run }, isRunning ? run.awake_ms : undefined),
  }))
    // What is stuck comes before a request that only waits to be merged.
    .sort((a, b) => Number(isMergeable(a.task)) - Number(isMergeable(b.task))).flatMap(({ needs }) => needs);
  const goal = goalReportOf(board, run.id);
  // A run that watches has no other end than to be stopped.
  const isComplete = run.settings.watches && run.stopped === "user" && goal?.state !== "unknown" &&
    !tasks.some(({ state }) => state === "todo" || state === "doing") && !hasUnpublished(board, run);
  return {
    dispatch,
    goal,
    needs_you: [
      ...(isLatest ? needsOfRemote(board, run, pull_request, isRunning).map((need) => ({ task: null, ...need })) : []),
      ...needs,
      ...needsOfRun(run, dispatch, agents, isLatest && !isComplete),
      ...(goal && isLatest && dispatch.state === "finished" ? needsOfGoal(goal, tasks) : []),
    ],
    tasks,
    pull_request,
    agents,
    ...(pools && { pools }),
    checks: {
      count: checks.length,
      failed: checks.filter(({ passed }) => !passed).length,
      flaky: checks.filter(({ isFlaky }) => isFlaky).map(({ tasks }) => tasks),
    },
    time: {
      total: Math.round((endedAt - run.started_at) / 100) / 10,
      agents: secondsIn(events, "working"),
      waiting: secondsIn(events, "ready"),
      dialogs: secondsIn(events, "asking"),
      queue: secondsIn(events, "checking", "merging"),
      reviews: secondsIn(events, "reviewing"),
      planner: seconds(events, ({ kind }) => kind === "planner_spent"),
      checks: seconds(events, ({ kind }) => kind === "check"),
      asleep: seconds(events, ({ kind }) => kind === "slept"),
    },
    warnings: [
      ...warningsOfRemote(board, run, isRunning),
      ...warningsOfOutages(events, isRunning),
      ...new Set(
        events.flatMap((event) => {
          if (event.kind === "note") return `${event.task}: ${event.text}`;
          if (event.kind === "declined") return `${event.task} changed nothing for a comment, and says: ${event.reply}`;
          return event.kind === "warning" && (!event.heldTask || held.has(event.heldTask)) ? event.text : [];
        }),
      ),
    ],
    tokens: spent.tokens,
    cost_usd: spent.cost_usd,
    cost_is_partial: spent.is_partial,
    cost_is_estimate: spent.is_estimate,
  };
}
