import type { Context } from "../../platform/context.ts";
import { readsLines } from "../status/line_mode.ts";
import type { PaneObservation } from "../status/observation.ts";
import { withdrawReports } from "../status/reports.ts";
import { PANE_CHANGED, paste } from "./keys.ts";
import { changePrompts, ended, type Prompt } from "./prompts.ts";

/** A terminal in line mode silently drops the rest of a longer line. */
const LINE_BYTES = Deno.build.os === "linux" ? 4095 : 1023;

function hasLongLine(text: string): boolean {
  return text.split("\n").some((line) =>
    line.length * 3 > LINE_BYTES && new TextEncoder().encode(line).length > LINE_BYTES
  );
}

/** Why the text would not reach a plain program whole, if it would not. */
export async function cutOffReason(
  context: Context,
  observation: PaneObservation,
  text: string,
): Promise<string | undefined> {
  if (!hasLongLine(text) || !await readsLines(context, observation.pane)) return undefined;
  return `the terminal would cut off a line longer than ${LINE_BYTES} bytes for this program`;
}

/** Types one text and Enter into plain programs, for prompts that are in the state `entered`. */
export async function typeLine(
  context: Context,
  text: string,
  recipients: readonly { observation: PaneObservation; prompt: Prompt }[],
): Promise<void> {
  if (recipients.length === 0) return;
  const { store } = context;
  const pastes = recipients.map(({ observation, prompt }) => ({ observation, id: prompt.id }));
  const reached = await paste(context, pastes, { text, style: "line" });
  const typed = recipients.filter(({ observation }) => reached.has(observation.pane.id));
  const missed = recipients.filter((recipient) => !typed.includes(recipient));
  for (const { observation } of typed) withdrawReports(store, observation.pane.record);
  changePrompts(store, typed.map(({ prompt }) => prompt), ended("typed", null));
  changePrompts(store, missed.map(({ prompt }) => prompt), ended("refused", PANE_CHANGED));
}
