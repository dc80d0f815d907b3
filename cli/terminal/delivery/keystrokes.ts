import { usageError } from "../../platform/errors.ts";
import { checkLength } from "../../platform/text_input.ts";

export type Keystroke = { text: string } | { key: string };

const NAMED_KEYS = [
  "Enter",
  "Escape",
  "Tab",
  "BTab",
  "Space",
  "BSpace",
  "Up",
  "Down",
  "Left",
  "Right",
  "Home",
  "End",
  "PageUp",
  "PageDown",
  "Delete",
  "Insert",
  ...Array.from({ length: 12 }, (_, index) => `F${index + 1}`),
];
const OTHER_SPELLINGS = new Map([["esc", "Escape"], ["return", "Enter"], ["backspace", "BSpace"]]);

/** tmux would type a name that it does not know as text, and any letter of that could answer a dialog. */
export function keyName(requested: string): string {
  const [, modifiers = "", base = ""] = /^((?:[CMS]-)*)(.*)$/is.exec(requested.replace(/^ctrl[-+]/i, "C-")) ?? [];
  const lower = base.toLowerCase();
  const named = NAMED_KEYS.find((name) => name.toLowerCase() === lower) ?? OTHER_SPELLINGS.get(lower);
  if (named || /^[!-~]$/.test(base)) return modifiers.toUpperCase() + (named ?? base);
  throw usageError(
    `"${requested}" is not a key`,
    `Keys: ${NAMED_KEYS.slice(0, -12).join(", ")}, F1 to F12, or one character; C-, M- or S- may come first.`,
  );
}

/** Splits text at each line break or `\n`, which press Enter. */
export function parseKeystrokes(input: string): Keystroke[] {
  checkLength(input);
  const lines = input.replace(/\\([\\n])|\r\n?/g, (_, escaped) => escaped === "\\" ? "\\" : "\n").split("\n");
  return lines.flatMap((text, index) => [...(index > 0 ? [{ key: "Enter" }] : []), ...(text ? [{ text }] : [])]);
}
