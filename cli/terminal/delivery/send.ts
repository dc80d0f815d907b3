import type { Context } from "../../platform/context.ts";
import type { PaneObservation } from "../status/observation.ts";
import { ensureWatcher } from "../status/watcher_start.ts";
import { obstacleAt, refusalFor } from "./obstacles.ts";
import { cutOffReason, typeLine } from "./plain.ts";
import {
  type Author,
  ended,
  enqueuePrompt,
  isDue,
  isPending,
  openPrompts,
  type Prompt,
  type PromptChange,
  type PromptState,
} from "./prompts.ts";

export interface Sending {
  from?: Author;
  /** As `cleanText` gives it. */
  text: string;
  requestId?: string | undefined;
  mayQueue: boolean;
  /** Type into shells even where prose is likely not meant for them. */
  shells?: boolean | undefined;
  /** Whether a shell pane was swept up by `all` in a grid of agents, rather than named. */
  isBystander?(observation: PaneObservation): boolean;
}

type Start = PromptChange & { state: PromptState };

async function startFor(
  context: Context,
  observation: PaneObservation,
  sending: Sending & { open: Prompt[] },
): Promise<Start> {
  const end = (delivery: "skipped" | "refused", reason: string): Start => ({
    ...ended(delivery, reason),
    state: delivery,
  });
  const { foreground, pane } = observation;
  if (foreground.kind === "shell" && !sending.shells && sending.isBystander?.(observation)) {
    return end("skipped", "it is a shell, which would run the text; pass --shells to include it");
  }
  const refusal = refusalFor(observation, sending);
  if (refusal) return end("refused", refusal);
  if (foreground.kind === "agent") {
    if (!foreground.adapter.terminal.keyboard.quitWords.includes(sending.text.trim().toLowerCase())) {
      return { state: "queued" };
    }
    return end(
      "refused",
      `that word alone would make ${foreground.adapter.title} quit; add to it, or send a slash command`,
    );
  }

  const hasQueue = sending.open.some(({ agent_id, state }) => agent_id === pane.record.id && state === "queued");
  if (
    hasQueue || (foreground.kind === "command" && pane.record.program.traits.declared) || obstacleAt(observation, 0)
  ) {
    return { state: "queued" };
  }
  const cutOff = await cutOffReason(context, observation, sending.text);
  return cutOff ? end("refused", cutOff) : { state: "entered" };
}

/**
 * The one way in for a prompt. Plain programs are typed into here. Prompts for agents are queued for the watcher,
 * so a sender that is stopped never leaves one half-way in.
 */
export async function send(
  context: Context,
  observations: readonly PaneObservation[],
  sending: Sending,
): Promise<Prompt[]> {
  const plan = { ...sending, open: openPrompts(context).filter(isDue) };
  const recipients = await Promise.all(
    observations.map(async (observation) => ({
      pane: observation.pane,
      start: await startFor(context, observation, plan),
    })),
  );
  const { prompts, isRepeat } = enqueuePrompt(context.store, { ...sending, recipients });
  if (isRepeat) return prompts;

  const plain = observations.flatMap((observation, index) => {
    const prompt = prompts[index];
    return prompt?.state === "entered" ? { observation, prompt } : [];
  });
  await typeLine(context, sending.text, plain);
  if (prompts.some(isPending)) {
    context.state.notifyChange();
    await ensureWatcher(context);
  }
  return prompts;
}
