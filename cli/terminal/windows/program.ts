import type { TerminalAdapter } from "../../agents/adapter.ts";
import type { Allowance } from "../../agents/allowance.ts";
import { valueOf } from "../../agents/arguments.ts";
import {
  acpAdapterNameOf,
  builtInDeclaration,
  type Declaration,
  declarationNamed,
  overridesAdapter,
  withoutSecretValues,
} from "../../agents/declared.ts";
import { takesPromptArgument } from "../../agents/declared_launch.ts";
import { settingsFrom, withoutParentAgent } from "../../agents/environment.ts";
import { type Mode, withoutModeFlags } from "../../agents/modes.ts";
import { ADAPTERS, recognise, terminalAdapterNamed } from "../../agents/registry.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { findProgram, statOf, typedPath } from "../../platform/files.ts";
import { absolute, basename, isWithin } from "../../platform/paths.ts";
import { withoutForgeTokens, withoutSecrets } from "../../platform/secrets.ts";
import { SHELL_NAME, shellLine, splitWords } from "../../platform/shell.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { closest } from "../../platform/suggest.ts";
import { portVariables, type Worktree, worktreeAt } from "../../platform/worktree_records.ts";
import type { ProgramRecord, Traits } from "../panes/records.ts";

/** What to run in a pane, checked and ready. Only `record` is ever stored. */
export interface Program {
  record: ProgramRecord;
  /** The agent id to use, if one has been chosen already. */
  id?: string;
  /** For a program in a worktree of ours: the checkout that it came from. */
  checkout?: string;
  /** Empty for the user's own shell. */
  argv: string[];
  env: Environment;
  /** The names of the variables that its command line or declaration set. */
  assigned?: readonly string[];
  /** Variables for the program, and not for the shell after it. */
  ownEnv?: Record<string, string>;
  adapter?: TerminalAdapter | undefined;
  /** Set for an agent that is described by a declaration. The user's `args` are then not in `argv`. */
  declared?: { declaration: Declaration; args: string[]; prompt?: string };
  /** For an agent over ACP: the `--model` that was added to its declared command. */
  addedModel?: string | undefined;
  /** A first prompt that was taken out of its arguments, and is to be sent instead. */
  liftedPrompt?: string;
  /** It has a container or a machine to itself, and so may do anything there with no sandbox. */
  isUnrestricted?: boolean;
  /** Printed in the pane before it starts. */
  notice?: string;
}

export interface ProgramRequest {
  agent?: string | undefined;
  args?: readonly string[] | undefined;
  cwd?: string | undefined;
  /** The agents that are described by declarations instead of adapters. */
  declarations?: readonly Declaration[];
  /** Variables to set, or with no value to unset. */
  env?: Environment;
  /** It is to run on another machine, and so need not be installed on this one. */
  isElsewhere?: boolean | undefined;
}

/** Linux refuses a variable of 128 KB, and a character takes up to three bytes. */
export const PROMPT_VARIABLE_LENGTH = 40_000;
const SHELL_BUILT_INS =
  /^(\.|:|alias|case|cd|command|eval|exec|exit|export|for|hash|if|read|readonly|set|time|trap|type|ulimit|umask|unset|until|wait|while)$/;
/** Runs a command line from a variable, which other users cannot read as they could an argument. */
const RUN_LINE = ["/bin/sh", "-c", 'eval "unset AGENTGRID_LINE; $AGENTGRID_LINE"'];
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;
/** Variables that describe the caller's own terminal and shell, and so are not passed on to a pane. */
const TERMINAL_VARIABLE =
  /^(TMUX|TMUX_PANE|TERM|TERM_PROGRAM(_VERSION)?|COLUMNS|LINES|PWD|OLDPWD|SHLVL|_|AGENTGRID_(AGENT_ID|PROMPT|DISCUSSION|PARTICIPANT))$/;

function folderOf(context: Context, cwd: string | undefined): string {
  const folder = typedPath(cwd ?? ".", context.cwd, context.env.HOME);
  if (statOf(folder)?.isDirectory) return Deno.realPathSync(folder);
  throw new AgentgridError("no_such_folder", `${cwd} is not a folder`, { hint: "Create it first, or check --cwd." });
}

function notInstalled(name: string, { declarations = [] }: ProgramRequest, declaration?: Declaration): AgentgridError {
  const adapter = declaration?.isAcp ? undefined : recognise([name])?.adapter;
  const [title, install] = [adapter?.title ?? declaration?.title, adapter?.installCommand ?? declaration?.install];
  const others = [...ADAPTERS, ...declarations, { name: "shell" }].map((agent) => agent.name);
  const meant = declaration ? undefined : closest(name, others.filter((other) => other !== name));
  const advice = meant ? `Did you mean "${meant}"?` : "Check its name. `agentgrid agents` lists the agents.";
  return new AgentgridError("not_installed", `${title ?? `"${name}"`} is not installed, or is not on PATH`, {
    hint: install ? `Install it with: ${install}` : advice,
  });
}

