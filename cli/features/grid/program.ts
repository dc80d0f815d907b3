import type { Adapter } from "../../agents/adapter.ts";
import { settingsFrom, withoutParentAgent } from "../../agents/environment.ts";
import { adapterNamed, recognise } from "../../agents/registry.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { findProgram, statOf } from "../../platform/files.ts";
import { absolute, basename } from "../../platform/paths.ts";
import { SHELL_NAME, shellLine, splitWords } from "../../platform/shell.ts";
import type { Environment } from "../../platform/state_folder.ts";
import type { ProgramRecord } from "../panes/records.ts";

/** What to run in a pane, checked and ready. Only `record` is ever stored. */
export interface Program {
  record: ProgramRecord;
  /** Empty for the user's own shell. */
  argv: string[];
  env: Environment;
  /** Variables for the program, and not for the shell after it. */
  ownEnv?: Record<string, string>;
  adapter?: Adapter | undefined;
}

export interface ProgramRequest {
  agent?: string | undefined;
  args?: readonly string[] | undefined;
  cwd?: string | undefined;
}

const SHELL_BUILT_INS =
  /^(\.|:|alias|case|cd|command|eval|exec|exit|export|for|hash|if|read|readonly|set|time|trap|type|ulimit|umask|unset|until|wait|while)$/;
/** Runs the line in a variable, which unlike an argument is not for other users to see. */
const RUN_LINE = ["/bin/sh", "-c", 'eval "unset AGENTGRID_LINE; $AGENTGRID_LINE"'];
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;
/** What describes the caller's own terminal and shell, not the pane's. */
const TERMINAL_VARIABLE =
  /^(TMUX|TMUX_PANE|TERM|TERM_PROGRAM(_VERSION)?|COLUMNS|LINES|PWD|OLDPWD|SHLVL|_|AGENTGRID_(AGENT_ID|PROMPT))$/;

function folderOf(context: Context, cwd: string | undefined): string {
  const folder = absolute(cwd ?? ".", context.cwd);
  if (statOf(folder)?.isDirectory) return Deno.realPathSync(folder);
  throw new AgentgridError("no_such_folder", `${cwd} is not a folder`, { hint: "Create it first, or check --cwd." });
}

function notInstalled(name: string): AgentgridError {
  const adapter = adapterNamed(name);
  return new AgentgridError("not_installed", `${adapter?.title ?? `"${name}"`} is not installed, or is not on PATH`, {
    hint: adapter ? `Install it with: ${adapter.installCommand}` : "Check its name. With no AGENT, panes get shells.",
  });
}

/** Reads an AGENT argument. It throws if the folder or the program is missing, so nothing is made in vain. */
export function resolveProgram(context: Context, request: ProgramRequest): Program {
  const cwd = folderOf(context, request.cwd);
  const inherited = Object.entries(withoutParentAgent(context.env)).filter(([name]) => !TERMINAL_VARIABLE.test(name));
  const env: Record<string, string | undefined> = Object.fromEntries(inherited);
  if (env.AGENTGRID_HOME) env.AGENTGRID_HOME = context.state.root;
  const line = [request.agent?.trim() ?? "", shellLine(request.args ?? [])].filter(Boolean).join(" ");
  const program = (argv: string[], record: Pick<ProgramRecord, "kind" | "name" | "command">): Program => (
    { argv, env, record: { ...record, cwd, settings: settingsFrom(env) } }
  );

  const words = splitWords(line, env.HOME);
  if (!words || SHELL_BUILT_INS.test(words[0] ?? "")) {
    const command = withoutSecrets(line);
    const name = basename(/[\w./-]+/.exec(command.replace(/^(\w+=\S*\s+)+/, ""))?.[0] ?? "sh");
    const first = /^[\w./-]+(?=\s+[^\s(]|$)/.exec(line)?.[0];
    const isMissing = first && !SHELL_BUILT_INS.test(first) && !findProgram(first, env.PATH, cwd);
    if (isMissing && !line.includes("||")) throw notInstalled(first);
    return { ...program(RUN_LINE, { kind: "command", name, command }), ownEnv: { AGENTGRID_LINE: line } };
  }
  // Leading assignments go with the environment, and so stay off command lines and out of the store.
  for (let match; (match = ASSIGNMENT.exec(words[0] ?? "")); words.shift()) env[match[1] ?? ""] = match[2];

  const [executable, ...args] = words;
  if (executable === undefined) return program([], { kind: "shell", name: "shell", command: "" });
  if (!findProgram(executable, env.PATH, cwd)) throw notInstalled(executable);
  const name = basename(executable);
  const command = withoutSecrets(shellLine(words));
  const adapter = adapterNamed(name) && recognise(words)?.adapter;
  if (adapter) return { ...program(words, { kind: "agent", name, command }), adapter };
  const isShell = SHELL_NAME.test(name) && args.every((arg, index) => isShellOption(arg, args[index - 1]));
  return program(words, { kind: isShell ? "shell" : "command", name, command });
}

/** False for a script, and for `-c`. */
function isShellOption(arg: string, previous: string | undefined): boolean {
  return /^(--rcfile|--init-file|-o)$/.test(previous ?? "") || (arg.startsWith("-") && !/^-\w*c|^--command/.test(arg));
}

/** A command line as it is stored and shown: without the value of anything named like a key, token or password. */
export function withoutSecrets(line: string): string {
  return line.replace(
    /((?:^|[\s'";&|(`])(?:\w*(?:key|token|secret|password)=|--[\w-]*(?:key|token|secret|password)[= ]))("[^"]*"|'[^']*'|[^\s'"]+)/gi,
    "$1***",
  );
}
