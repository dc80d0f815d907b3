// What is saved of a pane that may hold an agent.
import type { TerminalAdapter } from "../agents/adapter.ts";
import { startsFromHistory } from "../agents/arguments.ts";
import { terminalAdapterNamed } from "../agents/registry.ts";
import type { Context } from "../platform/context.ts";
import { splitWords } from "../platform/shell.ts";
import { type AgentRecord, currentProgramOf } from "../terminal/panes/records.ts";
import type { SavedPane } from "../terminal/panes/saved_pane.ts";
import { savedPlainPaneOf, savedProgramOf } from "./plain_pane.ts";

/** The conversation that an agent has moved to since it was last observed, if its files show a move. */
function unseenMove(
  { store }: Context,
  record: AgentRecord,
  adapter: TerminalAdapter | undefined,
): Pick<SavedPane, "conversation" | "has_messages"> | undefined {
  const { conversation, createdAt } = record;
  if (!adapter?.terminal.leftFor || !conversation) return undefined;
  try {
    const { picked, isCleared } = adapter.terminal.leftFor(currentProgramOf(record), conversation, createdAt);
    const othersSql = "SELECT 1 FROM agents WHERE conversation = ? AND removed_at IS NULL AND id != ? AND grid_id = ?";
    const [only, ...more] = picked.filter((id) => !store.get(othersSql, id, record.id, record.grid.id));
    if (only) return { conversation: more.length === 0 ? only : null, has_messages: true };
    return isCleared ? { conversation: null, has_messages: false } : undefined;
  } catch {
    // A vendor's files can change format or be unreadable. What was last seen is then the best that we know.
    return undefined;
  }
}

export function savedPaneOf(context: Context, record: AgentRecord, label: string): SavedPane {
  const { id, program, program: { traits }, conversation, spoken_in } = record;
  const { common, common: { agent, command }, manual, settings } = savedProgramOf(record, label);
  if (traits.standsFor && !manual) return { ...traits.standsFor, id, label };
  const adapter = manual || program.kind === "agent" ? terminalAdapterNamed(agent) : undefined;
  if (!adapter && !traits.declared) return savedPlainPaneOf(context, record, label);

  const hasMessages = (conversation !== null && [spoken_in, traits.resumed].includes(conversation)) ||
    (spoken_in === null && adapter !== undefined &&
      (traits.forked !== undefined ||
        startsFromHistory(splitWords(command)?.slice(1) ?? [], adapter.terminal.grammar)));
  const own = ([name]: [string, unknown]): boolean =>
    name === "HOME" || !adapter || adapter.settingsVariables.includes(name);
  return {
    ...common,
    kind: "agent",
    settings: Object.fromEntries(Object.entries(!manual && traits.usersSettings || settings).filter(own)),
    conversation: record.in_doubt ? null : conversation,
    has_messages: hasMessages || record.in_doubt === 1,
    ...unseenMove(context, record, adapter),
    mode: record.mode ?? traits.mode,
  };
}
