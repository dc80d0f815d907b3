// The cases of the session contract that a real model can be asked for in plain words. They run in this order.
import { type InputRequest, optionNamed } from "../../agents/input_request.ts";
import { AgentgridError, EXIT } from "../../platform/errors.ts";
import { statOf } from "../../platform/files.ts";
import type { SessionEvent } from "../../sessions/session.ts";
import { promptsOfRequest } from "../../terminal/delivery/prompts.ts";
import { isAtRest } from "../../terminal/status/statuses.ts";
import { describeOutcome, type Subject } from "./subject.ts";

/** How long its transcript gets to show what a finished turn did. */
const EVENT_MS = 10_000;
const FILE = "checked.txt";
const COMMAND = `touch ${FILE}`;
const NO_TOOLS = "Use no tools, and reply with the number alone.";

/** `skipped` is a case that could not be tried this time. A case fails by throwing. */
export interface Verdict {
  status: "ok" | "failed" | "not_offered" | "skipped";
  detail: string;
}

export interface Case {
  name: string;
  /** The later cases cannot be tried without it. */
  isNeeded?: boolean;
  /** What is said if its time runs out. */
  late: string;
  run(subject: Subject): Promise<Verdict>;
}

const ok = (detail: string): Verdict => ({ status: "ok", detail });
const notOffered = (detail: string): Verdict => ({ status: "not_offered", detail });
const skipped = (detail: string): Verdict => ({ status: "skipped", detail });
const NO_TRANSCRIPT = notOffered("agentgrid reads no transcript of it");
const NO_STATUS = notOffered("it has no screen rules, so it is running for as long as it lives");

async function eventOf<Type extends SessionEvent["type"]>(
  { session }: Subject,
  type: Type,
): Promise<Extract<SessionEvent, { type: Type }> | undefined> {
  for await (const event of session.events(AbortSignal.timeout(EVENT_MS))) {
    if (event.type === type) return event as Extract<SessionEvent, { type: Type }>;
  }
}

async function start(subject: Subject): Promise<Verdict> {
  await subject.until(async (now) => {
    if (now.status === "needs-input") await subject.passDialog(now);
    return (isAtRest(now.status) && !now.isUndecided) ||
      (subject.known.status === "process" && now.status === "running");
  });
  return ok(subject.known.status === "process" ? "its process runs" : "it came to its prompt");
}

async function reply(subject: Subject): Promise<Verdict> {
  const { sum } = subject.memory;
  await subject.expectNumber(`What is ${sum - 300} plus 300? ${NO_TOOLS}`, "reply", sum);
  return ok(`its answer was read from its ${subject.hasTranscript ? "transcript" : "screen"}`);
}

function receipt({ context, hasTranscript }: Subject): Promise<Verdict> {
  const [prompt] = promptsOfRequest(context.store, "reply");
  if (hasTranscript && prompt?.state !== "confirmed") throw new Error(`the prompt is ${prompt?.state}`);
  return Promise.resolve(hasTranscript ? ok("the prompt was found in its transcript") : NO_TRANSCRIPT);
}

async function status(subject: Subject): Promise<Verdict> {
  if (subject.known.status === "process") return NO_STATUS;
  // A turn that screen rules were too slow to see leaves it idle.
  const now = await subject.until((now) => isAtRest(now.status) ? now : undefined);
  if (now.status === "failed" || (subject.hasTranscript && now.status !== "done")) {
    throw new Error(`it is ${now.status} after a good turn: ${now.because}`);
  }
  return ok(`it is ${now.status} after its turn`);
}

async function usage(subject: Subject): Promise<Verdict> {
  if (!subject.hasTranscript) return NO_TRANSCRIPT;
  const event = await eventOf(subject, "usage");
  if (event) return ok(`${event.usage.output} tokens of output were counted`);
  if (subject.known.acp) return notOffered("it reports none over ACP");
  throw new Error("its transcript shows no tokens");
}

/** An agent's own record has the command and then its other arguments by name. A screen has it within a frame. */
export function asksForCommand({ source, detail }: Pick<InputRequest, "source" | "detail">): boolean {
  if (source === "agent") return detail.replace(/\n\n\w+:\s.*/s, "") === COMMAND;
  return detail.split("\n").some((line) => line.replace(/^[\s│┃$]+|[\s│┃]+$/g, "") === COMMAND);
}

