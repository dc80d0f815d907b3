import type { Entry } from "../../catalogue.ts";
import { COMMANDS } from "./commands.ts";

/** The command that some words name, and the words after its name. A size by itself means `grid SIZE`. */
export function findCommand(words: readonly string[]): { entry: Entry; rest: readonly string[] } | undefined {
  if (/^\d+[x×]\d+$/i.test(words[0] ?? "")) return findCommand(["grid", ...words]);
  for (const length of [3, 2, 1]) {
    const name = words.slice(0, length).join(" ");
    const entry = COMMANDS.find(({ names }) => names.includes(name));
    if (entry) return { entry, rest: words.slice(length) };
  }
}