function paneEnvironment(context: Context, wanted: Environment): Record<string, string | undefined> {
  const all = Object.entries(wanted);
  const env = Object.fromEntries(all.filter(([name, value]) => value !== undefined && !TERMINAL_VARIABLE.test(name)));
  if (env.AGENTGRID_HOME || env.HOME !== context.env.HOME) env.AGENTGRID_HOME = context.state.root;
  return env;
}

/** Reads an AGENT argument. It throws if the folder or the program is missing, so nothing is made in vain. */
export function resolveProgram(context: Context, request: ProgramRequest): Program {
  const worktree = worktreeAt(context, folderOf(context, request.cwd));
  const ported = { ...request, env: { ...portVariables(context.env, worktree), ...request.env } };
  const program = resolveWith(context, ported, context.env);
  // An agent needs the user's keys. A plain command, whose output a model can read, gets no more than the host gave us.
  const needsKeys = context.hostEnv && (program.adapter || program.declared);
  const resolved = needsKeys ? resolveWith(context, ported, { ...context.hostEnv, ...context.env }) : program;
  return worktree ? { ...resolved, checkout: worktree.checkout } : resolved;
}

function resolveWith(context: Context, request: ProgramRequest, inherited: Environment): Program {
  const cwd = folderOf(context, request.cwd);
  const env = paneEnvironment(context, { ...withoutParentAgent(inherited), ...request.env });
  const agent = request.agent?.trim() ?? "";
  const line = [/^shell$/i.test(agent) ? "" : agent, shellLine(request.args ?? [])].filter(Boolean).join(" ");
  const words = splitWords(line, env.HOME);
  if (!words || SHELL_BUILT_INS.test(words[0] ?? "")) return resolveShellLine(line, { ...request, cwd, env });

  // Leading assignments go with the environment, and so stay off command lines and out of the store.
  const assigned: string[] = [];
  const takeAssignments = (): void => {
    for (let match; (match = ASSIGNMENT.exec(words[0] ?? "")); words.shift()) {
      env[match[1] ?? ""] = match[2];
      assigned.push(match[1] ?? "");
    }
  };
  takeAssignments();
  const [asked = "", ...args] = words;
  const declaration = declarationNamed(request.declarations ?? [], asked.toLowerCase());
  if (declaration) words.splice(0, 1, ...splitWords(declaration.command, env.HOME ?? "~") ?? []);
  else if (terminalAdapterNamed(asked.toLowerCase()) && !findProgram(asked, env.PATH, cwd)) {
    words[0] = asked.toLowerCase();
  }
  const ownAssignments = assigned.length;
  takeAssignments();

  const [executable] = words;
  if (executable !== undefined && !request.isElsewhere && !findProgram(executable, env.PATH, cwd)) {
    throw notInstalled(executable, request, declaration);
  }
  const name = basename(executable ?? "shell");
  const adapter = overridesAdapter(declaration, name)
    ? undefined
    : terminalAdapterNamed(name) && recognise(words)?.adapter;
  const settings = settingsFrom(
    { ...env, ...adapter?.settingsIn?.(words.slice(1), cwd) },
    declaration?.settingsVariables,
  );
  const masked = (all: string[]): string[] =>
    withoutSecretValues(builtInDeclaration(declaration?.name ?? "")?.name ?? name, all);
  // Variables that a declaration sets need no record, as it sets them again on restore.
  const variables = assigned.slice(0, ownAssignments).filter((name) => !(name in settings));
  const program = (kind: ProgramRecord["kind"], name: string, shown: string[], traits: Traits = {}): Program => {
    const command = withoutSecrets(shellLine(masked(shown)));
    const allTraits = { ...traits, ...(variables.length > 0 && { variables }) };
    return { argv: words, env, assigned, record: { kind, name, command, cwd, settings, traits: allTraits } };
  };

  const overAcp = declaration && terminalAdapterNamed(acpAdapterNameOf(declaration) ?? "");
  if (overAcp) {
    const shown = [declaration.name, ...args];
    const found = program("agent", overAcp.name, shown, { alias: withoutSecrets(shellLine(shown)) });
    return { ...found, adapter: overAcp, addedModel: valueOf(args, ["--model"], overAcp.terminal.grammar) };
  }
  if (adapter) {
    const lifted = adapter.terminal.liftPrompt?.(words.slice(1));
    if (lifted) words.splice(1, Infinity, ...lifted.args);
    const traits = declaration ? { alias: withoutSecrets(shellLine([declaration.name, ...masked(args)])) } : {};
    return { ...program("agent", name, words, traits), adapter, ...(lifted && { liftedPrompt: lifted.prompt }) };
  }
  if (declaration) {
    const { title, rules = [] } = declaration;
    const found = program("command", declaration.name, [declaration.name, ...args], { declared: { title, rules } });
    return { ...found, argv: words.slice(0, words.length - args.length), declared: { declaration, args } };
  }
  const isShell = !executable || (SHELL_NAME.test(name) && args.every((arg, at) => isShellOption(arg, args[at - 1])));
  return program(isShell ? "shell" : "command", name, words);
}

