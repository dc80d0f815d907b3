// Hosts cut a tool's result at 10,000 tokens, and what they cut is lost. So no result is that long: the rest is kept
// here, and any tool gives it, a page at a time, without being run again.
import type { CallToolResult, Tool } from "@modelcontextprotocol/sdk/types";
import { AgentgridError } from "../../platform/errors.ts";
import { newId } from "../../platform/ids.ts";
import { bytesOf, cutPoint, type Keep, mostThatFits, shorten, shortenText } from "./shorten.ts";

export const PAGE_ARGUMENT = "result_page";

const MAX_TOKENS = 9000;
const KEPT_CHARACTERS = 100_000_000;
const HINT =
  `To read a part, call this tool again with the same arguments and its ${PAGE_ARGUMENT}. Nothing is run again.`;

type Data = Record<string, unknown>;

/** Estimates tokens, erring on the high side for prose, code, numbers and hashes. */
function tokensIn(text: string): number {
  return text.match(/ ?[A-Z]?[a-z]{1,4}| ?[A-Z]{1,2}|\d{1,2}| {1,8}|[^]/g)?.length ?? 0;
}

function textsOf({ content }: CallToolResult): string[] {
  return content.flatMap((part) =>
    part.type === "text" ? part.text : part.type === "resource" && "text" in part.resource ? part.resource.text : []
  );
}

/** Both forms must fit, since a client may show its model either one, and some show it as JSON. */
function fits(result: CallToolResult, maxBytes: number): boolean {
  return [textsOf(result), result.structuredContent ?? {}].every((form) =>
    bytesOf(form) <= maxBytes && tokensIn(JSON.stringify(form)) <= MAX_TOKENS
  );
}

function shortened(result: CallToolResult, bytes: number, keep: Keep, parts: readonly Data[]): CallToolResult {
  const { structuredContent: whole } = result;
  const data = whole && shorten(whole, bytes, "", keep) as Data;
  // Most texts are the structured form as JSON, with some words around it.
  const text = textsOf(result).join("\n");
  const json = JSON.stringify(whole);
  const at = whole ? text.indexOf(json) : -1;
  const words = (at < 0 ? [text] : [text.slice(0, at), text.slice(at + json.length)])
    .map((words) => shortenText(words, at < 0 ? bytes : bytes / 8, "(text)", keep));
  const left_out = { hint: HINT, parts };
  const structuredContent = data && { ...data, left_out };
  const [before = "", after = ""] = words;
  const texts = at < 0
    ? [before, JSON.stringify({ left_out })]
    : [before + JSON.stringify(structuredContent), after.trim()];
  const others = result.content.filter((part) => textsOf({ content: [part] }).length === 0);
  return {
    ...result,
    content: [...texts.filter(Boolean).map((text) => ({ type: "text" as const, text })), ...others],
    ...(structuredContent && { structuredContent }),
  };
}

export function withPageArgument(tool: Tool): Tool {
  const properties = { ...tool.inputSchema.properties, [PAGE_ARGUMENT]: { type: "string" } };
  return { ...tool, inputSchema: { ...tool.inputSchema, properties } };
}

/** What was left out of one client's results. It is in memory only, since a result can hold secrets. */
export class Pages {
  readonly #parts = new Map<string, string>();

  /** The result, or as much of it as a host accepts. */
  fit(result: CallToolResult, maxBytes: number): CallToolResult {
    if (fits(result, maxBytes)) return result;
    for (let bytes = maxBytes - 1500; bytes > 1000; bytes = Math.floor(bytes * 0.75)) {
      const kept = new Map<string, string>();
      const parts: Data[] = [];
      const short = shortened(result, bytes, (path, text) => {
        const id = newId(8);
        kept.set(id, text);
        parts.push({ path, characters: text.length, [PAGE_ARGUMENT]: `${id}:0` });
        return `${id}:0`;
      }, parts);
      if (!fits(short, maxBytes)) continue;
      this.#keep(kept);
      return short;
    }
    // Even the keys alone do not fit, so shorten the whole result as text.
    const text = JSON.stringify(result);
    return this.fit({ ...result, structuredContent: undefined, content: [{ type: "text", text }] }, maxBytes);
  }

  read(cursor: unknown, maxBytes: number): CallToolResult {
    const [, id = "", from = ""] = /^(\w+):(\d+)$/.exec(String(cursor).trim()) ?? [];
    const [part, offset] = [this.#parts.get(id), Number(from)];
    if (part === undefined || offset > part.length) {
      throw new AgentgridError("unknown_page", `There is no ${PAGE_ARGUMENT} "${String(cursor).slice(0, 40)}"`, {
        hint: "Give one from `left_out` or `next_page`. They last while this server runs. The tool was not run.",
      });
    }
    const pageOf = (count: number): CallToolResult => {
      const end = cutPoint(part, offset + count);
      const [text, next_page] = [part.slice(offset, end), end < part.length ? `${id}:${end}` : null];
      const note = `[Characters ${offset} to ${end} of ${part.length}. ${
        next_page ? `Next: ${PAGE_ARGUMENT} ${next_page}` : "This is the end"
      }]`;
      return {
        content: [{ type: "text", text: `${note}\n${text}` }],
        structuredContent: { text, offset, characters: part.length, next_page },
      };
    };
    return pageOf(mostThatFits(Math.min(maxBytes, part.length - offset), (count) => fits(pageOf(count), maxBytes)));
  }

  /** The oldest parts make room, but never those of the newest result. */
  #keep(parts: ReadonlyMap<string, string>): void {
    let total = [...this.#parts.values(), ...parts.values()].reduce((sum, { length }) => sum + length, 0);
    for (const [id, { length }] of this.#parts) {
      if (total <= KEPT_CHARACTERS) break;
      this.#parts.delete(id);
      total -= length;
    }
    for (const [id, text] of parts) this.#parts.set(id, text);
  }
}
