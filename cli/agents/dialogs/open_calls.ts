// The agent's own record of what it asks: the tool calls that have no result yet.
import { modifiedAt, namesIn } from "../../platform/files.ts";
import { readLastLines } from "../../platform/json_lines.ts";
import { shellLine } from "../../platform/shell.ts";
import type { ToolCall, ToolEvent } from "../events.ts";
import { squeezed } from "../text_match.ts";

export interface Question {
  text: string;
  options: readonly { label: string; description?: string | undefined }[];
  takesSeveral: boolean;
  takesText: boolean;
}

export interface OpenCall {
  id: string;
  tool: string;
  /** Its arguments; or one text, for a tool that takes a patch or a script. */
  input: unknown;
  /** It is a program that calls other tools, so only the screen says which of those asks. */
  isScript?: boolean;
  /** For the tool by which the agent asks the person. */
  questions?: Question[] | undefined;
}

/** What one transcript entry does: it begins a turn, makes calls, or gives the results of some. */
export interface CallEntry {
  at: number;
  beginsTurn: boolean;
  events: readonly ToolEvent[];
}

/** Builds the parser for `openCallsIn` from an adapter's own readers of an entry. */
export function callEntryParser<Entry extends { timestamp?: string }>(
  eventOf: (entry: Entry) => { prompt?: unknown } | undefined,
  toolEventsOf: (entry: Entry) => readonly ToolEvent[],
): (entry: Entry) => CallEntry {
  return (entry) => ({
    at: Date.parse(entry.timestamp ?? ""),
    beginsTurn: eventOf(entry)?.prompt !== undefined,
    events: toolEventsOf(entry),
  });
}

/** More calls than a model makes at once. */
const LARGEST_BATCH = 64;

/** The open calls of a transcript's last turn. Those of an earlier process, before `since`, will never be asked about. */
export function openCallsIn<Entry extends object>(
  path: string | undefined,
  since: number,
  parse: (entry: Entry) => CallEntry,
): ToolCall[] {
  const isEnough = (entries: Entry[]): boolean => {
    const parsed = entries.map(parse);
    return parsed.some(({ beginsTurn }) => beginsTurn) ||
      parsed.flatMap(({ events }) => events).filter(({ type }) => type === "tool_call").length > LARGEST_BATCH;
  };
  const open = new Map<string, ToolCall>();
  for (const { at, beginsTurn, events } of path ? readLastLines(path, isEnough).map(parse) : []) {
    if (beginsTurn) open.clear();
    for (const event of events) {
      if (event.type === "tool_result") open.delete(event.id);
      else if (at >= since) open.set(event.id, event);
    }
  }
  return [...open.values()];
}

/** `questionTool` is the tool by which this agent asks the person. */
export function openCallOf({ id, name, input }: ToolCall, questionTool: string): OpenCall {
  return { id, tool: name, input, questions: name === questionTool ? questionsIn(input) : undefined };
}

/** The transcripts in a folder of sub-agents that have been written to since a time. */
export function transcriptsIn(folder: string, since: number): string[] {
  return namesIn(folder).map((name) => `${folder}/${name}`).filter((path) =>
    path.endsWith(".jsonl") && modifiedAt(path) >= since
  );
}

function fieldsOf(input: unknown): Record<string, unknown> {
  return typeof input === "object" && input !== null ? { ...input } : {};
}

function listOf(value: unknown): Record<string, unknown>[] {
  return Array.isArray(value) ? value.map(fieldsOf) : [];
}

/** All four agents' tools for asking take much the same arguments. */
function questionsIn(input: unknown): Question[] {
  return listOf(fieldsOf(input).questions).map(({ question, options, type, multiSelect, multiple, custom }) => {
    const listed = type === "yesno" ? [{ label: "Yes" }, { label: "No" }] : type === "text" ? [] : options;
    const takesSeveral = multiSelect === true || multiple === true;
    return {
      text: String(question ?? ""),
      options: listOf(listed).map(({ label, description }) => ({
        label: String(label ?? ""),
        description: description ? String(description) : undefined,
      })),
      takesSeveral,
      takesText: custom !== false && !takesSeveral,
    };
  });
}

function commandOf({ input }: OpenCall): string | undefined {
  const { command, cmd } = fieldsOf(input);
  const given = typeof input === "string" ? input : command ?? cmd;
  return Array.isArray(given) ? shellLine(given.map(String)) : typeof given === "string" ? given : undefined;
}

/** The whole of a call: its command first, if it has one, and then each other argument. */
export function detailOf(call: OpenCall): string {
  const command = commandOf(call);
  const fields = Object.entries(fieldsOf(call.input))
    .filter(([name]) => command === undefined || !["command", "cmd"].includes(name))
    .map(([name, value]) => {
      const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
      return text.includes("\n") ? `${name}:\n${text.trimEnd().replace(/^/gm, "  ")}` : `${name}: ${text}`;
    });
  return [command, fields.join("\n")].filter(Boolean).join("\n\n");
}

/** How much of some lines is part of a text. */
export function overlap(lines: readonly string[], text: string): number {
  const whole = squeezed(text);
  // A dialog puts a prompt sign before a command, and numbers the lines of a file.
  return lines.map((line) => squeezed(line.replace(/^[\s│]*(\$|\d+[ +-]*) /, "")))
    .filter((line) => whole.includes(line)).reduce((sum, line) => sum + line.length, 0);
}

/** How well a call fits the lines of a dialog. Of two commands, one may be the start of the other. */
export function fitOf(call: OpenCall, lines: readonly string[], isClipped: boolean): number {
  const shown = squeezed(lines.join(""));
  const command = commandOf(call);
  if (command !== undefined) {
    return overlap(lines, command) + (!isClipped && shown.includes(squeezed(command)) ? 1 : 0);
  }
  const values = Object.values(fieldsOf(call.input)).filter((value) => typeof value === "string");
  const names = [call.tool.split("_").at(-1), ...values.map((value) => value.split("/").at(-1))];
  return overlap(lines, detailOf(call)) +
    names.filter((name) => name && shown.toLowerCase().includes(squeezed(name).toLowerCase())).length;
}

/** The items with the highest score. */
export function bestOf<Item>(items: readonly Item[], scoreOf: (item: Item) => number): { best: Item[]; score: number } {
  const scores = items.map(scoreOf);
  const score = Math.max(0, ...scores);
  return { best: items.filter((_, at) => scores[at] === score), score };
}
