// The conversations that dispatches have had for tasks: those of workers, with a pane or with none, of reviewers and of planners.
import { loggedConversations } from "../memory/conversations.ts";
import type { Context } from "../platform/context.ts";
import { projectKeyOf } from "../platform/git/repository.ts";
import { isWithin } from "../platform/paths.ts";
import { agentIdsFrom, taskNamed, type TaskRecord } from "../platform/task_records.ts";
import { backgroundConversations } from "../sessions/conversations.ts";
import type { ConversationRef } from "../sessions/history_reader.ts";
import type { AgentConversations } from "./agent_conversations.ts";

/** Stands for a grid's name, since these agents have none in common. */
const GROUP = "dispatch";

/** The tasks of this project's latest dispatch, and that dispatch. */
export function latestDispatch(context: Context): { id: string; tasks: TaskRecord[] } | undefined {
  const { store, cwd } = context;
  const sql = "SELECT id FROM dispatches WHERE project = ? ORDER BY rowid DESC LIMIT 1";
  const id = store.get<{ id: string }>(sql, projectKeyOf(cwd))?.id;
  if (!id) return undefined;
  const rows = store.all<{ task: string }>(
    `SELECT task FROM (
       SELECT task FROM task_attempts WHERE dispatch = ?1 UNION SELECT task FROM dispatch_spending WHERE dispatch = ?1
     ) ORDER BY length(task), task`,
    id,
  );
  return { id, tasks: rows.flatMap(({ task }) => taskNamed(context, task) ?? []) };
}

/** A row for each task and agent CLI, and one for its reviews. `dispatch` leaves out what only other runs have had. */
export function conversationsByTask(
  context: Context,
  tasks: readonly TaskRecord[],
  dispatch: string | null = null,
): AgentConversations[] {
  const { store, state } = context;
  const logged = Map.groupBy(tasks.length > 0 ? loggedConversations(store) : [], ({ agentId }) => agentId);
  const isReview = ({ place }: ConversationRef): boolean => isWithin(place.headlessFolder ?? "", state.reviews);

  return tasks.flatMap(({ project, id, title, agent, assignee }) => {
    const counted = store.all<{ id: string; adapter: string; place: string }>(
      `SELECT conversation AS id, adapter, place FROM dispatches JOIN dispatch_spending ON dispatch = dispatches.id
       WHERE project = ?1 AND task = ?2 AND (?3 IS NULL OR dispatches.id = ?3)`,
      project,
      id,
      dispatch,
    ).map((row) => ({ ...row, place: JSON.parse(row.place) }));
    // An attempt that is under way has not been counted yet.
    const current = agentIdsFrom(store, agent)
      .flatMap((one) => [...logged.get(one) ?? [], ...backgroundConversations(context, one)]);
    const all: ConversationRef[] = [...new Map([...current, ...counted].map((one) => [one.id, one])).values()];
    const row = { id, pane: null, grid: GROUP, label: `${id} ${title}` };
    if (all.length === 0) return [{ ...row, agent: assignee ?? "", conversations: [] }];
    return Array.from(Map.groupBy(all, (one) => `${one.adapter} ${isReview(one)}`).values(), (conversations) => ({
      ...row,
      ...(conversations.some(isReview) && { label: `${id} review` }),
      agent: conversations[0]?.adapter ?? "",
      conversations,
    }));
  });
}

/** A row for the planner of a dispatch's goal, if it has been counted. */
export function plannerConversations({ store }: Context, dispatch: string): AgentConversations[] {
  const conversations = store.all<{ id: string; adapter: string; place: string }>(
    "SELECT conversation AS id, adapter, place FROM dispatch_spending WHERE dispatch = ? AND task = 'planner'",
    dispatch,
  ).map((row) => ({ ...row, place: JSON.parse(row.place) }));
  return Array.from(Map.groupBy(conversations, ({ adapter }) => adapter), ([agent, conversations]) => (
    { id: "planner", pane: null, grid: GROUP, label: "Planner", agent, conversations }
  ));
}
