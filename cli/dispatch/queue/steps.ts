// Performs the steps of the merge queue. Each can be cut off anywhere, and done again.
import type { Context } from "../../platform/context.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import type { Rules } from "../../worktrees/rules.ts";
import { checkEntries } from "./batch.ts";
import { type Entry, openEntry } from "./entries.ts";
import type { QueueStep } from "./policy.ts";
import { holdForError } from "./rejections.ts";
import type { QueueOwner } from "./scope.ts";
import { screen } from "./screen.ts";

/** It throws only if it is aborted, the store fails or the remote is away. Any other error holds the entries, and is their reason at the end. */
export async function performQueueStep(
  context: Context,
  dispatch: QueueOwner,
  rules: Rules,
  step: QueueStep,
): Promise<void> {
  const scope = { context, dispatch, rules, git: gitAtHome(context, dispatch.home), isLastTry: step.isLastTry };
  const stillOpen = (): Entry[] => step.entries.flatMap((id) => openEntry(context.store, id) ?? []);
  const [first, ...others] = stillOpen();
  if (!first) return;
  try {
    await (step.action === "screen" ? screen(scope, first) : checkEntries(scope, [first, ...others]));
  } catch (error) {
    context.signal.throwIfAborted();
    for (const entry of stillOpen()) holdForError(scope, entry, error);
  }
}
