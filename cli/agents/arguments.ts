/** Whether an agent's arguments hold one of `flags`, alone or as `--flag=value`, before any `--`. */
export function hasFlag(args: readonly string[], flags: readonly string[]): boolean {
  const end = args.indexOf("--");
  return args.slice(0, end < 0 ? undefined : end).some((word) => flags.includes(word.split("=", 1)[0] ?? ""));
}

/** Enough of an agent's command line to tell a flag's value from a prompt. Any flag not listed takes one value. */
export interface Grammar {
  /** Flags with no value. */
  switches: readonly string[];
  /** Flags that take every word up to the next flag. */
  lists: readonly string[];
  /** Flags that choose a conversation or give a first prompt, and so must not be given again. */
  once: readonly string[];
  /** Flags and subcommands with which it starts from an earlier conversation. */
  history: readonly string[];
  /** A word by itself is a folder, rather than a prompt or a subcommand. */
  takesFolder?: boolean;
  /** Flags of one dash and several letters, which are not a letter with its value. */
  wholeWords?: readonly string[];
}

/** Each list is given as words with white space between. */
export function grammarOf(flags: Record<"switches" | "lists" | "once" | "history", string>): Grammar {
  const words = (list: string): string[] => list.split(/\s+/);
  const history = words(flags.history);
  return {
    switches: words(flags.switches),
    lists: words(flags.lists),
    once: [...words(flags.once), ...history],
    history,
  };
}

export interface Argument {
  /** Undefined for a word by itself. */
  flag: string | undefined;
  values: string[];
  words: string[];
}

export function parseArguments(args: readonly string[], grammar: Grammar): Argument[] {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const parsed: Argument[] = [];
  for (const word of args.slice(0, end)) {
    const last = parsed.at(-1);
    const [, flag, joined] = /^(-\w|--[\w-]+)(?:=(.*)|(?<=^-\w)(.+))?$/s.exec(word) ?? [];
    if (grammar.wholeWords?.includes(word)) parsed.push({ flag: word, values: [], words: [word] });
    else if (flag) parsed.push({ flag, values: joined === undefined ? [] : [joined], words: [word] });
    else if (last && takesNext(last, grammar)) {
      last.values.push(word);
      last.words.push(word);
    } else parsed.push({ flag: undefined, values: [word], words: [word] });
  }
  const rest = args.slice(end + 1);
  return rest.length > 0 ? [...parsed, { flag: undefined, values: rest, words: args.slice(end) }] : parsed;
}

function takesNext({ flag, words }: Argument, { switches, lists }: Grammar): boolean {
  if (flag === undefined || words[0] !== flag || switches.includes(flag)) return false;
  return words.length === 1 || lists.includes(flag);
}

/** The arguments that hold for every start of an agent: no first prompt, and no choice of conversation. */
export function lastingArguments(args: readonly string[], grammar: Grammar): string[] {
  return parseArguments(args, grammar)
    .filter(({ flag }) => flag === undefined ? grammar.takesFolder : !grammar.once.includes(flag))
    .flatMap(({ words }) => words);
}

export function startsFromHistory(args: readonly string[], grammar: Grammar): boolean {
  return parseArguments(args, grammar).some(({ flag, words }) => grammar.history.includes(flag ?? words[0] ?? ""));
}

export function valueOf(args: readonly string[], flags: readonly string[], grammar: Grammar): string | undefined {
  return parseArguments(args, grammar).findLast(({ flag }) => flags.includes(flag ?? ""))?.values[0];
}

/** An id goes into arguments and file names, so it can be neither a flag nor a path. */
export function isConversationId(text: string | undefined): text is string {
  return /^\w[\w.:-]{0,199}$/.test(text ?? "") && text !== "latest";
}

export function valuesOf(args: readonly string[], flags: readonly string[], grammar: Grammar): string[] {
  return parseArguments(args, grammar).flatMap(({ flag, values }) => flags.includes(flag ?? "") ? values : []);
}
