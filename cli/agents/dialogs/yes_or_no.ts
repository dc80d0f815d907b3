/** `y/n`, `[N/y]`, `[y,n,q]`, `(yes or no)` and `Yes/No/All [Yes]:`, at the end of a line. */
const PAIR =
  /\b(y(?:es)?|no?)(?: ?[/,|] ?| or )(y(?:es)?|no?)\b((?:,[\w?]| ?[/|] ?(?:\[\w+\]|[^\])/|[(]*))*)[\])]?(?: ?[[(][^\])]*[\])])?\W*$/i;
/** The `(Y)` of `(Y)es`. */
const SHORTCUT = /[[(](\w)[\])](?=\w)/g;
const LONGEST_ENDING = 200;

export interface YesOrNo {
  /** What to type for each. */
  yes: string;
  no: string;
  /** The other answers that it offers. */
  others: string[];
}

/** The prompt for a yes or a no with which a line ends, if it does. */
export function yesOrNoIn(line: string): YesOrNo | undefined {
  const ending = line.slice(-LONGEST_ENDING).toLowerCase();
  const [, first = "", second = "", rest = ""] = PAIR.exec(ending.replace(SHORTCUT, "$1")) ?? [];
  const [no, yes] = [first, second].sort();
  if (!no?.startsWith("n") || !yes?.startsWith("y")) return undefined;
  const shortcuts = Array.from(ending.matchAll(SHORTCUT), ([, letter = ""]) => letter);
  const others = [...shortcuts, ...rest.split(/[/,|]/).map((word) => word.trim()).filter(Boolean)];
  return shortcuts.includes("y") ? { yes: "y", no: "n", others } : { yes, no, others };
}
