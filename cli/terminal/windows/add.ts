import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { TmuxError } from "../../platform/tmux/client.ts";
import { parseLayout } from "../../platform/tmux/layout.ts";
import type { Pane } from "../panes/listing.ts";
import { undo } from "./create.ts";
import { panesOf } from "./layout.ts";
import type { Program } from "./program.ts";
import { type HeldStarts, Starter } from "./starter.ts";

/** A floating pane cannot be split into tiles, so the window's last tile stands in for it. */
function tileFor({ id, layout }: Pane): string {
  const tiles = panesOf(parseLayout(layout)).flatMap(({ pane }) => pane === undefined ? [] : `%${pane}`);
  return tiles.includes(id) ? id : tiles.at(-1) ?? id;
}

/** Splits a pane and starts the program in the new half. */
export async function addPane(
  context: Context,
  request: {
    beside: Pane;
    direction: "right" | "down";
    program: Program;
    label: string;
    depth?: number;
    holdsAgents?: boolean;
  },
): Promise<{ id: string; held: HeldStarts }> {
  const { beside, program, label, depth = 0 } = request;
  using starter = await Starter.prepare(context, [program], request);
  const split = ["split-window", "-d", request.direction === "right" ? "-h" : "-v", "-t", tileFor(beside)];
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
    return { id: agentId, held: starter.held };
  } catch (error) {
    if (id) await undo(context, ["kill-pane", "-t", id]);
    throw error;
  }
}
