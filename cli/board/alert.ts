import { isLead } from "../agents/caller.ts";
import type { Context } from "../platform/context.ts";
import { isoSeconds } from "../platform/time.ts";
import { alertFrom } from "../terminal/alerts/alert.ts";
import { queuePushes } from "../terminal/alerts/push_queue.ts";
import type { Task } from "./items.ts";

/** For a task that no dispatcher has blocked. Someone who has typed the command needs no push. */
export function pushBlocked(context: Context, { id, reason }: Pick<Task, "id" | "reason">, author: string): void {
  const isAgent = isLead(context) || author !== "user";
  if (context.isInteractive && !isAgent) return;
  const known = { task: id, label: author, grid: "", cwd: context.cwd, time: isoSeconds(Date.now()) };
  const words = `${id} is blocked${reason ? `: ${reason.split("\n", 1)[0]}` : ""}`;
  queuePushes(context, [alertFrom({ ...known, event: "waiting", reason: words })], { mayBeUsersOwn: !isAgent });
}
