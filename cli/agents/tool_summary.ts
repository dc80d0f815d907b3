// What a tool call does, whichever agent made it: one line for a list, and its edits as diffs.
import { diffLines } from "diff";
import type { ToolCall } from "./events.ts";

export interface EditLine {
  kind: "added" | "removed" | "context";
  text: string;
}

export interface Edit {
  path: string;
  lines: EditLine[];
}

type Fields = Record<string, unknown>;

const PATHS = ["file_path", "filePath", "path", "absolute_path", "notebook_path"];
const OLD_TEXTS = ["old_string", "oldString", "old_str", "old_text", "oldText"];
const NEW_TEXTS = ["new_string", "newString", "new_str", "new_text", "newText", "content", "file_text"];
const SUBJECTS = ["command", "cmd", "commands", ...PATHS, "pattern", "query", "url", "description", "title", "prompt"];
const PATCH = /^\*\*\* Begin Patch\n(.*?)^\*\*\* End Patch/ms;
const KINDS = { "+": "added", "-": "removed" } as const;
/** Past this many changed lines, finding the common ones takes long, and the edit is shown as a replacement. */
const MAX_EDIT_LENGTH = 1000;

function fieldsOf(input: unknown): Fields {
  return typeof input === "object" && input !== null ? input as Fields : {};
}

function textAt(fields: Fields, keys: readonly string[]): string | undefined {
  return keys.map((key) => fields[key]).find((value) => typeof value === "string");
}

function linesBetween(before: string, after: string): EditLine[] {
  const changes: { value: string; added?: boolean; removed?: boolean }[] =
    diffLines(before, after, { maxEditLength: MAX_EDIT_LENGTH, ignoreNewlineAtEof: true }) ??
      [{ value: before, removed: true }, { value: after, added: true }];
  return changes.filter(({ value }) => value).flatMap(({ value, added, removed }) =>
    value.replace(/\n$/, "").split("\n").map((text): EditLine => (
      { kind: added ? "added" : removed ? "removed" : "context", text }
    ))
  );
}

/** The format of `apply_patch`, which is a tool of its own or a part of a shell command. */
function editsInPatch(text: string): Edit[] {
  const [, ...parts] = (PATCH.exec(text)?.[1] ?? "").split(/^\*\*\* (?:Add|Update|Delete) File: /m);
  return parts.map((part) => {
    const [path = "", ...rest] = part.replace(/\n$/, "").split("\n");
    const lines = rest.map((line): EditLine => {
      const kind = KINDS[line[0] as keyof typeof KINDS] ?? "context";
      return { kind, text: /^[-+ ]/.test(line) ? line.slice(1) : line };
    });
    return { path, lines };
  });
}

export function editsOf({ input }: Pick<ToolCall, "input">): Edit[] {
  const fields = fieldsOf(input);
  const path = textAt(fields, PATHS);
  if (path === undefined) {
    return [input, ...Object.values(fields).flat()].flatMap((value) =>
      typeof value === "string" ? editsInPatch(value) : []
    );
  }
  return (Array.isArray(fields.edits) ? fields.edits.map(fieldsOf) : [fields]).flatMap((edit) => {
    const after = textAt(edit, NEW_TEXTS);
    return after === undefined ? [] : { path, lines: linesBetween(textAt(edit, OLD_TEXTS) ?? "", after) };
  });
}

/** Its command, its file, or whatever else best tells it from other calls of the same tool. */
export function subjectOf({ input }: Pick<ToolCall, "input">): string {
  const fields = fieldsOf(input);
  const value = typeof input === "string" ? input : SUBJECTS.map((key) => fields[key]).find(Boolean);
  return [value].flat().filter((part) => typeof part === "string").join(" ");
}
