// Decides what becomes of each saved pane, before anything is made.
import type { TerminalAdapter } from "../agents/adapter.ts";
import { lastingArguments } from "../agents/arguments.ts";
import { builtInDeclaration, type Declaration, declarationNamed } from "../agents/declared.ts";
import { hasMessages, withoutPrompt } from "../agents/declared_launch.ts";
import { type Place } from "../agents/probe.ts";
import { terminalAdapterNamed } from "../agents/registry.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError, messageOf } from "../platform/errors.ts";
import { realPathOf, statOf, typedPath } from "../platform/files.ts";
import { MASK } from "../platform/secrets.ts";
import { shellLine, splitWords } from "../platform/shell.ts";
import type { Environment } from "../platform/state_folder.ts";
import { isTaskWorktree } from "../platform/task_records.ts";
import { worktreeAt } from "../platform/worktree_records.ts";
import { loadConfig } from "../settings/config.ts";
import { type Traits } from "../terminal/panes/records.ts";
import type { SavedPane } from "../terminal/panes/saved_pane.ts";
import { withOwnState } from "../terminal/windows/confined.ts";
import {
  inMode,
  type Program,
  type ProgramRequest,
  resolveProgram,
  variablesOf,
  withAllowance,
  withoutForgeLogin,
  withTraits,
} from "../terminal/windows/program.ts";

export type Restored = "resumed" | "fresh" | "skipped" | "lost";

export interface PanePlan {
  label: string;
  program: Program;
  restored: Restored;
  reason: string | null;
}

export interface Planning {
  declarations: readonly Declaration[];
  startsNothing: boolean;
  /** Whether a pane is the agent of a task, which only its dispatch can start in the right way. */
  isDispatched?(saved: SavedPane): boolean;
  /** Maps each open conversation to where it is open. Planning adds to it. */
  open: Map<string, string>;
  resolve(request: ProgramRequest): Program;
}

/** Most panes of a grid run the same line in the same folder, so each such program is looked for once. */
export function startPlanning(context: Context, facts: Omit<Planning, "resolve">): Planning {
  const programs = new Map<string, Program>();
  return {
    ...facts,
    resolve(request): Program {
      const key = JSON.stringify(request, (_name, value) => value ?? null);
      return programs.getOrInsertComputed(key, () => resolveProgram(context, request));
    },
  };
}

/**
 * A placeholder pane that says why the saved one was not started. A lost one is `failed`, so that it is not taken for
 * the agent.
 */
function placeholder(context: Context, saved: SavedPane, restored: "skipped" | "lost", reason: string): PanePlan {
  const cwd = statOf(typedPath(saved.cwd, context.cwd, context.env.HOME))?.isDirectory ? saved.cwd : undefined;
  const shell = withTraits(resolveProgram(context, { cwd }), { standsFor: saved });
  const notice = [
    `[agentgrid] ${restored === "lost" ? "Not restored" : "Not started"}: ${reason}`,
    ...(saved.command ? [`[agentgrid] It ran: ${saved.command}`] : []),
    ...(saved.conversation ? [`[agentgrid] Its conversation: ${saved.conversation}`] : []),
  ].join("\n");
  const { agent: name, command } = saved;
  const program: Program = restored === "skipped" ? { ...shell, notice } : {
    ...shell,
    notice,
    argv: ["/bin/sh", "-c", "exit 1"],
    record: { ...shell.record, kind: "command", name, command },
  };
  return { label: saved.label, program, restored, reason };
}

/** The saved variables that locate the agent's files. They override the caller's own. */
function settingsFor({ settings }: SavedPane, variables: readonly string[]): Environment {
  // A file of the earlier format has none, and one from another machine may name a home that is not here.
  if (!settings.HOME || !statOf(settings.HOME)) return {};
  return Object.fromEntries(["HOME", ...variables].map((name) => [name, settings[name]]));
}