function resolveShellLine(
  line: string,
  { cwd, env, isElsewhere, declarations }: ProgramRequest & { cwd: string; env: Environment },
): Program {
  const command = withoutSecrets(line);
  const name = basename(/[\w./-]+/.exec(command.replace(/^(\w+=\S*\s+)+/, ""))?.[0] ?? "sh");
  const first = /^[\w./-]+(?=\s+[^\s(]|$)/.exec(line)?.[0];
  const isMissing = first && !isElsewhere && !SHELL_BUILT_INS.test(first) && !findProgram(first, env.PATH, cwd);
  if (isMissing && !line.includes("||")) throw notInstalled(first, { declarations });
  const record: ProgramRecord = { kind: "command", name, command, cwd, settings: settingsFrom(env), traits: {} };
  return { argv: RUN_LINE, env, ownEnv: { AGENTGRID_LINE: line }, record };
}

/** The variables that a declaration's command sets. */
export function variablesOf({ command }: Declaration, home: string | undefined): Environment {
  const words = splitWords(command, home) ?? [];
  const assignments = words.slice(0, words.findIndex((word) => !ASSIGNMENT.test(word)));
  return Object.fromEntries(assignments.map((word) => word.split(/=(.*)/s, 2)));
}

/** The same program, as the first agent of a new worktree. It starts in its folder's counterpart there. */
export function movedInto(program: Program, worktree: Worktree, subfolder = ""): Program {
  const wanted = `${worktree.path}${subfolder}`;
  const real = statOf(wanted)?.isDirectory && Deno.realPathSync(wanted);
  // An earlier agent may have put a link in the folder's place.
  const record = { ...program.record, cwd: real && isWithin(real, worktree.path) ? real : worktree.path };
  const ports = portVariables(program.env, worktree);
  const env: Environment = {
    ...program.env,
    ...ports,
    ...(record.traits.variables?.includes("PORT") && { PORT: program.env.PORT }),
  };
  // A script named by a relative path may be uncommitted, and so missing from the worktree.
  const [executable = "", ...args] = program.argv;
  const isLeftBehind = /^[^/].*\//.test(executable) && !findProgram(executable, env.PATH, record.cwd);
  const argv = isLeftBehind ? [absolute(executable, program.record.cwd), ...args] : program.argv;
  return { ...program, id: worktree.id, checkout: worktree.checkout, record, env, argv };
}

export function withTraits(program: Program, traits: Traits): Program {
  return { ...program, record: { ...program.record, traits: { ...program.record.traits, ...traits } } };
}

/** It takes effect as the program starts, in the worktree that it is then in, and again at each resume and restore. */
export function withAllowance(program: Program, allow: Allowance | undefined): Program {
  return allow ? withTraits(program, { allow }) : program;
}

/** The same program as a dispatch runs it: with no token of a forge, unless its own command line set that. */
export function withoutForgeLogin(program: Program): Program {
  return { ...program, env: withoutForgeTokens(program.env, program.assigned) };
}

/** The same program, to start in a mode whatever its arguments and settings say. The recorded command stays. */
export function inMode(program: Program, mode: Mode | undefined): Program {
  const { adapter, argv: [executable = "", ...args] } = program;
  const way = mode && adapter?.terminal.modes.ways[mode];
  if (!mode || !adapter || !way) return program;
  const argv = [
    executable,
    ...way.args ?? [],
    ...withoutModeFlags(args, adapter.terminal.modes, adapter.terminal.grammar),
  ];
  return withTraits({ ...program, argv, ...(way.command && { liftedPrompt: way.command }) }, { mode });
}

/** Hands a first prompt to a program that can take one as it starts. `declared.prompt` then says not to send it too. */
export function withFirstPrompt(program: Program, prompt: string | undefined): Program {
  const { declared, record } = program;
  if (prompt === undefined || record.kind !== "command") return program;
  if (declared && takesPromptArgument(declared.declaration, declared.args, prompt)) {
    return { ...program, declared: { ...declared, prompt } };
  }
  const fits = prompt.length <= PROMPT_VARIABLE_LENGTH;
  return fits ? { ...program, env: { ...program.env, AGENTGRID_PROMPT: prompt } } : program;
}

/** False for a script, and for `-c`. */
function isShellOption(arg: string, previous: string | undefined): boolean {
  return /^(--rcfile|--init-file|-o)$/.test(previous ?? "") || (arg.startsWith("-") && !/^-\w*c|^--command/.test(arg));
}
