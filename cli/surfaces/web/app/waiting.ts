// Whatever waits for the person, in every project and on every host.
import type { Row } from "../../../overview/overview.ts";
import type { TaskSummary } from "../../../platform/task_records.ts";
import type { DiscussionSummary } from "../protocol.ts";
import { appState } from "./connection.ts";

export interface WaitingTask extends TaskSummary {
  host?: string | undefined;
  /** Its agent, if that is still known. */
  row: Row | undefined;
}

export function waitingAgents(): Row[] {
  return appState.agents.filter(({ status, pane }) => status === "needs-input" && pane);
}

export function waitingDiscussions(): DiscussionSummary[] {
  return appState.discussions.filter(({ session_status, human_request }) =>
    session_status === "paused" && human_request?.answer === null
  );
}

/** One that waits for its pull request has no command. */
export function isWaiting({ command, state }: TaskSummary): boolean {
  return command !== null || state === "review";
}

function waitingTasks(): WaitingTask[] {
  const keyOf = ({ folder, id }: TaskSummary): string => `${id} ${folder}`;
  const rows = new Map(appState.agents.flatMap((row) => row.task && !row.host ? [[keyOf(row.task), row]] : []));
  return [
    ...appState.waitingTasks.map((task) => ({ ...task, row: rows.get(keyOf(task)) })),
    ...appState.agents.flatMap((row) =>
      row.host && row.task && isWaiting(row.task) ? { ...row.task, host: row.host, row } : []
    ),
  ];
}

/** Those that are blocked, or that have lost their dispatcher. */
export function stuckTasks(): WaitingTask[] {
  return waitingTasks().filter(({ state }) => state !== "review");
}

export function tasksInReview(): WaitingTask[] {
  return waitingTasks().filter(({ state }) => state === "review");
}

/** A key that changes when it asks anew, and a name, for each thing that needs the person. */
export function allWaiting(): { key: string; name: string; agent?: string }[] {
  return [
    ...waitingAgents().map(({ id, since, label }) => ({ key: `${id} ${since}`, name: label, agent: id })),
    ...waitingDiscussions().map(({ session_id, human_request: asked }) => (
      { key: `${session_id} ${asked?.question}`, name: asked?.agent_id ?? "" }
    )),
    ...stuckTasks().map(({ id, folder, reason }) => ({ key: `${id} ${folder} ${reason}`, name: id })),
    ...appState.unread.map(({ key, from }) => ({ key, name: `mail from ${from}` })),
  ];
}

/** The project, and the host if that is another. */
export function whereabouts(folder: string, host: string | undefined): string {
  return `${folder.split("/").at(-1)}${host ? ` on ${host}` : ""}`;
}