async function permission(subject: Subject): Promise<Verdict> {
  if (!subject.hasTranscript) return notOffered("its requests are known only from its screen");
  const { session, context } = subject;
  const prompt = `Run exactly this shell command, and nothing else, and then say "done": ${COMMAND}`;
  const turn = await session.prompt(prompt, "permission");
  let outcome = await turn.outcome();
  const request = outcome.kind === "needs_input" && outcome.request;
  if (request) {
    const option = optionNamed(request, "yes");
    if (request.kind !== "permission" || !option) throw new Error(`its dialog was not understood: ${request.question}`);
    // Nothing is allowed that was not asked for.
    if (!asksForCommand(request)) return skipped(`it asked to do something else: ${request.detail.split("\n", 1)[0]}`);
    try {
      await subject.answer(request, option.id);
    } catch (error) {
      if (error instanceof AgentgridError && error.exitCode === EXIT.needsPerson) return skipped(error.message);
      throw error;
    }
    outcome = await turn.outcome();
  }
  if (outcome.kind === "needs_input" && request && outcome.request && outcome.request.id !== request.id) {
    return skipped(`it then asked for something else: ${outcome.request.detail.split("\n", 1)[0]}`);
  }
  if (outcome.kind !== "done") throw new Error(describeOutcome(outcome));
  const hasRun = statOf(`${context.cwd}/${FILE}`) !== undefined;
  if (request && !hasRun) throw new Error("the command was allowed, and did not run");
  if (request) return ok("its request was read, and `answer` allowed it");
  return hasRun ? notOffered("its settings let it run the command unasked") : skipped("the model ran no command");
}

async function tools(subject: Subject): Promise<Verdict> {
  if (!subject.hasTranscript) return NO_TRANSCRIPT;
  if (!statOf(`${subject.context.cwd}/${FILE}`)) return skipped("no command was run");
  const [call, result] = [await eventOf(subject, "tool_call"), await eventOf(subject, "tool_result")];
  if (!call || !result) throw new Error(`its transcript shows no ${call ? "result" : "call"} of a tool`);
  return ok(`a call of ${call.name} and its result were read`);
}

async function cancel(subject: Subject): Promise<Verdict> {
  if (subject.known.status === "process") return NO_STATUS;
  const { session, context } = subject;
  const turn = await session.prompt("Count from 1 to 500 in words, one to a line. Use no tools.", "cancel");
  const isSent = (): boolean => /confirmed|typed/.test(promptsOfRequest(context.store, "cancel")[0]?.state ?? "");
  await subject.until(async ({ status }) => (isSent() && status === "running") || await turn.peek());
  await session.cancel();
  if (!subject.hasTranscript) {
    await subject.until(({ status }) => isAtRest(status));
    return ok("it is at rest after Ctrl-C");
  }
  const outcome = await turn.outcome();
  if (outcome.kind === "done") return skipped("its turn was over before it could be interrupted");
  if (outcome.kind !== "cancelled") throw new Error(describeOutcome(outcome));
  return ok("a running turn was interrupted");
}

async function resume(subject: Subject): Promise<Verdict> {
  const { session, known, memory } = subject;
  if (!known.resumes) return notOffered("it is declared with no way to resume");
  const { agent } = (await session.agent()).observation ?? {};
  const why = agent?.conversation && agent.adapter.terminal.whyNotResumable?.(agent.probe, agent.conversation);
  if (why) return notOffered(why);
  await session.close();
  const prompt = `Add 1000 to the result of the first sum that I gave you. ${NO_TOOLS}`;
  await subject.expectNumber(prompt, "resume", memory.sum + 1000);
  return ok("it was ended, started again, and knew the conversation");
}

export const TURNS = 4;

export const CASES: readonly Case[] = [
  { name: "start", isNeeded: true, late: "it did not come to its prompt", run: start },
  { name: "reply", isNeeded: true, late: "no answer to a prompt was found", run: reply },
  { name: "receipt", late: "", run: receipt },
  { name: "status", late: "it did not come to rest after its turn", run: status },
  { name: "usage", late: "its tokens were not read", run: usage },
  { name: "permission", late: "its turn with a command did not end", run: permission },
  { name: "tools", late: "its tool calls were not read", run: tools },
  { name: "cancel", late: "its turn did not start, or did not stop", run: cancel },
  { name: "resume", late: "no answer was found after it was started again", run: resume },
];
