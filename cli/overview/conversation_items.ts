// A conversation as a page shows it: each tool call together with its result.
import { type Edit, editsOf, subjectOf } from "../agents/tool_summary.ts";
import type { Entry } from "../conversations/transcript.ts";
import { withoutEscapes } from "../platform/escapes.ts";

/** Of each text in a tool call, unless the item is asked for by itself. */
const PREVIEW_LENGTH = 4000;
const PREVIEW_LINES = 200;
const SUBJECT_LENGTH = 200;

export interface Said {
  type: "prompt" | "text";
  agent: string;
  text: string;
}

export interface ToolUse {
  type: "tool";
  agent: string;
  name: string;
  subject: string;
  input: string;
  edits: Edit[];
  /** Null while there is no result. */
  output: string | null;
  isError: boolean;
  isCut: boolean;
}

export type Item = Said | ToolUse;

/** An entry with its result, if it is a tool call. These are cheap to make, and become items only if they are shown. */
export type Step = [Entry, result?: Entry];

export function stepsOf(entries: readonly Entry[]): Step[] {
  const steps: Step[] = [];
  const open = new Map<string | undefined, Step>();
  for (const entry of entries) {
    if (entry.type === "tool_result") {
      open.get(entry.id)?.splice(1, 1, entry);
      continue;
    }
    const step: Step = [entry];
    steps.push(step);
    if (entry.type === "tool_call") open.set(entry.id, step);
  }
  return steps;
}

/** Text fields are shown as they are, since JSON would put a script on one line. */
function textOfInput(input: unknown): string {
  if (typeof input !== "object" || input === null) return String(input ?? "");
  return Object.entries(input).map(([key, value]) =>
    `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`
  )
    .join("\n");
}

/** Paths in the agent's `folder` are given from there, except in the call itself. */
export function itemOf(
  [{ type, agent, text = "", name = "", input }, result]: Step,
  { folder, isWhole }: { folder: string; isWhole: boolean },
): Item {
  if (type === "prompt" || type === "text") return { type, agent, text: withoutEscapes(text) };
  let isCut = false;
  function preview<Long extends string | unknown[]>(long: Long, length: number): Long {
    if (isWhole || long.length <= length) return long;
    isCut = true;
    return long.slice(0, length) as Long;
  }
  const shown = (long: string): string => withoutEscapes(preview(long, PREVIEW_LENGTH).toWellFormed());
  const relative = (path: string): string => path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path;
  const edits = editsOf({ input }).map(({ path, lines }) => (
    { path: relative(path), lines: preview(lines, PREVIEW_LINES).map((line) => ({ ...line, text: shown(line.text) })) }
  ));
  const subject = [...new Set(edits.map(({ path }) => path))].join(", ") || relative(subjectOf({ input }));
  return {
    type: "tool",
    agent,
    name,
    subject: withoutEscapes(subject.slice(0, SUBJECT_LENGTH).toWellFormed()),
    input: shown(textOfInput(input)),
    edits,
    output: result ? shown(result.output ?? "") : null,
    isError: result?.is_error ?? false,
    isCut,
  };
}
