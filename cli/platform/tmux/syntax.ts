/** One tmux command as its words, unquoted. */
export type Command = readonly string[];

function quote(word: string): string {
  const escaped = word
    .replace(/[\\"$~]/g, "\\$&")
    .replace(/[\x00-\x1f\x7f]/g, (control) => `\\${control.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return `"${escaped}"`;
}

/** Commands as one line of tmux's own language. If one fails, the rest of the line is skipped. */
export function commandLine(commands: readonly Command[]): string {
  return commands.map((words) => words.map((word) => /^[\w@.:-]+$/.test(word) ? word : quote(word)).join(" "))
    .join(" ; ");
}

/** Commands as arguments of the tmux program, where a word's final `;` would end the command. */
export function commandArguments(commands: readonly Command[]): string[] {
  return commands.flatMap((words, index) => [
    ...(index === 0 ? [] : [";"]),
    ...words.map((word) => word.replace(/;$/, "\\;")),
  ]);
}

/** Text for a place where tmux expands formats. A run of `#` before `[` is the one thing that it leaves alone. */
export function literal(text: string): string {
  return text.replace(/#+\[?/g, (run) => run.endsWith("[") ? run : run + run);
}

export function equals(variable: string, value: string): string {
  return `#{==:#{${variable}},${literal(value).replace(/[,}]/g, "#$&")}}`;
}

export function allOf(first: string, ...rest: string[]): string {
  return rest.reduce((left, right) => `#{&&:${left},${right}}`, first);
}

/** Runs commands only if a format is true for `target`. The test and the commands are atomic. */
export function when(target: string, condition: string, commands: readonly Command[]): Command {
  return ["if-shell", "-F", "-t", target, condition, commandLine(commands)];
}

/** Sets a pane's option, or unsets it for null. */
export function setPaneOption(pane: string, name: string, value: string | null): Command {
  return value === null ? ["set", "-pu", "-t", pane, name] : ["set", "-p", "-t", pane, name, value];
}

/** Loads a file if it is there. tmux reads the path as a pattern. */
export function sourceFile(path: string): Command {
  return ["source-file", "-q", path.replace(/[*?[\\]/g, "\\$&")];
}
