import type { Context } from "../../platform/context.ts";
import type { Sighting } from "../status/observation.ts";
import { summonWatcher } from "../status/watcher_start.ts";
import { obstacleAt, refusalFor } from "./obstacles.ts";
import { cutOffReason, typeLine } from "./plain.ts";
import {
  type Author,
  ended,
  fileMessage,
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
  isBystander?(sighting: Sighting): boolean;
}

type Start = PromptChange & { state: PromptState };

async function startFor(context: Context, sighting: Sighting, sending: Sending & { open: Prompt[] }): Promise<Start> {
  const end = (delivery: "skipped" | "refused", reason: string): Start => ({
    ...ended(delivery, reason),
    state: delivery,
  });
  const { occupant, pane } = sighting;
  if (occupant.kind === "shell" && !sending.shells && sending.isBystander?.(sighting)) {
    return end("skipped", "it is a shell, which would run the text; pass --shells to include it");
  }
  const refusal = refusalFor(sighting, sending);
  if (refusal) return end("refused", refusal);
  if (occupant.kind === "agent") {
    if (!occupant.adapter.keyboard.quitWords.includes(sending.text.trim().toLowerCase())) return { state: "queued" };
    return end(
      "refused",
      `that word alone would make ${occupant.adapter.title} quit; add to it, or send a slash command`,
    );
  }

  const hasQueue = sending.open.some(({ agent_id, state }) => agent_id === pane.record.id && state === "queued");
  if (hasQueue || (occupant.kind === "command" && pane.record.program.traits.declared) || obstacleAt(sighting, 0)) {
    return { state: "queued" };
  }
  const cutOff = await cutOffReason(context, sighting, sending.text);
  return cutOff ? end("refused", cutOff) : { state: "entered" };
}

/**
 * The one way in for a prompt. Plain programs are typed into here. Prompts for agents are queued for the watcher,
 * so a sender that is stopped never leaves one half-way in.
 */
export async function send(context: Context, sightings: readonly Sighting[], sending: Sending): Promise<Prompt[]> {
  const plan = { ...sending, open: openPrompts(context).filter(isDue) };
  const recipients = await Promise.all(
    sightings.map(async (sighting) => ({ pane: sighting.pane, start: await startFor(context, sighting, plan) })),
  );
  const { prompts, isRepeat } = fileMessage(context.store, { ...sending, recipients });
  if (isRepeat) return prompts;

  const plain = sightings.flatMap((sighting, index) => {
    const prompt = prompts[index];
    return prompt?.state === "entered" ? { sighting, prompt } : [];
  });
  await typeLine(context, sending.text, plain);
  if (prompts.some(isPending)) {
    context.state.ring();
    await summonWatcher(context);
  }
  return prompts;
}
