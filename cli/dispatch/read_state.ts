// Reads the rows that the policy decides by. It costs the same however many tasks are done or still to do.
import { readyFor } from "../board/claims.ts";
import type { Board } from "../board/items.ts";
import type { Store } from "../platform/store/store.ts";
import { openAttempts } from "./attempts.ts";
import { isGoalDue, keptApart } from "./goal/due.ts";
import { isVerifying, STARTS_AT_ONCE } from "./policy/slots.ts";
import { entryKey, type Health, type RunState } from "./policy/state.ts";
import { readyOnTopOf, remoteStateOf } from "./pulls/rows.ts";
import { isLanding, readQueue, resultOf } from "./queue/queue.ts";
import type { Run } from "./runs.ts";
import { spentBy } from "./spending.ts";

/** What only the process knows. */
export type Readings = Pick<RunState, "claims" | "hasStarted" | "room" | "pools">;

export function healthOf(store: Store, dispatch: string): Record<string, Health> {
  const rows = store.all<{ name: string; health: string }>(
    "SELECT * FROM dispatch_health WHERE dispatch = ?",
    dispatch,
  );
  return Object.fromEntries(rows.map(({ name, health }) => [name, JSON.parse(health)]));
}

function spentOf(store: Store, { id, settings: { maxTokens, maxCost, spentBefore } }: Run): RunState["spent"] {
  if (maxTokens === null && maxCost === null) return { tokens: 0, cost: 0 };
  const { tokens, cost_usd } = spentBy(store, id);
  return { tokens: tokens - spentBefore.tokens, cost: (cost_usd ?? 0) - spentBefore.cost };
}

export function readState(board: Board, run: Run, readings: Readings): RunState {
  const { store, project } = board;
  const { id, settings } = run;
  const opensEach = settings.remote?.mode === "each";
  // Work that was begun for a pull request must not be merged here, or pushed by a run that was not asked to.
  const own = openAttempts(board).filter(({ onto, isCurrent }) => opensEach || !onto || !isCurrent);
  const attempts = own.map((attempt) => {
    if (!isVerifying(attempt)) return attempt;
    const key = entryKey(attempt, attempt.phase === "merging");
    return { ...attempt, result: resultOf(store, id, key), isCurrent: attempt.isCurrent || isLanding(store, id, key) };
  });
  const open = attempts.filter(({ pushed, isCurrent, isBlocked, seen, phase }) =>
    pushed && isCurrent && !isBlocked && (seen ? seen.state === "open" : phase === "following")
  );
  const ready = [
    ...readyFor(board, settings.agents.map(({ label }) => label), STARTS_AT_ONCE),
    ...readyOnTopOf(board, open.map(({ task }) => task)),
  ].sort((a, b) => a.priority - b.priority);
  const waiting =
    "SELECT 1 FROM board_items INDEXED BY waiting_tasks WHERE project = ? AND state = 'todo' AND waits > 0 LIMIT 1";
  return {
    ...readings,
    terms: settings,
    stopped: store.get<Pick<Run, "stopped">>("SELECT stopped FROM dispatches WHERE id = ?", id)?.stopped ?? null,
    health: healthOf(store, id),
    attempts: keptApart(board, id, attempts),
    ready,
    hasDependants: store.get(waiting, project) !== undefined,
    isGoalDue: ready.length === 0 && attempts.every(({ phase }) => phase === "following") && isGoalDue(board, id),
    queue: readQueue(store, id),
    spent: spentOf(store, run),
    ...((settings.remote || settings.label !== undefined) && { remote: remoteStateOf({ board, run }) }),
  };
}
