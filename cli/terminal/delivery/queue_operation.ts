import * as z from "zod/mini";
import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { defineOperation, described, optionalText, toggle } from "../../platform/operation.ts";
import { ageOf, isoSeconds } from "../../platform/time.ts";
import type { View } from "../../platform/view.ts";
import { GRID, OPTIONAL_TARGET } from "../panes/inputs.ts";
import { listPanes, type Pane } from "../panes/listing.ts";
import { isAboutOneGrid, selectGrid, type Selection, selectPanes, selectShown } from "../panes/targets.ts";
import { observeGrids } from "../status/observe.ts";
import { ensureWatcher } from "../status/watcher_start.ts";
import {
  changePrompts,
  ended,
  endOrphans,
  isPending,
  openPrompts,
  type Prompt,
  promptById,
  promptHistory,
  recentPrompts,
  reread,
  textOfMessage,
} from "./prompts.ts";
import { DELIVERY_TONES, type DeliveryResult, resultOf } from "./results.ts";

const PREVIEW_LENGTH = 200;
const HISTORY_LENGTH = 100;

interface PromptDetails extends DeliveryResult {
  agent_id: string;
  request_id: string | null;
  created_at: string;
  text: string;
}

function detailsOf(context: Context, prompt: Prompt, length?: number): PromptDetails {
  return {
    ...resultOf(prompt),
    status: prompt.status === "none" ? null : prompt.status,
    reply: prompt.reply?.slice(0, length) ?? null,
    agent_id: prompt.agent_id,
    request_id: prompt.request_id,
    created_at: isoSeconds(prompt.created_at),
    text: textOfMessage(context.store, prompt.message_id).slice(0, length),
  };
}

/** Lists panes and pending prompts. It first ends the prompts of closed panes, and starts the watcher for the rest. */
async function refreshQueue(context: Context): Promise<{ allPanes: Pane[]; pending: Prompt[] }> {
  const open = openPrompts(context);
  const allPanes = await listPanes(context);
  const pending = endOrphans(context, open, allPanes).filter(isPending);
  await observeGrids(context, allPanes, allPanes);
  if (pending.length > 0) await ensureWatcher(context);
  return { allPanes, pending };
}

function promptsFor(panes: readonly Pane[], prompts: readonly Prompt[]): Prompt[] {
  return prompts.filter((prompt) => panes.some(({ record }) => record.id === prompt.agent_id));
}

function historyOf(context: Context, allPanes: readonly Pane[], selection: Selection): Prompt[] {
  const panes = selectShown(context, allPanes, selection);
  if (selection.target !== undefined) {
    return recentPrompts(context.store, panes.map(({ record }) => record.id), HISTORY_LENGTH);
  }
  const grid = isAboutOneGrid(context, allPanes, selection) ? panes[0]?.record.grid.name : undefined;
  return promptHistory(context.store, grid, HISTORY_LENGTH);
}

function presentPrompts(prompts: readonly PromptDetails[]): View {
  const rows = prompts.map(({ prompt_id, label, delivery, created_at, reason, text }) => [
    prompt_id,
    label,
    { text: delivery, tone: DELIVERY_TONES[delivery] },
    ageOf(created_at),
    reason ?? "",
    text.slice(0, 60),
  ]);
  return [{ columns: ["Prompt id", "Label", "Delivery", "Age", "Reason", "Text"], rows }];
}

export const listOperation = defineOperation({
  effect: "read",
  details: `Texts are cut to ${PREVIEW_LENGTH} characters; \`queue show\` gives one whole.`,
  input: z.object({
    target: OPTIONAL_TARGET,
    grid: GRID,
    all: toggle(`The last ${HISTORY_LENGTH} prompts, whatever became of them or their panes`),
  }),
  commandLine: { arguments: ["target"] },

  async run(context, input): Promise<{ prompts: PromptDetails[] }> {
    const { allPanes, pending } = await refreshQueue(context);
    const prompts = input.all
      ? historyOf(context, allPanes, input)
      : promptsFor(selectShown(context, allPanes, input), pending);
    return { prompts: prompts.map((prompt) => detailsOf(context, prompt, PREVIEW_LENGTH)) };
  },
  present: ({ prompts }) => prompts.length > 0 ? presentPrompts(prompts) : ["No prompt is waiting."],
});

export const showOperation = defineOperation({
  effect: "read",
  details: "Prompts are remembered for 30 days.",
  input: z.object({ prompt_id: described(z.string(), "The id that sending gave") }),
  commandLine: { arguments: ["prompt_id"] },

  async run(context, { prompt_id: id }): Promise<{ prompt: PromptDetails }> {
    await refreshQueue(context);
    const prompt = promptById(context.store, id.trim().toLowerCase());
    if (prompt) return { prompt: detailsOf(context, prompt) };
    throw new AgentgridError("unknown_prompt", `There is no prompt "${id}"`, {
      hint: "See: agentgrid queue list --all",
    });
  },
  present: ({ prompt: { label, delivery, status, reason, text, reply } }) => [
    { text: `${label}: ${[delivery, status, reason].filter(Boolean).join(", ")}`, tone: DELIVERY_TONES[delivery] },
    "",
    text,
    ...(reply ? ["", { text: "── reply ──", tone: "busy" as const }, reply] : []),
  ],
});

export const clearOperation = defineOperation({
  effect: "destructive",
  details: "A cleared prompt becomes `skipped`. One that is already going in is left to finish.",
  input: z.object({ target: optionalText("Panes, or one prompt's id (default: the whole grid)"), grid: GRID }),
  commandLine: { arguments: ["target"] },

  async run(context, input): Promise<{ prompts: PromptDetails[] }> {
    const { allPanes, pending } = await refreshQueue(context);
    const one = promptById(context.store, input.target ?? "");
    const panes = (): Pane[] =>
      input.target === undefined ? selectGrid(context, allPanes, input.grid) : selectPanes(context, allPanes, input);
    const chosen = one ? [one] : promptsFor(panes(), pending);
    // A mission may have come due since it was read, and is to be cleared all the same.
    const cleared = context.store.transaction(() => {
      const queued = reread(context.store, chosen).filter(({ state }) => state === "queued");
      return changePrompts(context.store, queued, ended("skipped", "it was cleared from the queue"));
    });
    context.state.notifyChange();
    return { prompts: cleared.map((prompt) => detailsOf(context, prompt, PREVIEW_LENGTH)) };
  },
  present: ({ prompts }) => prompts.length > 0 ? presentPrompts(prompts) : ["No prompt was waiting."],
});
