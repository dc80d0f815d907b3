// A mission is a first prompt that may wait for other panes, and then carries their replies.
import type { Context } from "../../platform/context.ts";
import type { Pane } from "../panes/listing.ts";
import { enqueuePrompt, type Prompt } from "./prompts.ts";

export interface Dependency {
  agent: string;
  label: string;
  /** That pane's own mission, if it has one. */
  prompt?: string | undefined;
}

export function waitsFor(dependencies: readonly Dependency[]): string {
  return `it waits for ${dependencies.map(({ label }) => label).join(", ")}`;
}

export function enqueueMission({ store }: Context, pane: Pane, text: string, after: readonly Dependency[]): Prompt[] {
  const start = { state: "queued", hold: "busy", reason: waitsFor(after), after: JSON.stringify(after) } as const;
  return enqueuePrompt(store, { text, mayQueue: true, recipients: [{ pane, start }] }).prompts;
}
