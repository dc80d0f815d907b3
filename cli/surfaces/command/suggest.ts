import { closest } from "../../platform/suggest.ts";
import { COMMANDS } from "./commands.ts";

/** The command of a family, such as `task` or `net room`, that a word was probably meant to be. */
export function siblingMeant(family: string, word: string): string | undefined {
  const words = COMMANDS.flatMap(({ names: [name] }) =>
    name.startsWith(`${family} `) ? name.slice(family.length + 1).split(" ", 1) : []
  );
  const meant = closest(word, words);
  return meant && `${family} ${meant}`;
}
