// What the dashboard's keys do. Each is an operation of the catalogue, as on the command line.
import type { Row } from "../../overview/overview.ts";
import { type Context, derive } from "../../platform/context.ts";
import { asAgentgridError, type ErrorReport } from "../../platform/errors.ts";
import { copyToClipboard } from "../../platform/programs.ts";
import { shellQuote } from "../../platform/shell.ts";
import { needsPerson } from "../../platform/task_records.ts";
import type { Cell, View } from "../../platform/view.ts";
import { type Started } from "../../sessions/started.ts";
import { isAccepted } from "../../terminal/delivery/accepted.ts";
import type { DeliveryReport } from "../../terminal/delivery/results.ts";
import { call, remoteOf } from "../call.ts";
import { render } from "../render.ts";
import type { Screen } from "./screen.ts";

const LOG_LINES = 5000;

export function cellsOf(view: View): Cell[] {
  return view.flatMap((block): Cell[] => {
    if (typeof block !== "string" && "text" in block) return [block];
    return render([block], { width: Infinity, hasColour: false }).slice(0, -1).split("\n");
  });
}

export function failureOf(error: unknown): Cell[] {
  const { message, hint } = asAgentgridError(error);
  return [...message.split("\n").map((text): Cell => ({ text, tone: "bad" })), hint];
}

export async function logOf(context: Context, { id, host }: Row, lines = LOG_LINES): Promise<string[]> {
  return (await call<{ text: string }>(context, "agent_logs", { target: id, host, lines })).result.text.trimEnd().split(
    "\n",
  );
}

export async function lastLinesOf(context: Context, { id, host }: Row, lines: number): Promise<string[]> {
  return (await call<{ text: string }>(context, "pane_read", { target: id, host, lines })).result.text.split("\n");
}

export async function diffOf(context: Context, { id, host }: Row): Promise<{ cells: Cell[]; snapshot: string }> {
  const { result: { snapshot }, view } = await call<{ snapshot: string }>(context, "worktree_diff", {
    target: id,
    host,
  });
  return { cells: cellsOf(view), snapshot };
}

/** Its task is blocked or in review, and goes on with `task answer`. */
export function awaitsAnswer({ pane, task }: Row): boolean {
  return !pane && Boolean(task && needsPerson(task));
}

export async function sendTo(context: Context, row: Row, message: string): Promise<Cell[]> {
  const { id, label, host, task } = row;
  if (task && awaitsAnswer(row)) {
    const input = { id: task.id, text: message, host: remoteOf(context, host) && `${host}:${task.folder}` };
    return cellsOf(
      (await call(derive(context, { cwd: input.host ? context.cwd : task.folder }), "task_answer", input)).view,
    );
  }
  const { results: [sent] } = (await call<DeliveryReport>(context, "pane_send", { target: id, host, message })).result;
  const isIn = sent && isAccepted(sent.delivery);
  return [{
    text: `${label}: ${[sent?.delivery, sent?.reason].filter(Boolean).join(", ")}`,
    tone: isIn ? "good" : "bad",
  }];
}

export async function conversationOf(context: Context, { id, host }: Row): Promise<string[]> {
  const { text } = (await call<{ text: string }>(context, "conversation_read", { target: id, host })).result;
  return text.split("\n").slice(-LOG_LINES);
}

/** A fork or a handoff. Its first line says what now runs where, and the rest is shown only if something went wrong. */
export async function startFrom(context: Context, { id, host }: Row, operation: string, input = {}): Promise<Cell[]> {
  const { result: { outcome, warning }, view } = await call<Started>(context, operation, {
    target: id,
    host,
    ...input,
  });
  return outcome ? cellsOf(view) : warning ? [{ text: warning, tone: "attention" }] : cellsOf(view).slice(0, 1);
}

export async function sleepOrWake(context: Context, { id, host, asleep }: Row): Promise<Cell[]> {
  return cellsOf((await call(context, asleep ? "agent_wake" : "agent_sleep", { target: id, host })).view);
}

export async function kill(context: Context, { id, host }: Row): Promise<Cell[]> {
  return cellsOf((await call(context, "grid_kill", { target: id, host })).view);
}

export async function merge(context: Context, { id, host }: Row, expect: string | undefined): Promise<Cell[]> {
  const { result: { error }, view } = await call<{ error?: ErrorReport }>(context, "worktree_merge", {
    target: id,
    host,
    ...(expect && { expect }),
  });
  if (error) return [{ text: error.message, tone: "bad" }, error.hint, "", ...cellsOf(view)];
  return [{ text: cellsOf(view).join(". "), tone: "good" }];
}

export async function copyFolder(context: Context, screen: Screen, { id, host, worktree, cwd }: Row): Promise<Cell[]> {
  const text = remoteOf(context, host)
    ? `agentgrid cd ${shellQuote(id)} --host ${host}`
    : `cd ${shellQuote(worktree ?? cwd)}`;
  screen.copy(text);
  // Not every terminal supports OSC 52, and tmux forwards it only from a buffer.
  copyToClipboard(text, context.env);
  if (context.tmux.isInside) await context.tmux.run([["set-buffer", "-w", text]]);
  return [{ text: `Copied: ${text}`, tone: "good" }];
}

/** Outside tmux, or for a host, this attaches, and the dashboard comes back when the person detaches. */
export async function jumpTo(context: Context, screen: Screen, row: Row): Promise<void> {
  const [{ tmux }, pane, remote] = [context, row.pane ?? "", remoteOf(context, row.host)];
  if (remote) return await screen.suspend(() => remote.show(pane));
  await tmux.run([["select-window", "-t", pane], ["select-pane", "-t", pane]]);
  await (tmux.isInside ? tmux.show(pane) : screen.suspend(() => tmux.show(pane)));
}
