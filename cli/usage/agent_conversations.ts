import { loggedConversations } from "../memory/conversations.ts";
import type { Context } from "../platform/context.ts";
import type { ConversationRef } from "../sessions/history_reader.ts";
import type { Pane } from "../terminal/panes/listing.ts";

/** An agent, and the conversations that count as its own. */
export interface AgentConversations {
  id: string;
  pane: string | null;
  grid: string;
  label: string;
  agent: string;
  conversations: ConversationRef[];
}

/** The agents in some panes and, for whole grids, those that spoke in panes since closed. */
export function conversationsByAgent(
  context: Context,
  panes: readonly Pane[],
  { allPanes, isWholeGrids }: { allPanes: readonly Pane[]; isWholeGrids: boolean },
): AgentConversations[] {
  if (panes.length === 0) return [];
  const live = allPanes.map(({ record }) => record.id);
  const held = Map.groupBy(loggedConversations(context.store, live), ({ agentId }) => agentId);

  const open = panes.map(({ id: pane, label, record }) => {
    const conversations = held.get(record.id) ?? [];
    const agent = conversations.at(-1)?.adapter ?? record.manual?.name ?? record.program.name;
    return { id: record.id, pane, grid: record.grid.name, label, agent, conversations };
  });
  if (!isWholeGrids) return open;

  const gridNames = new Map(panes.map(({ record: { grid } }) => [grid.id, grid.name]));
  const closed = [...held].flatMap(([id, conversations]) => {
    const last = conversations.at(-1);
    const grid = last && !live.includes(id) && gridNames.get(last.gridId);
    return grid ? { id, pane: null, grid, label: last.label, agent: last.adapter, conversations } : [];
  });
  return [...open, ...closed];
}
