// Setting a task to done merges nothing, and starts the tasks that follow without its work.
import type { VNode } from "preact";
import type { Task } from "../../../board/items.ts";
import type { Row } from "../../../overview/overview.ts";
import { listOf } from "../../../platform/view.ts";
import { addressOf } from "./address.ts";
import { appState } from "./connection.ts";

type Named = Partial<Pick<Task, "id" | "assignee" | "pull_request">>;

/** The agent of a run's task, or else the one that it is assigned to, if that has work which is not merged. */
export function unmergedRowOf({ id, assignee }: Named): Row | undefined {
  const { checkout } = appState.setting;
  const rows = appState.agents.filter(({ host, worktree, repository, task }) =>
    !host && worktree && (task?.folder ?? repository) === checkout
  );
  const row = rows.find(({ task }) => task && task.id === id) ??
    rows.find(({ task, label }) => !task && label.toLowerCase() === assignee?.toLowerCase());
  return row && !row.merged && row.diff?.files !== 0 ? row : undefined;
}

export function isUnmerged(task: Named): boolean {
  return unmergedRowOf(task) !== undefined || task.pull_request?.state === "open";
}

export function UnmergedWarning({ task }: { task: Named }): VNode {
  const row = unmergedRowOf(task);
  const following = appState.tasks.filter(({ depends_on }) => depends_on.includes(task.id ?? "")).map(({ id }) => id);
  return (
    <p class="warning" role="alert">
      The work on {task.id} is not merged, and marking it done merges nothing.
      {following.length > 0 && ` ${listOf(following)} could then start without it.`}{" "}
      {row && <a href={addressOf("changes", row.id)}>Review and merge it</a>}
    </p>
  );
}
