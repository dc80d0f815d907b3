// Which tasks start, and with which agents.
import { normalizeName } from "../../terminal/panes/labels.ts";
import { isAvailable, whyOut } from "./health.ts";
import type { Attempt, Change, Member, Now, ReadyTask, RunState } from "./state.ts";
import { endsTurns, moveTo } from "./transitions.ts";

/** Set-ups and the start-ups of agents are heavy, and share caches. */
export const STARTS_AT_ONCE = 8;
/** An agent with so many dialogs open, or `--parallel` if that is more, would only open another. */
const DIALOGS_FOR_ONE_AGENT = 5;

export interface Starts {
  changes: Change[];
  /** A slot is free, and the work for it waits for something to land. */
  isWaitedFor: boolean;
  isShortOfMemory: boolean;
}

/** An agent at a dialog holds no slot. */
export function holdsSlot({ phase, asks, worktree }: Attempt): boolean {
  return (phase === "working" && !asks) || phase === "stopping" || phase === "ended" ||
    (phase === "syncing" && worktree === null);
}

export function isVerifying({ phase }: Attempt): boolean {
  return phase === "checking" || phase === "reviewing" || phase === "merging";
}

/** Finished work that will not move however long others wait for it: the queue holds it, or its reviewer is out. */
function isStuck({ queue, terms: { reviewer }, health }: RunState, { task, phase }: Attempt): boolean {
  return phase === "reviewing"
    ? Boolean(reviewer && whyOut(health, reviewer))
    : queue.entries.some((entry) => entry.task === task && entry.state === "held");
}

export function mayTake({ label }: Member, { assignee }: ReadyTask): boolean {
  return assignee === null || normalizeName(assignee) === normalizeName(label);
}

/** Whether an agent can get new tasks, now or once its pause is over. */
export function takesTasks({ health, attempts, terms }: RunState, member: Member): boolean {
  const dialogs = attempts.filter(({ asks, agent }) => asks && agent === member.label).length;
  return !whyOut(health, member) && dialogs < Math.max(DIALOGS_FOR_ONE_AGENT, terms.parallel);
}

/** The one with least to do. Among equals they take turns. */
export function leastBusy(members: readonly Member[], busy: readonly string[], turn: number): Member | undefined {
  const load = ({ label }: Member): number => busy.filter((agent) => agent === label).length;
  const at = turn % members.length;
  return [...members.slice(at), ...members.slice(0, at)].sort((a, b) => load(a) - load(b))[0];
}

export function startsOf(state: RunState, now: Now): Starts {
  const { terms, attempts, health, stopped } = state;
  const changes: Change[] = [];
  const busy = attempts.filter(holdsSlot).map(({ agent }) => agent);
  const starting = attempts.filter(({ phase, active }) => phase === "working" && !active).length;
  const verifying = attempts.filter((attempt) => isVerifying(attempt) && !isStuck(state, attempt)).length;
  let isShortOfMemory = false;

  const available = (members: readonly Member[]): Member[] =>
    members.filter((member) => {
      const sharing = terms.agents.filter(({ login }) => login === member.login).map(({ label }) => label);
      return isAvailable(health, member, busy.filter((agent) => sharing.includes(agent)).length, now);
    });
  const isSlotFree = (): boolean => busy.length < terms.parallel && starting + changes.length < STARTS_AT_ONCE;
  function start(member: Member | undefined, change: (agent: string) => Change): void {
    if (!member) return;
    // With nothing else under way, no memory is about to be freed by waiting.
    if (changes.length >= state.room && busy.length + verifying > 0) return void (isShortOfMemory = true);
    busy.push(member.label);
    changes.push(change(member.label));
  }

  for (const attempt of endsTurns(stopped) ? [] : attempts) {
    if (attempt.phase !== "ready" || now.wall < (attempt.notBefore ?? 0) || !isSlotFree()) continue;
    const members = available(terms.agents);
    const { task, agent: from } = attempt;
    start(
      members.find(({ label }) => label === from) ?? leastBusy(members, busy, 0),
      (agent) =>
        moveTo(attempt, "working", { agent }, { events: agent === from ? [] : [{ kind: "moved", task, from, agent }] }),
    );
  }
  // Finished work frees its slot, but only so much of it may wait. So `--parallel 1` builds each task on the last.
  const isBackedUp = verifying >= terms.parallel;
  const takers = terms.agents.filter((member) => takesTasks(state, member));
  for (const task of stopped || isBackedUp ? [] : state.ready) {
    if (!isSlotFree()) break;
    const members = available(takers).filter((member) => mayTake(member, task));
    start(leastBusy(members, busy, state.claims + changes.length), (agent) => (
      { kind: "change", claim: { task: task.id, agent, ...(terms.remote?.mode === "each" && { phase: "syncing" }) } }
    ));
  }
  const hasWork = state.ready.length > 0 ? isBackedUp : state.hasDependants;
  return { changes, isWaitedFor: busy.length < terms.parallel && hasWork, isShortOfMemory };
}
