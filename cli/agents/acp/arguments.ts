import { type Grammar, parseArguments } from "../arguments.ts";

/** Nothing is known of such an agent's arguments, so all of them last. Prompts and sessions go through the protocol. */
export const GRAMMAR: Grammar = { switches: [], lists: [], once: [], history: [], takesFolder: true };

/** Takes `--model` out, to be chosen through the protocol. With `--acp` it is the usual CLI, which knows that flag. */
export function withoutModel(args: readonly string[]): { args: string[]; model?: string | undefined } {
  if (args.includes("--acp")) return { args: [...args] };
  const parsed = parseArguments(args, GRAMMAR);
  return {
    args: parsed.filter(({ flag }) => flag !== "--model").flatMap(({ words }) => words),
    model: parsed.findLast(({ flag }) => flag === "--model")?.values[0],
  };
}
