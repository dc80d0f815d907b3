// Parses a comma-separated list of agents.
import { terminalAdapterNamed } from "../../agents/registry.ts";
import type { Context } from "../../platform/context.ts";
import { usageError } from "../../platform/errors.ts";
import { firstFree, usableLabel } from "../panes/labels.ts";
import { programFor } from "./inputs.ts";
import type { Program } from "./program.ts";

/** A comma inside quotes belongs to its command line. */
export function agentsIn(lists: readonly string[]): string[] {
  return lists.flatMap((list) => list.match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^,])+/gs) ?? []).map((one) => one.trim())
    .filter(Boolean);
}

/** A grid's AGENT as a list. A comma in any other command line, as in `cut -d, -f1`, is that command's own. */
export function mixIn(agent: string): string[] {
  const agents = agentsIn([agent]);
  const isList = /^[\w./-]+(, ?[\w./-]+)+$/.test(agent) ||
    agents.every((one) => terminalAdapterNamed(one.split(" ", 1).join().toLowerCase()));
  return isList && agents.length > 1 ? agents : [agent];
}

/** Each is labelled after its program, with a number where that label is taken. A shell is refused. */
export async function resolveAgents(
  context: Context,
  agents: readonly string[],
  { cwd, taken = [], isElsewhere }: { cwd: string; taken?: readonly string[]; isElsewhere?: (at: number) => boolean },
): Promise<{ label: string; program: Program }[]> {
  const members: { label: string; program: Program }[] = [];
  for (const [at, agent] of agents.entries()) {
    const program = await programFor(context, { agent, cwd, isElsewhere: isElsewhere?.(at) });
    if (program.record.kind === "shell") {
      throw usageError("A shell would run the prompt as a command", "Name an agent, or another program.");
    }
    const stem = usableLabel(program.record.traits.alias?.split(" ", 1)[0] ?? program.record.name, at);
    const label = firstFree(
      [...taken, ...members.map(({ label }) => label)],
      (count) => count === 1 ? stem : `${stem}-${count}`,
    );
    members.push({ label, program });
  }
  return members;
}

/** Throws if one of them cannot work without a terminal. `remedy` names the flag to leave out. */
export function requireHeadless(members: readonly { label: string; program: Program }[], remedy: string): void {
  const paneOnly = members.find(({ program: { adapter, declared } }) => declared || (adapter && !adapter.headless));
  if (paneOnly) throw usageError(`${paneOnly.label} needs a terminal`, `${remedy}, or choose another agent.`);
}
