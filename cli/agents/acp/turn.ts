// Makes entries of the transcript from what an agent streams during one turn.
import type { PromptResponse, SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { newId } from "../../platform/ids.ts";
import { withoutSecrets } from "../../platform/secrets.ts";
import type { Fault } from "../faults.ts";
import { type Dialect, tokensOf } from "./dialects.ts";
import { faultOfError } from "./errors.ts";
import { hasInput, inputOf, nameOf, outputOf, textOfBlock } from "./tool_calls.ts";
import type { Ending, Entry } from "./transcript.ts";

const STOPPED: Readonly<Record<string, string>> = {
  max_tokens: "It stopped unfinished at its limit of tokens",
  max_turn_requests: "It stopped unfinished at its limit of calls of the model",
  refusal: "The model refused to go on",
};
const PLAN_MARKS = { pending: "[ ]", in_progress: "[>]", completed: "[x]" };

interface Call {
  /** Ours. Some agents use the same ids in every turn. */
  id: string;
  known: ToolCallUpdate;
  writtenInput?: string;
  hasResult?: boolean;
}

export function failureOf({ cause, error, retryAt }: Fault): Ending {
  return { type: "end", outcome: "failed", error: withoutSecrets(error), cause, retryAt: retryAt ?? undefined };
}

export class TurnRecorder {
  /** What it is busy with, in a few words. */
  activity = "";
  isCancelled = false;
  readonly #add: (entry: Entry) => void;
  readonly #dialect: Dialect;
  readonly #calls = new Map<string, Call>();
  #reply = "";
  #hasFailed = false;
  #limitEnd: number | undefined;
  #message: { id: string | null | undefined; pieces: number } | undefined;

  constructor(add: (entry: Entry) => void, dialect: Dialect) {
    this.#add = add;
    this.#dialect = dialect;
  }

  take(update: SessionUpdate): void {
    if (!this.#hasFailed && this.#dialect.announcesError?.(update)) {
      [this.#hasFailed, this.#reply, this.#message] = [true, "", undefined];
    }
    this.#limitEnd = this.#dialect.limitEndIn?.(update) ?? this.#limitEnd;
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        // Qwen Code gives the tokens of each call here, and none at the end.
        if (update._meta?.usage) this.#add({ type: "usage", call: tokensOf(update._meta.usage) });
        return this.#addText(textOfBlock(update.content), update.messageId);
      case "agent_thought_chunk":
        return void (this.activity = "thinking");
      case "tool_call":
      case "tool_call_update":
        return this.#follow(update);
      case "plan": {
        const text = update.entries.map(({ status, content }) => `${PLAN_MARKS[status]} ${content}`).join("\n");
        return this.#addNotice(text);
      }
    }
  }

  /** Records a call that it asks about, and returns all that is known of it. */
  asks(update: ToolCallUpdate): ToolCallUpdate {
    this.#forgetIfOver(update);
    const call = this.#merge(update);
    this.#write(call);
    return call.known;
  }

  /** Every call has a result by the end of its turn. */
  closeCalls(): void {
    for (const call of this.#calls.values()) {
      if (!call.hasResult) this.#finish(call, "The turn ended before it gave a result.", true);
    }
  }

  faultOf(error: unknown): Fault {
    const fault = faultOfError(error);
    return fault.cause === "limit" ? { ...fault, retryAt: this.#limitEnd ?? fault.retryAt } : fault;
  }

  endingOf({ stopReason }: PromptResponse): Ending {
    if (stopReason === "cancelled") return { type: "end", outcome: "interrupted" };
    if (this.#hasFailed) return failureOf(faultOfError(new Error(this.#reply.trim())));
    const told = this.#message?.pieces === 1 && this.#dialect.errorAsMessage?.exec(this.#reply)?.[1];
    if (told) return failureOf(faultOfError(new Error(told)));
    const error = STOPPED[stopReason];
    return { type: "end", outcome: error ? "failed" : "completed", reply: this.#reply.trim(), error };
  }

  #addNotice(text: string): void {
    this.#message = undefined;
    if (text) this.#add({ type: "notice", text });
  }

  #addText(text: string, id: string | null | undefined): void {
    if (this.#dialect.remark?.test(text)) return this.#addNotice(text.trim());
    const before = this.#message && (!id || id === this.#message.id) ? this.#message : undefined;
    if (before ? text === "" : text.trim() === "") return;
    this.#message = { id: id ?? before?.id, pieces: (before?.pieces ?? 0) + 1 };
    this.#reply = before ? this.#reply + text : text;
    this.activity = "";
    this.#add({ type: "text", text, joins: before !== undefined });
  }

  /** An id that is used again is another call, which has nothing of the earlier one. */
  #forgetIfOver({ toolCallId }: ToolCallUpdate): void {
    if (this.#calls.get(toolCallId)?.hasResult) this.#calls.delete(toolCallId);
  }

  #merge(update: ToolCallUpdate): Call {
    const { toolCallId } = update;
    if (!this.#calls.has(toolCallId)) this.#message = undefined;
    const call = this.#calls.getOrInsertComputed(toolCallId, () => ({ id: newId(10), known: { toolCallId } }));
    const isGiven = (value: unknown): boolean => Array.isArray(value) ? value.length > 0 : (value ?? null) !== null;
    Object.assign(call.known, Object.fromEntries(Object.entries(update).filter(([, value]) => isGiven(value))));
    return call;
  }

  #follow(update: ToolCallUpdate & { sessionUpdate: string }): void {
    const isFirst = update.sessionUpdate === "tool_call";
    if (isFirst) this.#forgetIfOver(update);
    const call = this.#merge(update);
    if (call.hasResult) return;
    const { status } = update;
    this.activity = call.known.title ?? "";
    if (status === "completed" || status === "failed") {
      // An empty list says that what it showed before was no output.
      this.#finish(
        call,
        outputOf({ ...call.known, content: update.content ?? call.known.content }),
        status === "failed",
      );
    } else if (status === "in_progress" || (!isFirst && hasInput(update))) {
      // A call is announced while the model is still writing its input.
      if (call.writtenInput === undefined) this.#write(call);
    }
  }

  #write(call: Call): void {
    const { id, known } = call;
    const input = inputOf(known);
    if (call.writtenInput === JSON.stringify(input)) return;
    call.writtenInput = JSON.stringify(input);
    this.#add({ type: "tool_call", id, name: nameOf(known), input, title: known.title ?? "" });
  }

  #finish(call: Call, output: string, isError: boolean): void {
    if (call.writtenInput === undefined || hasInput(call.known)) this.#write(call);
    call.hasResult = true;
    this.activity = "";
    this.#add({ type: "tool_result", id: call.id, output, isError });
  }
}
