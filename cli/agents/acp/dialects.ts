// Where an agent departs from the protocol, or reads it in a way of its own.
import type { SessionUpdate, Usage } from "@agentclientprotocol/sdk/unstable";
import type { Tokens } from "../history.ts";

export interface Dialect {
  /** Its figures are for all the turns of its process, and not for the last. */
  hasRunningTotals?: boolean;
  /** Its fork works in the original's folder, whichever it is given, and would change the original's files. */
  forksInPlace?: boolean;
  /** A piece of a message that is its own remark, and not the model's. */
  remark?: RegExp;
  /** It ends a failed turn as a good one, with the error as a last message of one piece. */
  errorAsMessage?: RegExp;
  /** It ends a failed turn as a good one, but sends such an update first. What it says next is the error. */
  announcesError?(update: SessionUpdate): boolean;
  /** When the limit that it has hit ends, if an update tells that. */
  limitEndIn?(update: SessionUpdate): number | undefined;
}

/** By the name that an agent gives for itself. */
const DIALECTS = new Map<string, Dialect>([
  ["@agentclientprotocol/claude-agent-acp", {
    limitEndIn({ _meta }) {
      const { status, resetsAt } = Object(_meta?.["_claude/rateLimit"]);
      return status === "rejected" && typeof resetsAt === "number" ? resetsAt * 1000 : undefined;
    },
  }],
  ["@agentclientprotocol/codex-acp", {
    remark: /^((Config warning|Warning): .*|\*Context compacted .*\*)\n\n$/s,
    announcesError: ({ _meta }) => Object(_meta?.codex).threadStatus?.type === "systemError",
  }],
  ["Copilot", {
    hasRunningTotals: true,
    remark: /^Info: (Request failed\b.*Retrying\.\.\.|Operation cancelled by user)$/,
    errorAsMessage: /^Error: (.{10,})/s,
  }],
  ["OpenCode", { forksInPlace: true }],
]);

export function dialectOf(name: string | undefined): Dialect {
  return DIALECTS.get(name ?? "") ?? {};
}

/** Some agents count cached tokens as input too, and thoughts as output. Their total tells which. */
export function tokensOf(usage: Partial<Usage>): Tokens {
  const count = (value: unknown): number => typeof value === "number" && value > 0 ? value : 0;
  const [input, output, total] = [count(usage.inputTokens), count(usage.outputTokens), count(usage.totalTokens)];
  const [cacheRead, cacheWrite] = [count(usage.cachedReadTokens), count(usage.cachedWriteTokens)];
  const cached = cacheRead + cacheWrite;
  const uncached = total > 0 && input + cached + output > total ? Math.max(0, input - cached) : input;
  return { input: uncached, cacheRead, cacheWrite, output: Math.max(output, total - uncached - cached) };
}
