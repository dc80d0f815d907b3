import type { Environment } from "./state_folder.ts";

/** Quotes one word for a POSIX shell. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function shellLine(words: readonly string[]): string {
  return words.map(shellQuote).join(" ");
}

export const SHELL_NAME = /^(sh|ash|bash|dash|zsh|ksh|mksh|fish|nu|csh|tcsh|elvish|xonsh|pwsh)$/;

// One piece of a word: single-quoted, double-quoted with nothing to expand, an escaped character or a plain one.
const PIECE = /'([^']*)'|"([^"$`\\]*)"|\\([^\n])|([^\s'"\\|&;<>()$`*?[\]{}~#!])|([ \t]+)|(~(?=[/ \t]|$))/y;

/** The words of a command line, or undefined if it takes a shell to run it (pipes, variables, globs). */
export function splitWords(line: string, home?: string): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  for (PIECE.lastIndex = 0; PIECE.lastIndex < line.length;) {
    const match = PIECE.exec(line);
    if (!match || (match[6] && (!home || word !== undefined))) return undefined;
    const piece = match[6] ? home : match[1] ?? match[2] ?? match[3] ?? match[4];
    if (piece === undefined && word !== undefined) words.push(word);
    word = piece === undefined ? undefined : (word ?? "") + piece;
  }
  return word === undefined ? words : [...words, word];
}

/** Roughly, the simple commands of a line that takes a shell, each as its words. Quoted text is one empty word. */
export function commandsIn(line: string): string[][] {
  return line.replace(/'[^']*'|"(?:\\.|[^"\\])*"|\\./gs, "''").split(/[;&|(){}\n]+/)
    .map((command) => command.split(/\s+/).filter(Boolean));
}

export function exportLines(env: Environment): string {
  const assignments = Object.entries(env).filter(([name, value]) => /^[A-Za-z_]\w*$/.test(name) && value !== undefined);
  // `command` keeps a variable that this sh holds read-only from ending the script.
  return `command export ${
    assignments.map(([name, value]) => `${name}=${shellQuote(value ?? "")}`).join(" ")
  } 2>/dev/null`;
}
