import type { Context } from "../platform/context.ts";
import { messageOf } from "../platform/errors.ts";
import { isoSeconds } from "../platform/time.ts";
import { alertFrom } from "../terminal/alerts/alert.ts";
import { announce } from "../terminal/alerts/announce.ts";
import type { Discussion } from "./log.ts";
import { participantPanes } from "./participants.ts";

/** Raises the `waiting` alert for a discussion's question. If the asker has no pane, the pane's keys are empty. */
export async function alertOf(context: Context, discussion: Discussion): Promise<void> {
  const { id, project, state: { request, updatedAt } } = discussion;
  if (!request) return;
  const pane = (await participantPanes(context, discussion)).get(request.agent_id);
  const time = isoSeconds(updatedAt);
  const { name = "", command = "", cwd = project } = pane?.record.program ?? {};
  await announce(context, [alertFrom({
    event: "waiting",
    time,
    discussion: id,
    reason: request.question,
    id: pane?.record.id ?? "",
    pane: pane?.id ?? "",
    ref: pane?.ref ?? "",
    index: pane?.index ?? 0,
    label: request.agent_id,
    grid: `discussion ${id}`,
    agent: name,
    command,
    cwd,
  })]).catch((error) => context.notice?.(`an alert was not given: ${messageOf(error)}`));
}
