import { type Grammar, parseArguments } from "../arguments.ts";

/** Nothing is known of such an agent's arguments, so all of them last. Prompts and sessions go through the protocol. */
export const GRAMMAR: Grammar = { switches: [], lists: [], once: [], history: [], takesFolder: true };

/**
 * Takes out the `--model` that was added to a declared command, to be chosen through the protocol. With `--acp` it is
 * the usual CLI, which knows that flag.
 */
export function withoutModel(
  args: readonly string[],
  model: string | undefined,
): { args: string[]; model?: string | undefined } {
  const parsed = parseArguments(args, GRAMMAR);
  const added = parsed.findLast(({ flag, values }) => flag === "--model" && values[0] === model);
  if (!added || args.includes("--acp")) return { args: [...args] };
  return { args: parsed.filter((one) => one !== added).flatMap(({ words }) => words), model };
}
