// What the dashboard's keys do. Each is an operation of the catalogue, as on the command line.
import { CATALOGUE, type Entry } from "../../catalogue.ts";
import type { DeliveryReport } from "../../features/delivery/results.ts";
import type { Context } from "../../platform/context.ts";
import { asAgentgridError, type ErrorReport } from "../../platform/errors.ts";
import { copyToClipboard } from "../../platform/programs.ts";
import { shellQuote } from "../../platform/shell.ts";
import type { Cell, View } from "../../platform/view.ts";
import type { Row } from "../../workflows/overview/overview.ts";
import { perform } from "../perform.ts";
import { Remote } from "../remote/remote.ts";
import { render } from "../render.ts";
import type { Key } from "./keys.ts";
import type { Screen } from "./screen.ts";
import type { Agent } from "../../features/status/describe.ts";

const LOG_LINES = 5000;

function remoteOf(context: Context, host: unknown): Remote | undefined {
  return typeof host === "string" ? Remote.named(context, host) : undefined;
}

/** A `host` in the input is as `--host`. */
export async function call<Result = object>(
  context: Context,
  id: string,
  input: Record<string, unknown>,
): Promise<{ result: Result; view: View }> {
  const entry = CATALOGUE.find((entry) => entry.id === id) as Entry;
  const operation = await entry.load();
  const remote = remoteOf(context, input.host);
  const { result, view }: { result: object; view?: View } = remote
    ? await remote.perform({ entry, operation }, input)
    : await perform(context, { entry, operation }, input);
  return { result: result as Result, view: view ?? operation.present(result) };
}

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

export async function diffOf(context: Context, { id, host }: Row): Promise<Cell[]> {
  return cellsOf((await call(context, "worktree_diff", { target: id, host })).view);
}

export async function sendTo(context: Context, { id, label, host }: Row, message: string): Promise<Cell[]> {
  const { results: [sent] } = (await call<DeliveryReport>(context, "pane_send", { target: id, host, message })).result;
  const isIn = sent && ["confirmed", "typed", "queued"].includes(sent.delivery);
  return [{
    text: `${label}: ${[sent?.delivery, sent?.reason].filter(Boolean).join(", ")}`,
    tone: isIn ? "good" : "bad",
  }];
}

/** Presses a key at the dialog that `row` was seen at, and at no later one. */
export async function strike(
  context: Context,
  row: Pick<Row, "id" | "since" | "host">,
  key: Key,
): Promise<"open" | "closed"> {
  const { id: target, host } = row;
  const isOpen = async (id: string, input: object): Promise<boolean> => {
    const { panes: [now] } = (await call<{ panes: Agent[] }>(context, id, { target, host, ...input })).result;
    return now?.status === "needs-input" && Date.parse(now.since) - Date.parse(row.since) <= 1000;
  };
  const input = "name" in key
    ? { key: key.name === "C-x" ? "Escape" : key.name }
    : { text: key.text.replaceAll("\\", "\\\\").replaceAll("\n", " ") };
  return await isOpen("grid_status", {}) && await isOpen("pane_input", input) ? "open" : "closed";
}

export async function kill(context: Context, { id, host }: Row): Promise<Cell[]> {
  return cellsOf((await call(context, "grid_kill", { target: id, host })).view);
}

export async function merge(context: Context, { id, host }: Row): Promise<Cell[]> {
  const { result: { error }, view } = await call<{ error?: ErrorReport }>(context, "worktree_merge", {
    target: id,
    host,
  });
  if (error) return [{ text: error.message, tone: "bad" }, error.hint, "", ...cellsOf(view)];
  return [{ text: cellsOf(view).join(". "), tone: "good" }];
}

export async function copyFolder(context: Context, screen: Screen, { id, host, worktree, cwd }: Row): Promise<Cell[]> {
  const text = remoteOf(context, host)
    ? `agentgrid cd ${shellQuote(id)} --host ${host}`
    : `cd ${shellQuote(worktree ?? cwd)}`;
  screen.copy(text);
  // Not every terminal heeds that, and tmux passes it on only from a buffer.
  copyToClipboard(text, context.env);
  if (context.tmux.isInside) await context.tmux.run([["set-buffer", "-w", text]]);
  return [{ text: `Copied: ${text}`, tone: "good" }];
}

/** Outside tmux, or for a host, this attaches, and the dashboard comes back when the person detaches. */
export async function jumpTo(context: Context, screen: Screen, row: Row): Promise<void> {
  const [{ tmux }, pane, remote] = [context, row.pane ?? "", remoteOf(context, row.host)];
  if (remote) return await screen.stepAside(() => remote.show(pane));
  await tmux.run([["select-window", "-t", pane], ["select-pane", "-t", pane]]);
  await (tmux.isInside ? tmux.show(pane) : screen.stepAside(() => tmux.show(pane)));
}
