import { type Grammar, parseArguments } from "./arguments.ts";
import type { InputBox, Screen } from "./screen.ts";

/** How much an agent does without asking, the strictest first. `other` is any mode that we never put one in. */
export const MODES = ["plan", "manual", "accept-edits", "other"] as const;

export type Mode = typeof MODES[number];

export interface Modes {
  /** How it is put in a mode: by arguments, or by a slash command once it has started. */
  ways: Partial<Record<Mode, { args?: readonly string[]; command?: string }>>;
  /** Every flag that chooses a mode. */
  flags: readonly string[];
  /** The mode that its screen shows, if it shows any. */
  read(screen: Screen, box: InputBox): Mode | undefined;
}

export function modeShownIn(lines: readonly string[], signs: Partial<Record<Mode, RegExp>>): Mode | undefined {
  return MODES.find((mode) => lines.some((line) => signs[mode]?.test(line)));
}

export function withoutModeFlags(args: readonly string[], { flags }: Modes, grammar: Grammar): string[] {
  return parseArguments(args, grammar).filter(({ flag }) => !flags.includes(flag ?? "")).flatMap(({ words }) => words);
}
