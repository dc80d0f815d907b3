// Who holds which task.
import type { Context } from "../platform/context.ts";
import { refreshPullsSoon } from "../platform/pull_records.ts";
import { checkName, normalizeName } from "../terminal/panes/labels.ts";
import { listPanes, type Pane } from "../terminal/panes/listing.ts";
import { callerIdOf } from "../terminal/panes/targets.ts";
import { addNote, changeItem } from "./changes.ts";
import { type Board, boardOf, findItem, type Item } from "./items.ts";

export interface Claimant {
  name: string;
  /** The id of its agent, if it has a pane. */
  holder: string | null;
}

const READY = `SELECT * FROM board_items INDEXED BY ready_tasks
  WHERE project = ? AND assignee IS ? AND kind = 'task' AND state = 'todo' AND waits = 0 ORDER BY priority, number LIMIT ?`;

/** The first ready tasks of each of these names, and of nobody. The highest priority leads: their own first, then the oldest. */
export function readyFor({ store, project }: Board, names: readonly string[], each: number): Item[] {
  return [...names, null].flatMap((assignee) => store.all<Item>(READY, project, assignee, each))
    .sort((a, b) => a.priority - b.priority);
}

/** Call it in a transaction. */
export function claimTask(board: Board, { name, holder }: Claimant): Item | undefined {
  const [item] = readyFor(board, [name], 1);
  return item && changeItem(board, item, { state: "doing", assignee: name, holder });
}

function isLabel({ store }: Context, name: string): boolean {
  return store.get("SELECT 1 FROM agents WHERE label = ? COLLATE NOCASE AND removed_at IS NULL", name) !== undefined;
}

function onlyLabelled(panes: readonly Pane[], name: string): Pane | undefined {
  const [labelled, another] = panes.filter(({ label, published }) =>
    normalizeName(label) === normalizeName(name) && !published.exit
  );
  return another ? undefined : labelled;
}

/** The id of the one live agent that has this label. */
export async function agentLabelled(context: Context, name: string): Promise<string | null> {
  return onlyLabelled(isLabel(context, name) ? await listPanes(context) : [], name)?.record.id ?? null;
}

/** Who claims a task: the name given, or else the caller. A live pane's label stands for that pane. */
export async function claimantOf(context: Context, named: string | undefined): Promise<Claimant> {
  const { env, tmux } = context;
  const name = named === undefined ? undefined : checkName(named, "name");
  const mayBePane = tmux.callerPane || env.AGENTGRID_AGENT_ID || (name && isLabel(context, name));
  const allPanes = mayBePane ? await listPanes(context) : [];
  const callerId = callerIdOf(context, allPanes);
  const own = allPanes.find(({ record }) => record.id === callerId);
  const pane = onlyLabelled(allPanes, name ?? "") ?? own;
  const holder = pane && (!pane.published.exit || pane.record.manual) ? pane.record.id : null;
  return { name: name ?? own?.label ?? (context.isTool ? "agent" : "user"), holder };
}

/** Puts back the tasks of agents that have ended. */
export async function releaseDead(context: Context, board: Board): Promise<void> {
  const { store, project } = board;
  const held = store.all<Item>(
    "SELECT * FROM board_items INDEXED BY held_tasks WHERE project = ? AND holder IS NOT NULL",
    project,
  );
  if (held.length === 0) return;
  const registry = await (await import("../terminal/registry/agents.ts")).listAgents(context);
  const dead = held.filter(({ holder }) =>
    !registry.some(({ ids, endedAt }) => endedAt === null && ids.includes(holder ?? ""))
  );
  store.transaction(() => {
    for (const item of dead.filter(({ id, holder }) => findItem(board, id)?.holder === holder)) {
      changeItem(board, item, { state: "todo" });
      addNote(board, item.id, "agentgrid", `Put back, since ${item.assignee} has ended.`);
    }
  });
}

/** The board of the caller's project, after releasing the tasks of agents that have ended. */
export async function currentBoard(context: Context): Promise<Board> {
  const board = boardOf(context);
  refreshPullsSoon(context);
  await releaseDead(context, board);
  return board;
}