function reasonToSkip(context: Context, saved: SavedPane, planning: Planning): string | undefined {
  const unset = saved.variables?.filter((name) => context.env[name] === undefined) ?? [];
  const holder = planning.open.get(saved.conversation ?? "");
  if (saved.kind === "shell") return undefined;
  if (holder) return `its conversation is open in ${holder}`;
  if (planning.isDispatched?.(saved)) return "`agentgrid dispatch resume` brings it back";
  if (planning.startsNothing) return "--no-start was given";
  if (saved.finished) return "it had run to its end, and might do harm if run again";
  if (saved.command === "") return "its program was not saved";
  if (new RegExp(`[ =:"']${RegExp.escape(MASK)}`).test(saved.command)) {
    return "a secret in its command line was not saved";
  }
  if (unset.length > 0) return `it was started with ${unset.join(", ")} set, and values are not saved`;
}

type Decision = Omit<PanePlan, "label"> | { lost: string };

const IN_DOUBT = { lost: "it is not known which conversation was its own" };

function missing(conversation: string): Decision {
  return { lost: `the transcript of its conversation ${conversation} is missing` };
}

function resuming(program: Program, conversation: string): Decision {
  return { program: withTraits(program, { resumed: conversation }), restored: "resumed", reason: null };
}

function withAlias(decision: Decision, alias: string): Decision {
  return "lost" in decision ? decision : { ...decision, program: withTraits(decision.program, { alias }) };
}

/** Readies a conversation to be resumed by a program. It is `empty` if the agent has kept nothing of its turns. */
export function findResumable(
  { state }: Context,
  { name, terminal }: TerminalAdapter,
  place: Place & { traits?: Traits },
  conversation: string,
): { id: string; state: "resumable" | "empty" | "missing" | "refused"; why?: string } {
  const safeguard = place.traits?.allow === "all" ? undefined : terminal.safeguard;
  const id = safeguard?.recover(place, conversation, state.keptFolder(name)) ?? conversation;
  if (terminal.readTurns(place, id, Infinity).length === 0) return { id, state: "missing" };
  const why = terminal.whyNotResumable?.(place, id);
  if (why) return { id, state: "refused", why };
  return { id, state: terminal.isResumable?.(place, id) === false ? "empty" : "resumable" };
}

function decideForAdapter(
  context: Context,
  saved: SavedPane,
  { adapter, alias, resolve }: {
    adapter: TerminalAdapter;
    alias: Declaration | undefined;
    resolve: Planning["resolve"];
  },
): Decision {
  const [executable = adapter.name, ...args] = splitWords(saved.command, context.env.HOME) ?? [];
  const line = shellLine([executable, ...lastingArguments(args, adapter.terminal.grammar)]);
  const declared = alias ? variablesOf(alias, context.env.HOME) : {};
  const found = resolve({
    agent: line,
    cwd: saved.cwd,
    declarations: alias && adapter.isDeclared ? [alias] : [],
    env: { ...declared, ...settingsFor(saved, adapter.settingsVariables) },
  });
  const resolved = { ...found, assigned: Object.keys(declared) };
  const program = withOwnState(context, withAllowance(inMode(resolved, saved.mode), saved.allow));
  const fresh = { program, restored: "fresh", reason: null } as const;
  if (!saved.conversation) return saved.has_messages ? IN_DOUBT : fresh;
  const { id, state, why } = findResumable(context, adapter, program.record, saved.conversation);
  if (why) return { lost: why };
  if (state === "resumable") return resuming(program, id);
  return state === "missing" && saved.has_messages ? missing(id) : fresh;
}

function decideForDeclared(context: Context, saved: SavedPane, declaration: Declaration): Decision {
  const env = settingsFor(saved, declaration.settingsVariables ?? []);
  const [name = saved.agent, ...args] = splitWords(saved.command, context.env.HOME) ?? [];
  const agent = shellLine([name, ...withoutPrompt(declaration, args)]);
  const program = resolveProgram(context, { agent, cwd: saved.cwd, declarations: [declaration], env });
  const fresh = { program, restored: "fresh", reason: null } as const;
  const { conversation: id } = saved;
  if (!declaration.resumeArgs) return fresh;
  // A declared agent's turns are not visible to us, so any pane that we started (it has an id) may have had one.
  if (!id) return saved.has_messages || saved.id ? IN_DOUBT : fresh;
  const found = hasMessages(declaration, { ...program.record, id, folder: context.state.keptFolder(declaration.name) });
  if (found ?? saved.has_messages) return resuming(program, id);
  if (found === false) return saved.has_messages ? missing(id) : fresh;
  return {
    ...resuming(program, id),
    restored: "fresh",
    reason: "it was started by its id, in which no message is known",
  };
}

