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

export interface SendRequest {
  from?: Author;
  /** The prompt, already passed through `cleanText`. */
  text: string;
  requestId?: string | undefined;
  mayQueue: boolean;
  /** Type into shells even where prose is likely not meant for them. */
  shells?: boolean | undefined;
  /** Whether a shell pane in a grid of agents was selected only by `all`, and not by name. */
  isImplicitTarget?(observation: PaneObservation): boolean;
}

type InitialState = PromptChange & { state: PromptState };

async function initialStateFor(
  context: Context,
  observation: PaneObservation,
  request: SendRequest & { open: Prompt[] },
): Promise<InitialState> {
  const end = (delivery: "skipped" | "refused", reason: string): InitialState => ({
    ...ended(delivery, reason),
    state: delivery,
  });
  const { foreground, pane } = observation;
  if (foreground.kind === "shell" && !request.shells && request.isImplicitTarget?.(observation)) {
    return end("skipped", "it is a shell, which would run the text; pass --shells to include it");
  }
  const refusal = refusalFor(observation, request);
  if (refusal) return end("refused", refusal);
  if (foreground.kind === "agent") {
    if (!foreground.adapter.terminal.keyboard.quitWords.includes(request.text.trim().toLowerCase())) {
      return { state: "queued" };
    }
    return end(
      "refused",
      `that word alone would make ${foreground.adapter.title} quit; add to it, or send a slash command`,
    );
  }

  const hasQueue = request.open.some(({ agent_id, state }) => agent_id === pane.record.id && state === "queued");
  if (
    hasQueue || (foreground.kind === "command" && pane.record.program.traits.declared) || obstacleAt(observation, 0)
  ) {
    return { state: "queued" };
  }
  const cutOff = await cutOffReason(context, observation, request.text);
  return cutOff ? end("refused", cutOff) : { state: "entered" };
}

/**
 * The single entry point for prompts. Plain programs are typed into directly. Prompts for agents are queued for the
 * watcher, so that a sender that is killed never leaves one half delivered.
 */
export async function send(
  context: Context,
  observations: readonly PaneObservation[],
  request: SendRequest,
): Promise<Prompt[]> {
  const plan = { ...request, open: openPrompts(context).filter(isDue) };
  const recipients = await Promise.all(
    observations.map(async (observation) => ({
      pane: observation.pane,
      start: await initialStateFor(context, observation, plan),
    })),
  );
  const { prompts, isRepeat } = enqueuePrompt(context.store, { ...request, recipients });
  if (isRepeat) return prompts;

  const plain = observations.flatMap((observation, index) => {
    const prompt = prompts[index];
    return prompt?.state === "entered" ? { observation, prompt } : [];
  });
  await typeLine(context, request.text, plain);
  if (prompts.some(isPending)) {
    context.state.notifyChange();
    await ensureWatcher(context);
  }
  return prompts;
}
