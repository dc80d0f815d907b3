// A mission is a first prompt that may wait for other panes, and then carries their replies.
import type { Context } from "../../platform/context.ts";
import type { Pane } from "../panes/listing.ts";
import { adapterOf, lastLines, lastReply } from "../status/readings.ts";
import { isAtRest, type Status } from "../status/statuses.ts";
import {
  changePrompt,
  ended,
  enqueuePrompt,
  isDue,
  type Prompt,
  promptById,
  rewriteMessage,
  textOfMessage,
} from "./prompts.ts";
import { cleanText } from "./text.ts";

/** The replies of one mission share this many characters, which keeps it under the limit of a prompt. */
const REPLIES_LENGTH = 200_000;
const SCREEN_LINES = 100;

export interface Dependency {
  agent: string;
  label: string;
  /** That pane's own mission, if it has one. */
  prompt?: string | undefined;
}

function waitsFor(dependencies: readonly Dependency[]): string {
  return `it waits for ${dependencies.map(({ label }) => label).join(", ")}`;
}

export function enqueueMission({ store }: Context, pane: Pane, text: string, after: readonly Dependency[]): Prompt[] {
  const start = { state: "queued", hold: "busy", reason: waitsFor(after), after: JSON.stringify(after) } as const;
  return enqueuePrompt(store, { text, mayQueue: true, recipients: [{ pane, start }] }).prompts;
}

type DependencyState =
  | { kind: "done"; reply(): Promise<string> }
  | { kind: "busy" | "closed" }
  | { kind: "stalled"; why: string };

/** A dependency is done when its mission's turn is. If that fails, a later turn that succeeds will do. */
function stateOf(
  context: Context,
  dependency: Dependency,
  pane: Pane | undefined,
  open: readonly Prompt[],
): DependencyState {
  const mission = promptById(context.store, dependency.prompt ?? "");
  if (mission?.status === "done") return { kind: "done", reply: () => Promise.resolve(mission.reply ?? "") };
  if (!pane) return { kind: "closed" };
  const status = pane.published.status as Status;
  const next = open.find(({ agent_id, state }) => agent_id === dependency.agent && state !== "unconfirmed");
  if (status === "needs-input") return { kind: "stalled", why: "is at a dialog" };
  if (next) {
    return next.hold === "stalled" || next.hold === "draft" ? { kind: "stalled", why: "is held up" } : { kind: "busy" };
  }
  // An agent that quits has done no work by that.
  const hasQuit = adapterOf(pane) !== undefined && pane.published.exit !== "";
  if (status === "done" && !hasQuit) {
    return { kind: "done", reply: async () => lastReply(pane) ?? await lastLines(context, pane, SCREEN_LINES) };
  }
  const { program: { traits: { declared } }, report, marks } = pane.record;
  if (declared?.rules.length === 0 && status === "running" && !report && !marks?.report) {
    return {
      kind: "stalled",
      why: "has no screen rules, and so is done only once it exits or runs `agentgrid report done`",
    };
  }
  return isAtRest(status) || status === "killed"
    ? { kind: "stalled", why: hasQuit ? "has quit" : `is ${status}` }
    : { kind: "busy" };
}

function withReplies(mission: string, replies: readonly { label: string; reply: string }[]): string {
  const share = Math.floor(REPLIES_LENGTH / replies.length);
  const sections = replies.map(({ label, reply }) => {
    const cut = reply.length > share ? `${reply.slice(0, share).toWellFormed()}\n[cut short]` : reply;
    return `## Reply from ${label}\n\n${cut.trim() || "(no words)"}`;
  });
  return cleanText([mission, ...sections].join("\n\n"));
}

/** Puts each mission whose dependencies are done into its pane's queue, and keeps the others' reasons current. */
export async function advanceMissions(
  context: Context,
  open: readonly Prompt[],
  allPanes: readonly Pane[],
): Promise<void> {
  const { store, state } = context;
  for (const prompt of open.filter((prompt) => !isDue(prompt))) {
    const standings = (JSON.parse(prompt.after ?? "[]") as Dependency[]).map((dependency) => ({
      ...dependency,
      ...stateOf(context, dependency, allPanes.find(({ record }) => record.id === dependency.agent), open),
    }));
    const closed = standings.find(({ kind }) => kind === "closed");
    const awaited = standings.filter(({ kind }) => kind !== "done");
    if (closed) changePrompt(store, prompt, ended("failed", `${closed.label} was closed before it was done`));
    else if (awaited.length > 0) {
      const stalled = awaited.find((standing) => standing.kind === "stalled");
      const reason = stalled ? `${waitsFor([stalled])}, which ${stalled.why}` : waitsFor(awaited);
      if (reason === prompt.reason) continue;
      changePrompt(store, prompt, { hold: stalled ? "stalled" : "busy", reason });
    } else {
      const replies = await Promise.all(
        standings.map(async (one) => ({ label: one.label, reply: one.kind === "done" ? await one.reply() : "" })),
      );
      const text = withReplies(textOfMessage(store, prompt.message_id), replies);
      store.transaction(() => {
        if (changePrompt(store, prompt, { after: null, hold: null, reason: null })) {
          rewriteMessage(store, prompt.message_id, text);
        }
      });
    }
    state.notifyChange();
  }
}