function decide(context: Context, saved: SavedPane, { declarations, resolve }: Planning): Decision {
  // Its folder decides what it may write to.
  if (saved.allow === "all" && (realPathOf(saved.cwd) ?? saved.cwd) !== saved.cwd) {
    return { lost: `its folder ${saved.cwd} has become a link` };
  }
  if (saved.kind !== "agent") {
    const program = resolve({ agent: saved.command, cwd: saved.cwd });
    return { program, restored: "fresh", reason: null };
  }
  const adapter = terminalAdapterNamed(saved.agent);
  const wanted = saved.alias?.split(" ", 1)[0] ?? saved.agent;
  const declaration = declarationNamed(declarations, wanted);
  if (
    adapter && declaration && !declaration.isAcp && builtInDeclaration(adapter.name) && !saved.alias &&
    saved.command.split(" ", 1)[0] === wanted
  ) {
    // A declared agent is saved by its name, and not by the command that this stands for.
    const { record: { command, traits: { alias } } } = resolve({ agent: saved.command, cwd: saved.cwd, declarations });
    return alias
      ? withAlias(decideForAdapter(context, { ...saved, command }, { adapter, alias: declaration, resolve }), alias)
      : decideForDeclared(context, saved, declaration);
  }
  if (adapter && (adapter.isDeclared ? declaration?.isAcp : declaration || !saved.alias)) {
    return decideForAdapter(context, saved, { adapter, alias: declaration, resolve });
  }
  return declaration ? decideForDeclared(context, saved, declaration) : { lost: `no agent "${wanted}" is known` };
}

/** Plans one pane. A missing folder, program or transcript fails only that pane. */
export function planPane(context: Context, saved: SavedPane, planning: Planning): PanePlan {
  const skip = reasonToSkip(context, saved, planning);
  if (skip) return placeholder(context, saved, "skipped", skip);
  let decision: Decision;
  try {
    decision = decide(context, saved, planning);
  } catch (error) {
    const isFolder = error instanceof AgentgridError && error.code === "no_such_folder";
    decision = { lost: isFolder ? `its folder ${saved.cwd} is missing` : messageOf(error) };
  }
  if ("lost" in decision) return placeholder(context, saved, "lost", decision.lost);
  if (decision.restored === "resumed" && saved.conversation) planning.open.set(saved.conversation, saved.label);
  const { variables, alias, seat } = saved;
  const program = withTraits(withAllowance(decision.program, saved.allow), {
    ...(variables && { variables: [...variables] }),
    ...(alias && { alias }),
    ...(seat && { seat }),
    ...(saved.teammate && { isTeammate: true }),
    ...(saved.id && { follows: saved.id }),
  });
  const worktree = worktreeAt(context, program.record.cwd);
  const isOfTask = worktree !== undefined && isTaskWorktree(context.store, worktree.id);
  return { ...decision, program: isOfTask ? withoutForgeLogin(program) : program, label: saved.label };
}

/** Plans a pane by itself, and throws unless its program can be started. `what` says what could then not be done. */
export async function requirePlan(
  context: Context,
  saved: SavedPane,
  { code, what }: { code: string; what: string },
): Promise<PanePlan> {
  const { declarations } = await loadConfig(context);
  const plan = planPane(
    context,
    saved,
    startPlanning(context, { declarations, startsNothing: false, open: new Map() }),
  );
  if (plan.restored === "resumed" || plan.restored === "fresh") return plan;
  throw new AgentgridError(code, `${what}: ${plan.reason}`, { hint: "See: agentgrid list" });
}
