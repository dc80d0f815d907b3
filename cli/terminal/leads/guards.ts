// Limits that protect a lead agent from accidents. They are no defence against a malicious one.
import { isLead } from "../../agents/caller.ts";
import { hasParentAgent } from "../../agents/environment.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, EXIT } from "../../platform/errors.ts";
import { loadConfig } from "../../settings/config.ts";
import type { Pane } from "../panes/listing.ts";
import { callerAmong } from "../panes/targets.ts";

export function refuseSelf(
  context: Context,
  panes: readonly Pane[],
  verb: string,
  paneless: readonly Pick<Pane, "label" | "record">[] = [],
): void {
  if (!isLead(context)) return;
  const pane = callerAmong(context, panes);
  const own = pane ?? paneless.find(({ record }) => record.id === context.env.AGENTGRID_AGENT_ID);
  if (!own) return;
  const who = pane ? `${pane.label} (${pane.id}) is your own pane` : `You are ${own.label}`;
  throw new AgentgridError("own_pane", `${who}, and you may not ${verb} yourself`, {
    hint: "Name another pane, or `all`, which leaves yours out. Nothing was done.",
  });
}

export async function requireMayApprove(context: Context, pane: Pane, dialog: string): Promise<void> {
  if (!isLead(context) || (await loadConfig(context)).leads.mayApprove) return;
  throw new AgentgridError("needs_person", `${pane.label} is at a dialog that is the user's to answer (${dialog})`, {
    hint: "Tell the user; `agentgrid next` takes them there. They can allow this with the setting leads.may_approve.",
    exitCode: EXIT.needsPerson,
  });
}

/**
 * Whether the caller is restricted to its project. That includes agents outside a grid, whose model sees the output
 * too.
 */
export async function isRestrictedToProject(context: Context): Promise<boolean> {
  if (context.isBackground || !(isLead(context) || hasParentAgent(context.env))) return false;
  return !(await loadConfig(context)).leads.mayCrossProjects;
}

export async function requireMayCrossProjects(context: Context, what: string, instead: string): Promise<void> {
  if (!await isRestrictedToProject(context)) return;
  throw new AgentgridError("needs_person", `${what}, and only the user lets anything cross projects`, {
    hint: `${instead} The user can allow this with the setting leads.may_cross_projects.`,
    exitCode: EXIT.needsPerson,
  });
}

/** Throws if a lead may not have this many more panes. Returns their depth: 0 for a person's, 1 for its lead's, and so on. */
export async function admitPanes(context: Context, allPanes: readonly Pane[], count: number): Promise<number> {
  if (!isLead(context)) return 0;
  const { maxPanes, maxDepth } = (await loadConfig(context)).leads;
  const depth = (callerAmong(context, allPanes)?.record.depth ?? 0) + 1;
  const open = allPanes.filter(({ record }) => record.depth > 0).length;
  if (depth > maxDepth) {
    throw new AgentgridError("too_deep", `An agent ${depth - 1} levels below the user may not start more agents`, {
      hint: "Do the work yourself, or ask the user to raise the setting leads.max_depth.",
    });
  }
  if (open + count <= maxPanes) return depth;
  throw new AgentgridError(
    "too_many_panes",
    `Agents have ${open} panes open, and ${count} more would pass the limit of ${maxPanes}`,
    {
      hint: "Reuse or close some, or ask the user to raise the setting leads.max_panes.",
    },
  );
}
