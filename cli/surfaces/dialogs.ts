// Answering the dialog that a person saw, and no later one.
import type { Agent } from "../features/status/describe.ts";
import type { Context } from "../platform/context.ts";
import { call } from "./call.ts";

type Seen = Pick<Agent, "id" | "since"> & { host?: string | undefined };

async function isOpenAfter(context: Context, seen: Seen, id: string, input: object): Promise<boolean> {
  const { panes: [now] } =
    (await call<{ panes: Agent[] }>(context, id, { target: seen.id, host: seen.host, ...input })).result;
  return now?.status === "needs-input" && Date.parse(now.since) - Date.parse(seen.since) <= 1000;
}

export function isAtDialog(context: Context, seen: Seen): Promise<boolean> {
  return isOpenAfter(context, seen, "grid_status", {});
}

/** Presses a key or types text, if the dialog is still open. */
export async function strike(
  context: Context,
  seen: Seen,
  key: { name: string } | { text: string },
): Promise<"open" | "closed"> {
  const input = "name" in key
    ? { key: key.name === "C-x" ? "Escape" : key.name }
    : { text: key.text.replaceAll("\\", "\\\\").replaceAll("\n", " ") };
  return await isAtDialog(context, seen) && await isOpenAfter(context, seen, "pane_input", input) ? "open" : "closed";
}
