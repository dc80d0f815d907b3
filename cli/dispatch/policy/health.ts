// When an agent may be given work, after usage limits, failed logins and errors of its API.
import type { Change, Health, Member, Now, RunState } from "./state.ts";

const PAUSE_MS = { first: 30_000, longest: 30 * 60_000 };
/** The least pause where the service names a time, which may have passed by our clock. */
const SHORTEST_PAUSE_MS = 1000;
/** After a pause, one task tries the login for so long before others follow. */
const PROBE_MS = 30_000;
const TASKS_WITH_ONE_ERROR = 3;

type Healths = RunState["health"];

export function backOff(firstMs: number, count: number): number {
  return Math.min(firstMs * 2 ** count, PAUSE_MS.longest);
}

/** An agent can be sound on one pool, and not on another. */
export function nameOf({ label, pool }: Pick<Member, "label" | "pool">): string {
  return pool === undefined ? label : `${label} on ${pool}`;
}

export function whyOut(health: Healths, member: Member): string | undefined {
  return health[member.login]?.out ?? health[nameOf(member)]?.out;
}

/** `busy` is how many turns its login has under way. */
export function isAvailable(health: Healths, member: Member, busy: number, now: Now): boolean {
  const { pausedUntil = 0, limits = 0 } = health[member.login] ?? {};
  const isProbing = limits > 0 && busy > 0 && now.wall < pausedUntil + PROBE_MS;
  return !whyOut(health, member) && now.wall >= pausedUntil && !isProbing;
}

type Update = Required<Pick<Change, "health" | "events">>;

export function afterLimit(
  health: Healths,
  member: Member,
  { error, retryAt }: { error: string; retryAt: number | null },
  now: Now,
): Update {
  const [login, label] = [member.login, nameOf(member)];
  const before = health[login] ?? {};
  const { pausedUntil = 0, limits = 0 } = before;
  // Turns that were under way together meet one limit, which must not lengthen the back-off for each.
  const isPaused = now.wall < pausedUntil;
  const least = isPaused ? pausedUntil : now.wall + backOff(retryAt ? SHORTEST_PAUSE_MS : PAUSE_MS.first, limits);
  const until = Math.max(least, retryAt ?? 0);
  return {
    health: { [login]: { ...before, pausedUntil: until, limits: limits + Number(!isPaused) } },
    events: isPaused && until < pausedUntil + 60_000 ? [] : [{ kind: "agent_paused", agent: label, until, error }],
  };
}

function takeOut(health: Healths, name: string, member: Member, error: string): Update {
  return {
    health: { [name]: { ...health[name], out: error } },
    events: whyOut(health, member) ? [] : [{ kind: "agent_out", agent: nameOf(member), error }],
  };
}

export function afterFailedLogin(health: Healths, member: Member, error: string): Update {
  return takeOut(health, member.login, member, `its login failed: ${error}`);
}

export function afterMissing(health: Healths, member: Member, error: string): Update {
  return takeOut(health, nameOf(member), member, error);
}

/** It goes by the agent and not the login, since the fault may be in its arguments, such as a model's name. */
export function afterApiError(health: Healths, member: Member, task: string, text: string): Update {
  const name = nameOf(member);
  const { errors } = health[name] ?? {};
  const tasks = [...new Set([...(errors?.text === text ? errors.tasks : []), task])];
  return tasks.length >= TASKS_WITH_ONE_ERROR
    ? takeOut(health, name, member, `${tasks.join(", ")} all failed with: ${text}`)
    : { health: { [name]: { ...health[name], errors: { text, tasks } } }, events: [] };
}

/** A pause stays, since a turn that began before the limit proves nothing. */
export function afterGoodTurn(health: Healths, member: Member, now: Now): Record<string, Health> {
  const [login, label] = [member.login, nameOf(member)];
  const { errors, ...own } = health[label] ?? {};
  const { limits, pausedUntil = 0 } = health[login] ?? {};
  return {
    ...(errors && { [label]: own }),
    ...(limits && now.wall >= pausedUntil && { [login]: { ...health[login], limits: 0 } }),
  };
}
