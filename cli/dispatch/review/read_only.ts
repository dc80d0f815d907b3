// Has an agent read a throw-away checkout that it cannot change, as reviewers and planners do.
import { settingsFrom } from "../../agents/environment.ts";
import type { Place } from "../../agents/probe.ts";
import { type Context, derive } from "../../platform/context.ts";
import { digestOf } from "../../platform/digest.ts";
import { formatDuration } from "../../platform/duration.ts";
import { messageOf } from "../../platform/errors.ts";
import { makeFolder, readText, replaceFile } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { headlessOptionsOf } from "../../sessions/headless_program.ts";
import { type HeadlessOptions, openHeadless } from "../../sessions/headless_session.ts";
import type { FinalOutcome } from "../../sessions/session.ts";
import { movedInto, type Program } from "../../terminal/windows/program.ts";
import { openTrial, type Trial, type TrialContents, type TrialHome } from "../../worktrees/check.ts";
import { signalWithin } from "../../worktrees/commands.ts";

export type Failure = Extract<FinalOutcome, { kind: "limited" | "failed" }>;
export type Reply = { kind: "done"; reply: string } | Failure;

interface Conversation {
  id: string;
  adapter: string;
  place: Place;
}

/** `conversations` are all that the request has used, also in tries that were cut short. */
export type Remembered<Answer> = (Answer | Failure) & { conversations: Conversation[] };

export interface Keeping {
  /** The request's own. Some agents keep the conversation there. */
  folder: string;
  onConversation(conversation: Conversation): void;
}

/** Why it is unfit for this, if it is. One that needs a terminal would read no prompt, and exit with 0. */
export function whyNotReadOnly({ adapter, declared, record }: Program): string | undefined {
  if (adapter?.isDeclared) return "ACP cannot keep it from changing things";
  return adapter?.headless || (record.kind === "command" && !declared) ? undefined : "it needs a terminal";
}

/** Also gives the program as it runs there. */
export async function openCheckout(
  context: Context,
  program: Program,
  { home, ...contents }: TrialContents & { home: TrialHome },
): Promise<Trial & { program: Program }> {
  // An agent runs nothing, so it needs no set-up, and gets no copy of a file with secrets.
  const project = program.adapter ? { ...contents.project, copy: [], setup: undefined } : contents.project;
  const trial = await openTrial(context, home, { ...contents, project });
  return { ...trial, program: movedInto(program, trial.worktree) };
}

/** A conversation with a known agent. `role` completes "You are …". */
export function openReadOnly(
  context: Context,
  program: Program,
  { role, folder, onConversation }: Keeping & { role: string },
): Disposable & { say(text: string): Promise<Reply> } {
  // Of the program, only its login and its model count. No flag of its own can let it write.
  const { adapter, cwd, env = context.env, model } = headlessOptionsOf(program) as HeadlessOptions;
  const place = { cwd, settings: settingsFrom(env), headlessFolder: `${folder}/agent` };
  const session = openHeadless(context, {
    adapter,
    cwd,
    env,
    model,
    folder: place.headlessFolder,
    permissionMode: "default",
    allowedTools: [],
    disallowedTools: [],
    mustReadFiles: true,
    systemPrompt: `You are ${role}. Nobody can answer a question, and you can change nothing.`,
    onConversation: (id) => onConversation({ id, adapter: adapter.name, place }),
  });
  return {
    async say(text) {
      const outcome = await (await session.prompt(text, crypto.randomUUID())).outcome();
      return outcome.kind === "done" || "error" in outcome
        ? outcome
        : { kind: "failed", error: `${adapter.title} was stopped before it had answered` };
    },
    [Symbol.dispose]: () => session.remove(),
  };
}

/** The same request gives the same answer, and asks nobody again. It throws only if it is aborted, or the disk fails. */
export async function askOnce<Answer extends { kind: string }>(
  context: Context,
  { request, limitMs }: { request: string; limitMs: number },
  ask: (context: Context, keeping: Keeping) => Promise<Answer | Failure>,
): Promise<Remembered<Answer>> {
  const folder = `${context.state.reviews}/${digestOf(request).slice(0, 24)}`;
  const file = `${folder}/review.json`;
  const earlier = parseObject<Partial<Remembered<{ kind: string }>>>(readText(file));
  if (earlier?.kind && earlier.kind !== "failed" && earlier.kind !== "limited") return earlier as Remembered<Answer>;
  makeFolder(folder);
  const conversations = earlier?.conversations ?? [];
  function onConversation(conversation: Conversation): void {
    if (!conversations.some(({ id }) => id === conversation.id)) conversations.push(conversation);
    replaceFile(file, JSON.stringify({ conversations }));
  }
  const signal = signalWithin(context.signal, limitMs);
  const outcome = await ask(derive(context, { signal }), { folder, onConversation }).catch((error): Failure => {
    context.signal.throwIfAborted();
    return {
      kind: "failed",
      error: signal.aborted ? `it did not end within ${formatDuration(limitMs)}` : messageOf(error),
    };
  });
  const answer = { ...outcome, conversations };
  replaceFile(file, JSON.stringify(answer));
  return answer;
}
