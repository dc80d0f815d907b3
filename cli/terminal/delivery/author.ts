import { hasParentAgent } from "../../agents/environment.ts";
import type { Context } from "../../platform/context.ts";
import type { Pane } from "../panes/listing.ts";
import { callerAmong } from "../panes/targets.ts";
import type { Author } from "./prompts.ts";

/** As with mail, whatever runs in a grid's pane is that pane. */
export function authorOf(context: Context, allPanes: readonly Pane[]): Author {
  const label = callerAmong(context, allPanes)?.label;
  return label !== undefined || context.isTool || hasParentAgent(context.env)
    ? { kind: "agent", label: label ?? "outside the grid" }
    : { kind: "user" };
}
