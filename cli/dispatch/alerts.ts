// The alerts of a run itself. The watcher gives those of its panes.
import type { Board } from "../board/items.ts";
import type { Context } from "../platform/context.ts";
import { messageOf } from "../platform/errors.ts";
import { basename } from "../platform/paths.ts";
import { isoSeconds } from "../platform/time.ts";
import { type Alert, announce } from "../terminal/alerts/announce.ts";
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
): Pick<Alert, "event" | "reason"> | undefined {
  if (event.kind === "agent_out") {
    return { event: "waiting", reason: `${event.agent} is taken out, since ${event.error}` };
  }
  if (event.kind === "remote_away" && event.fault === "logged_out") {
    return { event: "waiting", reason: wordsForOutage(event) };
  }
  // A run that watches has no end at which to say these.
  if (run.settings.watches && event.kind === "concluded" && event.state === "blocked") {
    return { event: "waiting", reason: `${event.task} is blocked: ${firstLine(event.reason ?? "")}` };
  }
  if (run.settings.watches && event.kind === "published" && event.isNew) {
    return { event: "done", reason: `${event.task ?? event.branch} is ready for review: ${event.url ?? event.branch}` };
  }
  // Whoever has stopped it knows.
  if (event.kind !== "ended" || event.stopped === "user" || event.stopped === "interrupted") return undefined;
  const report = reportOf(context, board, run);
  const reason = run.error?.message.split("\n", 1)[0] ?? `${tallyOf(report)}. See: agentgrid dispatch report`;
  return { event: run.error ? "failed" : report.needs_you.length > 0 ? "waiting" : "done", reason };
}

/** An alert that cannot be given must not end the run. */
export async function alertOf(context: Context, board: Board, run: Run, event: DispatchEvent): Promise<void> {
  const news = newsIn(context, board, run, event);
  if (!news) return;
  const { id, settings: { root, base } } = run;
  const time = isoSeconds(Date.now());
  const alert: Alert = {
    ...news,
    dispatch: id,
    time,
    id,
    label: `Dispatch ${id}`,
    grid: basename(root),
    pane: "",
    ref: "",
    index: 0,
    agent: "agentgrid",
    command: "agentgrid dispatch",
    status: news.event === "waiting" ? "needs-input" : news.event === "failed" ? "failed" : "done",
    retry_at: null,
    asleep: false,
    since: time,
    exit_code: null,
    cwd: root,
    branch: base,
    conversation: null,
  };
  await announce(context, [alert]).catch((error) => context.notice?.(`no alert was given: ${messageOf(error)}`));
}
