import { hasParentAgent } from "../../agents/environment.ts";
import type { Context } from "../../platform/context.ts";
import type { Pane } from "../panes/listing.ts";
import { callerAmong } from "../panes/targets.ts";
import type { Author } from "./prompts.ts";

/** Any process that runs in a grid's pane counts as that pane's agent, as it does for mail. */
export function authorOf(context: Context, allPanes: readonly Pane[]): Author {
  const label = callerAmong(context, allPanes)?.label;
  return label !== undefined || context.isTool || hasParentAgent(context.env)
    ? { kind: "agent", label: label ?? "outside the grid" }
    : { kind: "user" };
}
