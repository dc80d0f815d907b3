import type { Place } from "../../agents/probe.ts";
import { repositoryOf } from "../../platform/git/repository.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Pane } from "./listing.ts";

/** Records that a pane's agent has had a turn in a conversation. The record survives `/clear` and the pane. */
export function logConversation(store: Store, pane: Pane, found: Place & { id: string; adapter: string }): void {
  store.run(
    "INSERT OR IGNORE INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    found.id,
    pane.record.id,
    found.adapter,
    pane.label,
    found.cwd,
    JSON.stringify(found.settings),
    Date.now(),
    // Stored now, because the repository cannot be found once a worktree is removed.
    repositoryOf(found.cwd) ?? null,
  );
}
