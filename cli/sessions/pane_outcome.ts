// What has become of a turn in a pane, from the agent's status and the record of its prompt.
import { SIGN_IN } from "../agents/faults.ts";
import type { Context } from "../platform/context.ts";
import { EXIT } from "../platform/errors.ts";
import { readText, statOf } from "../platform/files.ts";
import { isAboutToRun } from "../terminal/delivery/obstacles.ts";
import { isPending, type Prompt, textOfMessage } from "../terminal/delivery/prompts.ts";
import { waitResultOf } from "../terminal/delivery/waiting.ts";
import type { AgentInfo } from "../terminal/registry/agents.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { lastReply } from "../terminal/status/readings.ts";
import { requestOf } from "../terminal/status/requests.ts";
import { DIALOG_SETTLED_MS, isAtRest } from "../terminal/status/statuses.ts";
import { outcomeOfFault } from "./fault_outcome.ts";
import { limitOfExit } from "./plain_limit.ts";
import { lastOutput, printedAfter, shownReply } from "./plain_replies.ts";
import type { TurnOutcome } from "./session.ts";

/** With `endsWhenQuiet`, how long a program that gives no status has to be silent, and one that is at rest. */
const QUIET_MS = 3000;
const QUIET_AT_REST_MS = 500;
/** The exit code of a program that Ctrl-C has ended. */
const SIGINT_CODE = 130;

export interface OutcomeRules {
  /** A plain program's turn ends when it has printed something and fallen silent, and not only when it exits or reports. */
  endsWhenQuiet?: boolean;
}

/** `pending` is read before the agent, so a prompt that has left the queue meanwhile shows in the status. */
export interface PaneState {
  agent: AgentInfo;
  pending: readonly Prompt[];
}

export function hasTranscript({ record }: AgentInfo): boolean {
  return record.program.kind === "agent" || record.manual !== null;
}

function outcomeIfGone({ state }: Context, { record: { id }, observation }: AgentInfo): TurnOutcome | undefined {
  if (observation || statOf(state.exitFile(id))) return undefined;
  return statOf(state.closedFile(id)) ? { kind: "cancelled", isClosed: true } : { kind: "lost" };
}

function outcomeByQuiet(context: Context, observation: PaneObservation, prompt: Prompt): TurnOutcome | undefined {
  const quietMs = Date.now() - Math.max(prompt.step_at, observation.pane.record.marks?.writtenAt ?? 0);
  const isOver = observation.evidence?.kind === "command"
    ? quietMs > QUIET_MS
    : isAtRest(observation.status) && !isAboutToRun(observation) && quietMs > QUIET_AT_REST_MS;
  const reply = isOver && printedAfter(context, observation, textOfMessage(context.store, prompt.message_id));
  return reply ? { kind: "done", reply } : undefined;
}

/** Of whatever the agent did last, whoever prompted it. Undefined while it works, or has prompts waiting. */
export async function currentOutcome(
  context: Context,
  { agent, pending }: PaneState,
): Promise<TurnOutcome | undefined> {
  const { observation, status, reason, exitCode } = agent;
  const gone = outcomeIfGone(context, agent);
  if (gone) return gone;
  if (observation && exitCode === null) {
    if (observation.fault && observation.status !== "failed") return outcomeOfFault(observation.fault);
    if (agent.reason === SIGN_IN) return { kind: "failed", error: "it asks to sign in", cause: "login" };
    const { code, reason } = await waitResultOf(context, observation, { pending });
    if (code === null) return undefined;
    if (code === EXIT.needsPerson) {
      const isNew = status === "needs-input" && Date.now() - observation.since < DIALOG_SETTLED_MS;
      if (isNew && observation.agent) return undefined;
      return { kind: "needs_input", reason: reason ?? status, request: await requestOf(context, observation) };
    }
  }
  const hadCtrlC = !hasTranscript(agent) && Number(readText(context.state.exitFile(agent.record.id))) === SIGINT_CODE;
  if (hadCtrlC || reason === "interrupted") return { kind: "cancelled", isClosed: false };
  if (status === "killed") return { kind: "lost" };
  if (observation?.fault) return outcomeOfFault(observation.fault);
  const limited = !hasTranscript(agent) && exitCode &&
    limitOfExit(exitCode, await lastOutput(context, agent), agent.endedAt ?? Date.now());
  if (limited) return limited;
  // An agent that quits has done no work by that. A plain program's turn can be too quick to be seen.
  const isDone = hasTranscript(agent) ? status === "done" && exitCode === null : status === "done" || status === "idle";
  if (!isDone) return { kind: "failed", error: reason ?? `it is ${status}` };
  return {
    kind: "done",
    reply: observation ? lastReply(observation.pane) ?? await shownReply(context, observation) : "",
  };
}

/** Of one prompt's own turn. */
export async function outcomeOf(
  context: Context,
  pane: PaneState,
  prompt: Prompt,
  { endsWhenQuiet }: OutcomeRules = {},
): Promise<TurnOutcome | undefined> {
  const { agent, agent: { observation, exitCode } } = pane;
  if (prompt.status === "done") return { kind: "done", reply: prompt.reply ?? "" };
  if (prompt.status === "idle") return { kind: "cancelled", isClosed: false };
  if (prompt.fault) return outcomeOfFault(JSON.parse(prompt.fault));
  const failed = { kind: "failed", error: prompt.reason ?? "the turn failed" } as const;
  if (prompt.status === "failed" || prompt.status === "unknown") return failed;
  if (prompt.agent_id !== agent.record.id) return { kind: "lost" };
  const gone = outcomeIfGone(context, agent);
  if (gone) return gone;

  if (endsWhenQuiet && observation && prompt.state === "typed") return outcomeByQuiet(context, observation, prompt);
  // A plain command has its prompt in its environment too, so what became of the typed one tells nothing.
  if (!hasTranscript(agent) && !endsWhenQuiet) return await currentOutcome(context, pane);
  if (prompt.status === "killed") return { kind: "lost" };
  if (!isPending(prompt) && prompt.state !== "confirmed") return failed;
  // The watcher records a turn's end a moment after the agent has come to rest.
  const current = await currentOutcome(context, pane);
  const isHeld = current?.kind === "needs_input" || agent.reason === SIGN_IN ||
    (current?.kind === "limited" && isPending(prompt) && observation?.status !== "failed");
  return isHeld || (exitCode !== null && isPending(prompt) && !endsWhenQuiet) ? current : undefined;
}
