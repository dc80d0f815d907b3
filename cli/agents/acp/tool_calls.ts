// Reads a tool call, of which an agent may give as little as a title.
import type { ContentBlock, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { detailOf } from "../dialogs/open_calls.ts";

const LONGEST_OUTPUT = 100_000;

export function textOfBlock(block: ContentBlock): string {
  if (block.type === "text") return block.text;
  return block.type === "resource_link" ? block.uri : `[${block.type}]`;
}

export function hasInput({ rawInput }: ToolCallUpdate): boolean {
  return typeof rawInput === "string" ? rawInput !== "" : Object.keys(rawInput ?? {}).length > 0;
}

export function nameOf({ name, kind, _meta }: ToolCallUpdate): string {
  return name ?? (typeof _meta?.toolName === "string" ? _meta.toolName : kind) ?? "tool";
}

export function pathsOf({ locations, content }: ToolCallUpdate): string[] {
  const changed = content?.flatMap((part) => part.type === "diff" ? part : []) ?? [];
  return [...new Set([...locations ?? [], ...changed].map(({ path }) => path))];
}

export function inputOf(call: ToolCallUpdate): unknown {
  if (hasInput(call)) return call.rawInput;
  const paths = pathsOf(call);
  const title = call.title ?? "";
  return call.kind === "execute" ? { command: title } : { title, ...(paths.length > 0 && { path: paths.join("\n") }) };
}

export function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  const parts =
    content?.flatMap((part) =>
      part.type === "content" ? textOfBlock(part.content) : part.type === "diff" ? `Changed ${part.path}` : []
    ) ?? [];
  const raw = typeof rawOutput === "string" ? rawOutput : JSON.stringify(rawOutput ?? undefined) ?? "";
  const text = parts.length > 0 ? parts.join("\n") : raw;
  return text.length > LONGEST_OUTPUT ? `${text.slice(0, LONGEST_OUTPUT)}\n[The rest was not kept.]` : text;
}

/** The lines of a file that a change takes out and puts in, between the first that differs and the last. */
function changeOf({ path, oldText, newText }: { path: string; oldText?: string | null; newText: string }): string {
  const [before, after] = [oldText ? oldText.split("\n") : [], newText.split("\n")];
  const differs = before.findIndex((line, at) => line !== after[at]);
  const start = differs < 0 ? before.length : differs;
  const [removed, added] = [before.slice(start), after.slice(start)];
  while (removed.length > 0 && removed.at(-1) === added.at(-1)) [removed, added].forEach((lines) => lines.pop());
  return [path, ...removed.map((line) => `- ${line}`), ...added.map((line) => `+ ${line}`)].join("\n");
}

/** All that a person needs in order to allow it or not. */
export function detailOfCall(call: ToolCallUpdate): string {
  const parts = hasInput(call) ? [] : call.content ?? [];
  const more = parts.map((part) =>
    part.type === "diff" ? changeOf(part) : part.type === "content" ? textOfBlock(part.content) : ""
  );
  return [detailOf({ id: "", tool: "", input: inputOf(call) }), ...more].filter(Boolean).join("\n\n");
}
