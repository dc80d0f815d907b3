import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { TmuxError } from "../../platform/tmux/client.ts";
import type { Pane } from "../panes/roster.ts";
import { undo } from "./create.ts";
import type { Program } from "./program.ts";
import { Starter } from "./starter.ts";

/** Splits a pane and starts the program in the new half. Returns the new agent's id. */
export async function addPane(
  context: Context,
  request: { beside: Pane; direction: "right" | "down"; program: Program; label: string; depth?: number },
): Promise<string> {
  const { beside, program, label, depth = 0 } = request;
  using starter = await Starter.prepare(context, [program]);
  const split = ["split-window", "-d", request.direction === "right" ? "-h" : "-v", "-t", beside.id];
  const options = ["-P", "-F", "#{pane_id}"];
  const output = await context.tmux.run([[...split, ...options, ...starter.paneOptions(0)]]).catch((error) => {
    if (!(error instanceof TmuxError && error.message.includes("no space"))) throw error;
    throw new AgentgridError("too_small", `There is no room for a pane beside ${beside.label}`, {
      hint: "Try the other direction, or enlarge the terminal.",
    });
  });
  const id = /^%\d+$/m.exec(output)?.[0] ?? "";
  try {
    const [agentId = ""] = await starter.startInGrid({ grid: beside.record.grid, depth }, [{ id, label }]);
    return agentId;
  } catch (error) {
    if (id) await undo(context, ["kill-pane", "-t", id]);
    throw error;
  }
}
