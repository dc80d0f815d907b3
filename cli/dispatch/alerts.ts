// The alerts of a run itself. The watcher gives those of its panes.
import type { Board } from "../board/items.ts";
import type { Context } from "../platform/context.ts";
import { messageOf } from "../platform/errors.ts";
import { basename } from "../platform/paths.ts";
import { isoSeconds } from "../platform/time.ts";
import { type Alert, alertFrom } from "../terminal/alerts/alert.ts";
import { announce } from "../terminal/alerts/announce.ts";
import { queuePushes } from "../terminal/alerts/push_queue.ts";
import type { DispatchEvent } from "./events.ts";
import { firstLine } from "./policy/transitions.ts";
import { wordsForOutage } from "./pulls/report.ts";
import { reportOf } from "./report/report.ts";
import { tallyOf } from "./report/views.ts";
import type { Run } from "./runs.ts";

function newsIn(
  context: Context,
  board: Board,
  run: Run,
  event: DispatchEvent,
): Pick<Alert, "event" | "reason" | "task" | "ended"> | undefined {
  if (event.kind === "agent_out") {
    return { event: "waiting", reason: `${event.agent} is taken out, since ${event.error}` };
  }
  if (event.kind === "remote_away" && event.fault === "logged_out") {
    return { event: "waiting", reason: wordsForOutage(event) };
  }
  if (event.kind === "concluded" && event.state === "blocked") {
    return { event: "waiting", task: event.task, reason: `${event.task} is blocked: ${firstLine(event.reason ?? "")}` };
  }
  // A run that watches has no end at which to say this.
  if (run.settings.watches && event.kind === "published" && event.isNew) {
    const reason = `${event.task ?? event.branch} is ready for review: ${event.url ?? event.branch}`;
    return { event: "done", task: event.task ?? undefined, reason };
  }
  // Whoever has stopped it knows.
  if (event.kind !== "ended" || event.stopped === "user" || event.stopped === "interrupted") return undefined;
  const report = reportOf(context, board, run);
  const reason = run.error?.message.split("\n", 1)[0] ?? `${tallyOf(report)}. See: agentgrid dispatch report`;
  return { event: run.error ? "failed" : report.needs_you.length > 0 ? "waiting" : "done", reason, ended: true };
}

/** An alert that cannot be given must not end the run. */
export async function alertOf(context: Context, board: Board, run: Run, event: DispatchEvent): Promise<void> {
  const news = newsIn(context, board, run, event);
  if (!news) return;
  const { id, settings: { root, base } } = run;
  const time = isoSeconds(Date.now());
  const alert = alertFrom({
    ...news,
    dispatch: id,
    time,
    id,
    label: `Dispatch ${id}`,
    grid: basename(root),
    agent: "agentgrid",
    command: "agentgrid dispatch",
    cwd: root,
    branch: base,
  });
  // At the desk, the run's end tells of its blocked tasks. Someone who is away can answer one while it goes on.
  if (event.kind === "concluded" && !run.settings.watches) return queuePushes(context, [alert]);
  await announce(context, [alert]).catch((error) => context.notice?.(`no alert was given: ${messageOf(error)}`));
}
