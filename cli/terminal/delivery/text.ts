import type { Keyboard } from "../../agents/adapter.ts";
import { usageError } from "../../platform/errors.ts";
import { checkLength } from "../../platform/text_input.ts";

/** Text as it may be pasted. A control character could end the paste early, and what followed would be keys. */
export function cleanText(text: string): string {
  checkLength(text);
  const clean = text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n")
    .replace(/\x1b\[[0-?]{0,32}[ -/]?[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, "").trimEnd();
  if (clean === "") {
    throw usageError("There is no text to send", "To press Enter, use: agentgrid input PANE --key Enter");
  }
  return clean.replace(/^\n+/, "");
}

/** The `/name` that the text starts with, if it is a command. A path is not one. */
export function slashCommandOf(text: string): string | undefined {
  return /^\s*(\/[A-Za-z][\w:.-]*)(\s|$)/.exec(text)?.[1];
}

/** What to paste so that the agent takes the text as it stands. */
export function asPasted(text: string, keyboard: Keyboard): string {
  const command = slashCommandOf(text);
  const body = command ? text.trimStart() : text;
  if (keyboard.picksCommandsFromMenu && body === command) return body;
  // A zero-width space is not trimmed.
  const [start, guard] = keyboard.trimsPrompts ? [body.trimStart(), "\u200b"] : [body, " "];
  const lead = keyboard.bangRunsShell && start.startsWith("!") ? guard : "";
  // A last word such as `@file`, `$skill`, `:smi` or `/cmd` opens a menu that would take the Enter; `\` escapes it.
  const lastWord = body.slice(-500).split(/\s/).at(-1) ?? "";
  return `${lead}${body}${/[@$:/\\#]/.test(lastWord) ? " " : ""}`;
}
