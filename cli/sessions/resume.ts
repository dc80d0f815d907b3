import { acpAdapterNameOf } from "../agents/declared.ts";
import { launchAgents } from "../launch/launch_agents.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError, EXIT } from "../platform/errors.ts";
import { pickVariables } from "../platform/programs.ts";
import { shellLine } from "../platform/shell.ts";
import { isTaskWorktree } from "../platform/task_records.ts";
import { withWarnings } from "../platform/view.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import { savedPaneOf } from "../restore/agent_pane.ts";
import { type PanePlan, planPane, type Restored, startPlanning } from "../restore/plan.ts";
import { startInTurn } from "../restore/restore.ts";
import { loadConfig } from "../settings/config.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import type { Selection } from "../terminal/panes/targets.ts";
import { type AgentInfo, isInUse, listAgents, lockAgents } from "../terminal/registry/agents.ts";
import { selectAgent } from "../terminal/registry/targets.ts";
import { closePanes } from "../terminal/windows/close.ts";
import { programFor } from "../terminal/windows/inputs.ts";
import { placePane, tile } from "../terminal/windows/place.ts";
import { movedInto, type Program, withoutForgeLogin, withTraits } from "../terminal/windows/program.ts";
import { conversationToGoBackTo } from "./conversations.ts";
import { describeStarted, type Started } from "./started.ts";

/** How a finished agent is started again. */
export interface Restarting {
  /** Started in its worktree, should it be impossible to resume. */
  fallback?: Program;
  /** The fallback is started in any case, as another agent that takes over. */
  isReplaced?: boolean;
  /** Readies its worktree, and returns warnings. */
  reopen?(worktree: Worktree): Promise<string[]>;
}

export interface Resuming extends Restarting {
  agent?: string | undefined;
  args?: string[] | undefined;
  prompt?: string | undefined;
  wait?: boolean | undefined;
  requestId?: string;
  /** The first prompt of another agent that takes over, in place of `prompt`. */
  brief?(entry: AgentInfo, program: Program): Promise<string | undefined>;
}

export type Resumed = Started & { restored: Restored };

async function planFor(
  context: Context,
  entry: AgentInfo,
  registry: readonly AgentInfo[],
  { agent, args, fallback, isReplaced }: Resuming,
): Promise<PanePlan & { isOther?: boolean }> {
  const { label, record } = entry;
  const saved = { ...savedPaneOf(context, record, label), finished: false };
  const isSame = !isReplaced && (agent === undefined || await isNameOf(context, agent, saved.agent));
  if (isSame && (saved.kind === "agent" || agent === undefined)) {
    const holders = registry.filter(({ endedAt }) => endedAt === null);
    const open = new Map(
      holders.flatMap(({ record, label }) => record.conversation ? [[record.conversation, label]] : []),
    );
    const command = [saved.command, shellLine(args ?? [])].filter(Boolean).join(" ");
    const { declarations } = await loadConfig(context);
    const planning = startPlanning(context, { declarations, startsNothing: false, open });
    const plan = planPane(context, { ...saved, command }, planning);
    if (plan.restored === "resumed" || plan.restored === "fresh") {
      // What its command line set was not saved, but the fallback has it.
      const assigned = pickVariables(fallback?.env ?? {}, (name) => saved.variables?.includes(name) ?? false);
      return { ...plan, program: { ...plan.program, env: { ...plan.program.env, ...assigned } } };
    }
    if (agent === undefined && !fallback) {
      throw new AgentgridError("cannot_resume", `${label} cannot be resumed: ${plan.reason}`, {
        hint: "With --agent, a new one starts in its folder.",
      });
    }
  }
  const { id: _id, ...other } = fallback && entry.worktree
    ? movedInto(fallback, entry.worktree)
    : inheritedFrom(context, entry, await programFor(context, { agent, args, cwd: saved.cwd }));
  return { ...planSuccessor(context, entry, other, registry), isOther: true };
}

/** An agent that speaks ACP is declared by one name, and recorded by another. */
export async function isNameOf(context: Context, given: string, agent: string): Promise<boolean> {
  const name = normalizeName(given);
  const { declarations } = await loadConfig(context);
  return name === agent || declarations.some((one) => one.name === name && acpAdapterNameOf(one) === agent);
}

/** An agent that takes another's place stays in its team and its sandbox, and gets no login that a task is denied. */
export function inheritedFrom({ store }: Context, { record, worktree }: AgentInfo, program: Program): Program {
  if (!program.adapter && !program.declared) return program;
  const { isTeammate, allow } = record.program.traits;
  const heir = withTraits(program, { ...(isTeammate && { isTeammate }), ...(allow === "all" && { allow }) });
  return worktree && isTaskWorktree(store, worktree.id) ? withoutForgeLogin(heir) : heir;
}

/** Another program in an agent's place. One that has had that place before goes on in its own conversation. */
export function planSuccessor(
  context: Context,
  entry: AgentInfo,
  other: Program,
  registry: readonly AgentInfo[],
): PanePlan {
  const own = conversationToGoBackTo(context, entry, other);
  const isOpen = registry.some(({ record, endedAt }) => endedAt === null && record.conversation === own?.id);
  const resumed = own && !own.place.headlessFolder && !isOpen ? own.id : undefined;
  const program = withTraits(other, { follows: entry.record.id, ...(resumed && { resumed }) });
  return { label: entry.label, program, restored: resumed ? "resumed" : "fresh", reason: null };
}

/** Starts a finished agent again, in its folder and, if it is the same program, in its conversation. */
export async function resumeAgent(context: Context, selection: Selection, resuming: Resuming): Promise<Resumed> {
  // Two at once would both find it finished.
  using turn = new DisposableStack();
  turn.use(await lockAgents(context));
  const registry = await listAgents(context);
  const entry = selectAgent(context, registry, selection);
  const { label, worktree, record, observation } = entry;
  if (entry.endedAt === null && !(observation?.foreground.kind === "shell" && record.program.traits.standsFor)) {
    throw new AgentgridError("still_running", `${label} is still running`, {
      hint: "Prompt it with `agentgrid send`, or add another agent to its worktree with `agentgrid new --in`.",
    });
  }
  const warnings = worktree && await resuming.reopen?.(worktree) || [];

  const { wait, requestId } = resuming;
  const pane = { ...await planFor(context, entry, registry, resuming), id: "" };
  const prompt = (pane.isOther && await resuming.brief?.(entry, pane.program)) || resuming.prompt;
  const isResuming = pane.restored !== "fresh" || Boolean(pane.program.record.traits.resumed);
  const launched = await launchAgents(context, {
    panes: [{ program: pane.program, prompt, requestId, isResuming }],
    skipsShells: true,
    waitsForReplies: wait,
    async place([program = pane.program]) {
      const near = observation?.pane;
      const project = worktree?.checkout ?? record.grid.project;
      const { id, held } = await placePane(context, { project, label, program, near, holdsAgents: true });
      turn.dispose();
      if (near && !isInUse(context, entry)) {
        await closePanes(context, [near]);
        await tile(context, near.window);
      }
      await startInTurn(context, [{ restoredPanes: [Object.assign(pane, { program, id })], held }]);
      return { ids: [id], isEmpty: pane.restored === "lost" };
    },
  });
  const started = await describeStarted(context, launched);
  const { restored, reason } = pane;
  return withWarnings<Resumed>({
    ...started,
    restored,
    ...(restored === "lost" && { reason, warning: `It is lost: ${reason}`, outcome: EXIT.failed }),
  }, warnings);
}
