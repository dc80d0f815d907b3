import type { Context } from "../../platform/context.ts";
import { EXIT } from "../../platform/errors.ts";
import { listPanes } from "../panes/listing.ts";
import { isShellBusy } from "../status/busy_shell.ts";
import { Changes } from "../status/changes.ts";
import { type Agent, describe } from "../status/describe.ts";
import type { PaneObservation } from "../status/observation.ts";
import { observe } from "../status/observe.ts";
import type { Status } from "../status/statuses.ts";
import { ensureWatcher } from "../status/watcher_start.ts";
import { type Hold, holdAt, isAboutToRun, isHeldForPerson, needsPerson } from "./obstacles.ts";
import { isDue, isPending, openPrompts, type Prompt, promptById } from "./prompts.ts";

export interface Goal {
  any?: boolean | undefined;
  until?: Status | undefined;
}

/** An agent, and the exit code that it has earned; null while it is still awaited. */
export interface WaitResult {
  agent: Agent;
  code: number | null;
}

/** What keeps a queued prompt waiting until a person acts, if anything does. */
function holdForPerson({ store }: Context, observation: PaneObservation, next: Prompt): Hold | undefined {
  // The watcher may have pasted it since it was read, and then the text in the box is its own.
  const prompt = promptById(store, next.id);
  if (prompt?.state !== "queued") return undefined;
  if (isDue(prompt)) {
    const seen = holdAt(observation, prompt.created_at);
    return needsPerson(seen?.hold) && isHeldForPerson(prompt) ? seen : undefined;
  }
  // A turn of its own is waited for first.
  const isInTurn = observation.status === "running" && observation.agent;
  return !isInTurn && prompt.hold && needsPerson(prompt.hold)
    ? { hold: prompt.hold, reason: prompt.reason ?? "" }
    : undefined;
}

function codeOf(
  observation: PaneObservation,
  { next, hold, until }: { next: Prompt | undefined; hold: Hold | undefined; until: Status | undefined },
): number | null {
  const { status, exitCode } = observation;
  if (isAboutToRun(observation) || observation.isUndecided) return null;
  if (until) return status === until ? EXIT.ok : exitCode === null ? null : exitCode || EXIT.failed;
  if (exitCode !== null) return exitCode;
  if (status === "needs-input") return EXIT.needsPerson;
  if (next) return hold ? EXIT.needsPerson : null;
  if (status === "idle" || status === "done") return EXIT.ok;
  return status === "failed" ? EXIT.failed : status === "killed" ? EXIT.killed : null;
}

/** The exit code that `wait` would give now, or null to wait on. Read `pending` before the observation. */
export async function waitResultOf(
  context: Context,
  observation: PaneObservation,
  { pending, until }: { pending: readonly Prompt[]; until?: Status | undefined },
): Promise<{ code: number | null; reason: string | null; isBusyShell: boolean }> {
  const own = pending.filter((prompt) => prompt.agent_id === observation.pane.record.id);
  const next = own.find(isDue) ?? own[0];
  const isBusyShell = await isShellBusy(context, observation);
  const hold = next && holdForPerson(context, observation, next);
  const code = isBusyShell ? null : codeOf(observation, { next, hold, until });
  const isHeld = code === EXIT.needsPerson && hold && observation.exitCode === null &&
    observation.status !== "needs-input";
  return { code, reason: isHeld ? hold.reason : observation.reason, isBusyShell };
}

function closed({ agent }: WaitResult, until: Status | undefined): WaitResult {
  if (agent.exit_code !== null) return { agent, code: agent.exit_code };
  const code = until === "killed" ? EXIT.ok : EXIT.killed;
  return { agent: { ...agent, status: "killed", reason: "its pane was closed", exit_code: EXIT.killed }, code };
}

/** Waits for agents to reach the goal. When the caller's time is up, it returns them as they stand. */
export async function waitForAgents(
  context: Context,
  agents: readonly Agent[],
  goal: Goal,
): Promise<{ results: WaitResult[]; isTimedOut: boolean }> {
  let results: WaitResult[] = agents.map((agent) => ({ agent, code: null }));
  using changes = new Changes(context);
  try {
    while (true) {
      // The queue is read first: a prompt that leaves it later shows in the status.
      const pending = openPrompts(context).filter(isPending);
      const allPanes = await listPanes(context);
      const observations = await observe(
        context,
        allPanes.filter(({ record }) => agents.some(({ id }) => id === record.id)),
        allPanes,
      );
      const seen = describe(observations);
      const now = await Promise.all(
        observations.map((observation) => waitResultOf(context, observation, { pending, until: goal.until })),
      );
      results = results.map((result) => {
        // `--until` is about a moment, which need not last until the others have theirs.
        if (goal.until && result.code !== null) return result;
        const at = seen.findIndex(({ id }) => id === result.agent.id);
        const [agent, current] = [seen[at], now[at]];
        return agent && current
          ? { agent: { ...agent, reason: current.reason }, code: current.code }
          : closed(result, goal.until);
      });

      const awaited = results.filter(({ code }) => code === null);
      if (awaited.length === 0 || (goal.any && awaited.length < results.length)) {
        return { results, isTimedOut: false };
      }
      context.progress(`Waiting for ${awaited.map(({ agent }) => `${agent.label} (${agent.status})`).join(", ")}`);
      if (pending.some(isDue)) await ensureWatcher(context);
      await changes.next(observations, {
        isEager: observations.some(isAboutToRun),
        isSettling: now.some(({ isBusyShell }) => isBusyShell),
      });
    }
  } catch (error) {
    if (context.signal.aborted) return { results, isTimedOut: true };
    throw error;
  }
}

/** One code for several agents: a failure outranks the need for a person, which outranks success. */
export function worstCode(codes: readonly number[]): number {
  return codes.find((code) => code !== EXIT.ok && code !== EXIT.needsPerson) ?? Math.max(EXIT.ok, ...codes);
}
