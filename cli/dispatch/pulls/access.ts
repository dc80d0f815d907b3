// The one way in which a run reaches its remote: one call at a time, and none while that is away.
import { ForgeError } from "../../forge/forge.ts";
import { openNamedRemote, openRemote, type Remote } from "../../forge/remote.ts";
import { log } from "../apply.ts";
import type { Run } from "../runs.ts";
import type { Scope } from "../steps/scope.ts";
import { afterOutage } from "./pace.ts";
import { changeRemoteState, remoteStateOf } from "./rows.ts";
import type { Outage } from "./state.ts";

/** Forges ask for calls one after another, and two fetches of one branch would fight over its ref. */
const lastCalls = new WeakMap<Run, Promise<unknown>>();

/** Whether an error passes with time or a new login, and so is no fault of a task. */
export function isOutage(error: unknown): error is ForgeError & Pick<Outage, "fault"> {
  return error instanceof ForgeError && error.fault !== "refused" && error.fault !== "not_found";
}

function noteOutage(scope: Scope, { fault, message, hint, retryAt }: ForgeError & Pick<Outage, "fault">): void {
  const outage = afterOutage(remoteStateOf(scope).outage, { fault, error: message, hint, retryAt }, scope.clock.now());
  scope.board.store.transaction(() => {
    changeRemoteState(scope, { outage });
    if (outage.tries === 1) log(scope, { kind: "remote_away", fault, error: message, until: outage.until });
  });
}

/**
 * An outage is stored, and thrown. With `isPartial`, success does not show that one is over, since git may work while
 * the forge does not.
 */
export function withRemote<Result>(
  scope: Scope,
  work: (remote: Remote) => Promise<Result>,
  { isPartial = false } = {},
): Promise<Result> {
  const { context, board, run, run: { settings } } = scope;
  async function call(): Promise<Result> {
    context.signal.throwIfAborted();
    const { outage } = remoteStateOf(scope);
    if (outage && Date.now() < outage.until) throw new ForgeError(outage.fault, outage.error, outage);
    try {
      const { root, remote } = settings;
      const result = await work(
        await (remote ? openNamedRemote(context, root, remote.name) : openRemote(context, root)),
      );
      if (outage && !isPartial) {
        board.store.transaction(() => {
          changeRemoteState(scope, { outage: undefined });
          log(scope, { kind: "remote_back" });
        });
      }
      return result;
    } catch (error) {
      if (isOutage(error) && !context.signal.aborted) noteOutage(scope, error);
      throw error;
    }
  }
  const result = (lastCalls.get(run) ?? Promise.resolve()).then(call);
  lastCalls.set(run, result.catch(() => {}));
  return result;
}
