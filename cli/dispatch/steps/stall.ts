// Looks for signs of progress in a turn, and has one stopped that has given none for the stall limit.
import { adapterNamed } from "../../agents/registry.ts";
import type { Context } from "../../platform/context.ts";
import { modifiedAt, unlessUnreadable } from "../../platform/files.ts";
import { delay } from "../../platform/time.ts";
import { conversationsIn } from "../../sessions/conversations.ts";
import type { AgentInfo } from "../../terminal/registry/agents.ts";
import { spentIn } from "../../usage/spending.ts";
import type { Attempt } from "../policy/state.ts";
import { record, type Scope } from "./scope.ts";
import { workerOf } from "./workers.ts";

const FILES_AT_ONCE = 2000;

/**
 * Changes when the agent or a sub-agent says anything. An agent's screen is no sign, since its spinner turns for ever.
 * A plain command has only its output.
 */
async function markOf(context: Context, worker: AgentInfo): Promise<string> {
  if (worker.record.program.kind !== "agent") return String(modifiedAt(context.state.outputLog(worker.record.id)));
  const conversations = conversationsIn(context, worker);
  const stamps = conversations.map(async ({ id, adapter, place }) =>
    (await adapterNamed(adapter)?.history?.())?.find(place, id)?.stamp
  );
  return JSON.stringify([await Promise.all(stamps), (await spentIn(context, conversations)).tokens]);
}

/** The last change in a folder, ignored files included, as a long build makes them. One dated in the future is no sign. */
async function wroteAt({ signal }: Context, root: string): Promise<number> {
  let latest = 0;
  const paths = [root];
  for (let seen = 1, path; (path = paths.pop()); seen++) {
    const at = path;
    const info = unlessUnreadable(() => Deno.lstatSync(at));
    const time = info?.ctime?.getTime() ?? 0;
    if (time <= Date.now()) latest = Math.max(latest, time);
    const names = info?.isDirectory ? unlessUnreadable(() => Array.from(Deno.readDirSync(at))) ?? [] : [];
    for (const { name } of names) paths.push(`${at}/${name}`);
    if (seen % FILES_AT_ONCE === 0) await delay(0);
    signal.throwIfAborted();
  }
  return latest;
}

export async function lookForProgress(scope: Scope, attempt: Attempt): Promise<void> {
  const { context, clock } = scope;
  const worker = await workerOf(context, attempt);
  const looked = { mark: worker ? await markOf(context, worker) : "", at: clock.now().awake };
  const { active = clock.now() } = attempt;
  if (looked.mark !== attempt.looked?.mark) {
    return record(scope, attempt, { progress: { looked, active: clock.now() } });
  }
  const limitMs = scope.run.settings.stallLimitMs ?? Infinity;
  if (looked.at - active.awake < limitMs) return record(scope, attempt, { progress: { looked } });

  const wall = worker?.worktree ? await wroteAt(context, worker.worktree.path) : 0;
  // Sleep between the two signs makes this later than the truth, and never earlier.
  const awake = Math.min(looked.at, active.awake + wall - active.wall);
  const stall = { phase: "stopping", progress: { ending: { kind: "timed_out", limit: "stall" } } } as const;
  record(scope, attempt, wall > active.wall ? { progress: { looked, active: { wall, awake } } } : stall);
}
