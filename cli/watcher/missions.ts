// Releases each mission once the panes that it waits for are done.
import type { Context } from "../platform/context.ts";
import { currentOutcome } from "../sessions/pane_outcome.ts";
import { type Dependency, waitsFor } from "../terminal/delivery/missions.ts";
import {
  changePrompt,
  ended,
  isDue,
  type Prompt,
  promptById,
  rewriteMessage,
  textOfMessage,
} from "../terminal/delivery/prompts.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { type AgentInfo, findAgent } from "../terminal/registry/agents.ts";
import { adapterOf } from "../terminal/status/readings.ts";

/** The replies of one mission share this many characters, which keeps it under the limit of a prompt. */
const REPLIES_LENGTH = 200_000;

type DependencyState = { kind: "done"; reply: string } | { kind: "busy" | "closed" } | { kind: "stalled"; why: string };

/** A declared agent with no screen rules looks busy for ever. */
function hasNoWayToEnd({ record: { program, report, marks }, status }: AgentInfo): boolean {
  return program.traits.declared?.rules.length === 0 && status === "running" && !report && !marks?.report;
}

/** A dependency is done when its mission's turn is. If that fails, a later turn that succeeds will do. */
async function stateOf(context: Context, dependency: Dependency, open: readonly Prompt[]): Promise<DependencyState> {
  const mission = promptById(context.store, dependency.prompt ?? "");
  if (mission?.status === "done") return { kind: "done", reply: mission.reply ?? "" };
  const agent = await findAgent(context, dependency.agent);
  if (!agent?.observation || agent.record.id !== dependency.agent) return { kind: "closed" };
  const { status, exitCode, observation } = agent;
  if (status === "needs-input") return { kind: "stalled", why: "is at a dialog" };
  const next = open.find(({ agent_id, state }) => agent_id === dependency.agent && state !== "unconfirmed");
  if (next) {
    return next.hold === "stalled" || next.hold === "draft" ? { kind: "stalled", why: "is held up" } : { kind: "busy" };
  }
  if (hasNoWayToEnd(agent)) {
    return {
      kind: "stalled",
      why: "has no screen rules, and so is done only once it exits or runs `agentgrid report done`",
    };
  }
  const outcome = await currentOutcome(context, { agent, pending: [] });
  if (!outcome) return { kind: "busy" };
  if (outcome.kind === "done" && status === "done") return outcome;
  return { kind: "stalled", why: exitCode !== null && adapterOf(observation.pane) ? "has quit" : `is ${status}` };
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
): Promise<void> {
  const { store, state } = context;
  for (const prompt of open.filter((prompt) => !isDue(prompt))) {
    const dependencies = JSON.parse(prompt.after ?? "[]") as Dependency[];
    const states = await Promise.all(
      dependencies.map(async (one) => ({ ...one, ...await stateOf(context, one, open) })),
    );
    const closed = states.find(({ kind }) => kind === "closed");
    const awaited = states.filter(({ kind }) => kind !== "done");
    if (closed) changePrompt(store, prompt, ended("failed", `${closed.label} was closed before it was done`));
    else if (awaited.length > 0) {
      const stalled = awaited.find((one) => one.kind === "stalled");
      const reason = stalled ? `${waitsFor([stalled])}, which ${stalled.why}` : waitsFor(awaited);
      if (reason === prompt.reason) continue;
      changePrompt(store, prompt, { hold: stalled ? "stalled" : "busy", reason });
    } else {
      const replies = states.flatMap((one) => one.kind === "done" ? one : []);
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
