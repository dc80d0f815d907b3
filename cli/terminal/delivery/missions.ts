// A mission is a first prompt that may wait for other panes, and then carries their replies.
import type { Context } from "../../platform/context.ts";
import type { Store } from "../../platform/store/store.ts";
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

/** The missions that wait for an agent wait for the one that has taken its work over. */
export function moveDependents(store: Store, from: string, to: string): void {
  const [old, now] = [from, to].map((agent) => `"agent":${JSON.stringify(agent)}`) as [string, string];
  store.run("UPDATE prompts SET after = replace(after, ?, ?) WHERE status IS NULL AND after IS NOT NULL", old, now);
}
