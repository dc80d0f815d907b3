// Turns a command line, or a stored run, into settings and the means to carry them out. It starts nothing.
import { isLead } from "../agents/caller.ts";
import { LOCAL } from "../hosts/host_status.ts";
import type { Context } from "../platform/context.ts";
import { requireLimit } from "../platform/duration.ts";
import { AgentgridError, EXIT, usageError } from "../platform/errors.ts";
import { clientFor } from "../pools/client.ts";
import { poolsIn, requirePoolName } from "../pools/names.ts";
import { loadConfig } from "../settings/config.ts";
import { admitPanes } from "../terminal/leads/guards.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import { agentsIn, requireHeadless } from "../terminal/windows/agent_lists.ts";
import { requireBase } from "../worktrees/merge.ts";
import { type Origin, originOf } from "../worktrees/origin.ts";
import { requireTrust } from "../worktrees/project.ts";
import { rulesFor } from "../worktrees/rules.ts";
import { checkFlags, originFor, outgoingOf, refuseLead } from "./pulls/flags.ts";
import { allPoolsOf, remotePoolsOf } from "./pools/preflight.ts";
import { DEFAULT_LIMITS, type Input, type Settings } from "./settings.ts";
import type { Means } from "./steps/scope.ts";
import { agentLinesOf, chooseTeam, type Lines, storedTeam } from "./team.ts";

export interface Prepared {
  settings: Settings;
  means: Means;
  lines: Lines;
}

function limitOf(flag: string, text: string): number | null {
  const limitMs = requireLimit(flag, text);
  return limitMs === Infinity ? null : limitMs;
}

/** A run that a lead has started keeps a lead's limits, in a process of its own and whoever resumes it. */
export function asStarter(context: Context, { isByLead }: Pick<Settings, "isByLead">): Context {
  return isByLead ? Object.create(context, { isRemoteLead: { value: true } }) : context;
}

/** Where the work starts from, and what it has to pass. Throws unless the user trusts what that will run. */
export async function groundsOf(
  context: Context,
  settings: Settings,
  { trust, known }: { trust?: boolean | undefined; known?: Origin } = {},
): Promise<Omit<Means, "team">> {
  const { rules: given, isByLead } = settings;
  const origin = await originFor(context, settings, known);
  const rules = await rulesFor(asStarter(context, { isByLead }), origin, { ...given, trust, isDispatch: true });
  await requireTrust(context, origin, { project: rules.project, needed: [rules.project.setup], trust });
  return { origin, rules };
}

export async function prepareNew(context: Context, input: Input): Promise<Prepared> {
  const { check, check_limit, no_verify, allow, allow_protected } = input;
  if (input.sandbox && input.no_sandbox) {
    throw usageError("--sandbox and --no-sandbox contradict each other", "Leave one out.");
  }
  // The check runs what the agents have written, and so would be a way out of their sandbox.
  const sandbox = input.sandbox ?? (allow === "all" && !input.no_sandbox ? "local" : undefined);
  const isByLead = isLead(context);
  if (allow && isByLead) {
    throw new AgentgridError("needs_person", "Only the user may widen what agents can do", {
      hint: "Leave out --allow, or ask the user to run this themselves.",
      exitCode: EXIT.needsPerson,
    });
  }
  checkFlags(context, input);
  const turnLimitMs = limitOf("--turn-limit", input.turn_limit ?? DEFAULT_LIMITS.turn);
  const stallLimitMs = limitOf("--stall-limit", input.stall_limit ?? DEFAULT_LIMITS.stall);
  const origin = await originOf(context, context.cwd, input.base);
  if (input.merge && input.branch === undefined) requireBase(origin, undefined);
  const pools = input.on && poolsIn(context, input.on, input.parallel ?? Math.max(1, agentsIn(input.agents).length));
  const check_on = input.check_on === undefined ? undefined : requirePoolName(context, input.check_on);
  const remotes = remotePoolsOf({ pools });
  // It throws for a pool that is not set up.
  for (const name of [...remotes, check_on ?? LOCAL]) {
    if (name !== LOCAL) await clientFor(context, name, origin.repository).open();
  }
  const { team, lines, agents, reviewer } = await chooseTeam(context, { ...input, pools }, origin.root);
  const slots = pools?.reduce((sum, { slots }) => sum + slots, 0);
  const parallel = Math.min(input.parallel ?? slots ?? agents.length, slots ?? Infinity);
  const isHeadless = Boolean(input.headless) || remotes.length > 0;
  if (isHeadless) {
    requireHeadless(
      [...team].map(([label, program]) => ({ label, program })),
      `Leave out ${input.headless ? "--headless" : "--on"}`,
    );
    // A lead's limits hold for agents with no pane too.
    if (isByLead) await admitPanes(context, await listPanes(context), parallel);
  }
  const settings: Settings = {
    agents,
    reviewer,
    parallel,
    ...(pools && { pools, lostAfterMs: Math.min((await loadConfig(context)).lostAfterMs, Number.MAX_SAFE_INTEGER) }),
    retries: input.retries,
    merges: input.merge ?? false,
    squash: input.squash ?? false,
    turnLimitMs,
    stallLimitMs,
    maxTokens: input.max_tokens ?? null,
    maxCost: input.max_cost ?? null,
    spentBefore: { tokens: 0, cost: 0 },
    root: origin.root,
    base: input.base ?? origin.base ?? origin.base_commit,
    socket: context.tmux.socket,
    rules: { check, check_limit, check_on, sandbox, no_verify, allow_protected },
    isByLead,
    allow: allow ?? null,
    isHeadless,
    skipsPreflight: input.no_preflight ?? false,
    ...await outgoingOf(context, input, origin),
  };
  return {
    settings,
    lines,
    means: {
      team,
      agentLines: await agentLinesOf(context, settings, lines),
      ...await groundsOf(context, settings, { trust: input.trust, known: origin }),
    },
  };
}

export async function prepareStored(context: Context, settings: Settings, lines: Lines = {}): Promise<Prepared> {
  if (settings.remote) refuseLead(context, "resume a run that pushes");
  if (allPoolsOf(settings).length > 0) refuseLead(context, "resume a run that uses pools");
  return {
    settings,
    lines,
    means: {
      ...await groundsOf(context, settings),
      team: await storedTeam(context, settings, lines),
      agentLines: await agentLinesOf(context, settings, lines),
    },
  };
}
