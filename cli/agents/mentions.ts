/** Agents attach the file that an `@` with no backslash names, and Gemini CLI also in the middle of a word. */
export function withoutMentions(text: string): string {
  return text.replace(/(?<!\\)@(?=[^ \t\n])/g, "\\@");
}
