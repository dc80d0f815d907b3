// An agent that is added beside others starts with their arguments, and with no more permissions than they have.
import { type Grammar, lastingArguments, parseArguments } from "../agents/arguments.ts";
import type { Declaration } from "../agents/declared.ts";
import { withoutPrompt } from "../agents/declared_launch.ts";
import { MODES } from "../agents/modes.ts";
import { terminalAdapterNamed } from "../agents/registry.ts";
import { shellLine, splitWords } from "../platform/shell.ts";
import { type AgentRecord, currentProgramOf, type ProgramRecord } from "../terminal/panes/records.ts";
import { inMode, type Program } from "../terminal/windows/program.ts";

/** The command line that starts another of a program: its own, less any first prompt or choice of conversation. */
export function commandLineLike(
  { kind, name, traits }: ProgramRecord,
  command: string,
  declarations: readonly Declaration[],
): string {
  const adapter = kind === "agent" || traits.declared ? terminalAdapterNamed(name) : undefined;
  const [executable = name, ...args] = splitWords(command) ?? [];
  const declaration = declarations.find((one) => traits.declared && one.name === name);
  const lasting = adapter
    ? lastingArguments(args, adapter.terminal.grammar)
    : declaration && withoutPrompt(declaration, args);
  return lasting ? shellLine([executable, ...lasting]) : command;
}

/** Arguments by which an agent acts without asking, each as `FLAG VALUE`. */
const BYPASS_FLAGS = [
  /^(-y|--(yolo|yes|yes-always|force|auto|full-auto|approve-for-me))( |$)/,
  /^--((allow-)?dangerously-|allow(ed)?-?(all|tool))/i,
  /^--(permission|approval)-mode (bypassPermissions|auto|yolo)$/,
  /^(-a|--ask-for-approval|-s|--sandbox) (never|danger-full-access)$/,
  /^(-c|--config) (approval_policy|sandbox_mode) *=\W*(never|danger-full-access)/,
];
const ANY_GRAMMAR: Grammar = { switches: [], lists: [], once: [], history: [] };

/** Removes the flags that skip permission prompts. The user gave those to one agent, and not to its copies. */
export function withoutBypassFlags({ name }: ProgramRecord, line: string): string {
  const [executable = name, ...args] = splitWords(line) ?? [];
  const given = parseArguments(args, terminalAdapterNamed(name)?.terminal.grammar ?? ANY_GRAMMAR);
  const kept = given.filter(({ flag, values }) =>
    !BYPASS_FLAGS.some((pattern) => pattern.test([flag, ...values].join(" ")))
  );
  return kept.length === given.length ? line : shellLine([executable, ...kept.flatMap(({ words }) => words)]);
}

/** Puts a program in the strictest mode that an agent of its kind is in, which may have been chosen by a key. */
export function inModeOf(program: Program, neighbours: readonly AgentRecord[]): Program {
  const modes = neighbours.filter((record) => currentProgramOf(record).name === program.record.name)
    .map(({ mode, program }) => mode ?? program.traits.mode);
  return inMode(program, MODES.find((mode) => modes.includes(mode)));
}
