// An agent that is created beside others starts as they do, and asks no less.
import { lastingArguments } from "../../agents/arguments.ts";
import type { Declaration } from "../../agents/declared.ts";
import { withoutPrompt } from "../../agents/declared_launch.ts";
import { MODES } from "../../agents/modes.ts";
import { adapterNamed } from "../../agents/registry.ts";
import { inMode, type Program } from "../../features/grid/program.ts";
import { type AgentRecord, type ProgramRecord, tenantOf } from "../../features/panes/records.ts";
import { shellLine, splitWords } from "../../platform/shell.ts";

/** The command line that starts another of a program: its own, less any first prompt or choice of conversation. */
export function lineLike(
  { kind, name, traits }: ProgramRecord,
  command: string,
  declarations: readonly Declaration[],
): string {
  const adapter = kind === "agent" ? adapterNamed(name) : undefined;
  const [executable = name, ...args] = splitWords(command) ?? [];
  const declaration = declarations.find((one) => traits.declared && one.name === name);
  const lasting = adapter ? lastingArguments(args, adapter.grammar) : declaration && withoutPrompt(declaration, args);
  return lasting ? shellLine([executable, ...lasting]) : command;
}

/** Puts a program in the strictest mode that an agent of its kind is in, which may have been chosen by a key. */
export function inModeOf(program: Program, neighbours: readonly AgentRecord[]): Program {
  const modes = neighbours.filter((record) => tenantOf(record).name === program.record.name)
    .map(({ mode, program }) => mode ?? program.traits.mode);
  return inMode(program, MODES.find((mode) => modes.includes(mode)));
}
