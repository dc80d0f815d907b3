import * as z from "zod/mini";
import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { repositoryOf } from "../../platform/git/repository.ts";
import { described } from "../../platform/operation.ts";
import { isTaskId, lackError, taskNamed, type TaskRecord } from "../../platform/task_records.ts";
import { branchNowOf, type Worktree } from "../../platform/worktree_records.ts";
import { normalizeName } from "../panes/labels.ts";
import { listPanes } from "../panes/listing.ts";
import { isLabelOfTask, type Selection, selectPane, unknownTaskError } from "../panes/targets.ts";
import { inspect } from "../status/observe.ts";
import {
  agentEntriesOf,
  type AgentEntry,
  type AgentInfo,
  agentInfosOf,
  isListed,
  statusesElsewhere,
} from "./agents.ts";

const SHOWN = 10;

export const ANY_AGENT = described(
  z.string(),
  "One agent, running or finished: its label, id, branch, position or task",
);

function named(entries: readonly AgentEntry[]): string {
  return entries.slice(0, SHOWN).map(({ label, record }) => `${label} (${record.id})`).join(", ");
}

function taskMeant(
  context: Context,
  registry: readonly AgentEntry[],
  { grid, target = "" }: Selection,
): TaskRecord | undefined {
  const name = normalizeName(target);
  const isTaken = registry.some(({ label, worktree }) =>
    [label, worktree?.branch ?? ""].map(normalizeName).includes(name)
  );
  return grid === undefined && !isTaken ? taskNamed(context, name) : undefined;
}

/** Like `selectPane`, and it also finds a finished agent. Of several with one label, it prefers one that is here. */
export function selectAgent<Entry extends AgentEntry>(
  context: Context,
  registry: readonly Entry[],
  selection: Selection,
): Entry {
  const name = normalizeName(selection.target ?? "");
  const allPanes = registry.flatMap(({ pane }) => pane ?? []);
  const withId = registry.find(({ ids }) => ids.includes(name));
  if (withId) return withId;
  if (/^(\d*|all|%.*|.*,.*)$/.test(name) || allPanes.some(({ ref }) => normalizeName(ref) === name)) {
    const pane = selectPane(context, allPanes, selection);
    return registry.find((entry) => entry.pane === pane) as Entry;
  }

  const { grid } = selection;
  const task = taskMeant(context, registry, selection);
  const ownAgent = task && registry.find(({ ids }) => ids.includes(task.agent ?? ""));
  if (ownAgent) return ownAgent;
  const meant = registry.filter(({ record }) =>
    grid === undefined || normalizeName(record.grid.name) === normalizeName(grid)
  );
  const repository = repositoryOf(context.cwd);
  const callersGrid = allPanes.find(({ id }) => id === context.tmux.callerPane)?.record.grid.id;
  const preferences: ((entry: AgentEntry) => boolean)[] = [
    ({ label }) => normalizeName(label) === name,
    isListed,
    ({ worktree, record }) => (worktree?.repository ?? repositoryOf(record.program.cwd)) === repository,
    ({ pane }) => pane !== undefined,
    ({ record }) => record.grid.id === callersGrid,
    ({ worktree, ids }) => ids.includes(worktree?.id ?? ""),
  ];
  const found = preferences.reduce(
    (entries, prefers) => entries.some(prefers) ? entries.filter(prefers) : entries,
    meant.filter(({ label, worktree }) =>
      [label, worktree?.branch, worktree && branchNowOf(worktree)].some((known) =>
        known && normalizeName(known) === name
      ) ||
      // An attempt at a task that has been put back since is still its last.
      isLabelOfTask(label, name) && (!task || (task.state === "todo" && worktree?.repository === task.project))
    ),
  );
  if (found[0] && found.length === 1) return found[0];
  if (found.length > 1) {
    throw new AgentgridError("ambiguous_target", `Several agents match "${selection.target}"`, {
      hint: `Choose one by its id: ${named(found)}`,
    });
  }
  if (task) throw lackError(task, "agent");
  if (isTaskId(name)) throw unknownTaskError(name);
  throw new AgentgridError("unknown_target", `No agent matches "${selection.target}"`, {
    hint: meant.some(isListed)
      ? `Agents: ${named(meant.filter(isListed))}. See: agentgrid list`
      : "There is none. Try: agentgrid new",
  });
}

/** The agent that a target names. No other's screen, processes or history is read. */
export async function lookUpAgent(context: Context, selection: Selection): Promise<AgentInfo> {
  const [allPanes, elsewhere] = await Promise.all([listPanes(context), statusesElsewhere(context)]);
  const { pane, ids } = selectAgent(context, agentEntriesOf(context, allPanes, elsewhere), selection);
  const observations = await inspect(context, pane ? [pane] : [], allPanes);
  return selectAgent(context, agentInfosOf(context, observations, elsewhere, ids), { target: ids.at(-1) });
}

/** Like `lookUpAgent`, for a command that has something to show of a task whose agent is gone. */
export async function lookUpAgentOrTask(context: Context, selection: Selection): Promise<AgentInfo | TaskRecord> {
  try {
    return await lookUpAgent(context, selection);
  } catch (error) {
    if (!(error instanceof AgentgridError) || error.code !== "task_has_no_agent") throw error;
    return taskNamed(context, normalizeName(selection.target ?? "")) as TaskRecord;
  }
}

export function requireWorktree({ label, worktree }: AgentInfo): Worktree {
  if (worktree) return worktree;
  throw new AgentgridError("no_worktree", `${label} has no worktree of its own`, {
    hint: "Start an agent in one with `agentgrid new`, or a grid with --worktrees.",
  });
}
