// Whether an alert that was held back is still worth a push.
import { findDiscussion } from "../../../discussions/log.ts";
import { type Context, derive, onServer } from "../../../platform/context.ts";
import { taskNamed } from "../../../platform/task_records.ts";
import { unreadByUser } from "../../../team/mail/store.ts";
import type { Alert } from "../../../terminal/alerts/alert.ts";
import type { QueuedPush } from "../../../terminal/alerts/push_queue.ts";
import { observeAgents } from "../../../terminal/status/observe.ts";

/** News asks for no answer, so nothing stored says that the user has dealt with it. */
export function isNews({ event, dispatch, task, mail, status }: Alert): boolean {
  if (event !== "waiting") return true;
  return dispatch ? task === undefined : mail === undefined && status !== "needs-input";
}

export async function isAnswered(context: Context, { alert, socket }: QueuedPush): Promise<boolean> {
  const { id, mail, discussion, task, cwd } = alert;
  if (isNews(alert)) return false;
  if (mail !== undefined) return !unreadByUser(context.store).some(({ id }) => id === mail);
  if (discussion) return findDiscussion(context.store, discussion)?.state.request?.answer !== null;
  if (task) return taskNamed(derive(context, { cwd }), task)?.state !== "blocked";
  const [observation] = await observeAgents(onServer(context, socket), [id]);
  return observation?.status !== "needs-input";
}
