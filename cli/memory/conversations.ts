import type { Place } from "../agents/probe.ts";
import type { Store } from "../platform/store/store.ts";

/** A conversation in which a grid agent has had a turn. */
export interface Conversation {
  id: string;
  adapter: string;
  place: Place;
  agentId: string;
  label: string;
  gridId: string;
  gridProject: string;
  /** The git folder of the repository that it was had in. */
  repository: string | null;
}

const CONVERSATIONS = `
  SELECT conversations.id, conversations.adapter, conversations.cwd, conversations.settings, conversations.repository,
    agent_id AS agentId, grids.id AS gridId, grids.project AS gridProject,
    -- An open pane may have been renamed since its conversation began.
    coalesce((
      SELECT pane.value ->> 'label' FROM json_each(grids.arrangement, '$.panes') AS pane
      WHERE pane.value ->> 'id' = agent_id
    ), conversations.label) AS label
  FROM conversations JOIN agents ON agents.id = agent_id JOIN grids ON grids.id = agents.grid_id
  ORDER BY agent_id IN (SELECT value FROM json_each(?)), conversations.seen_at`;

/** Each conversation once. One that was resumed is its last agent's, and a `preferred` agent's before any other's. */
export function loggedConversations(store: Store, preferred: readonly string[] = []): Conversation[] {
  type Row = Omit<Conversation, "place"> & { cwd: string; settings: string };
  const rows = store.all<Row>(CONVERSATIONS, JSON.stringify(preferred));
  return [...new Map(rows.map((row) => [`${row.adapter} ${row.id}`, row])).values()]
    .map(({ cwd, settings, ...row }) => ({ ...row, place: { cwd, settings: JSON.parse(settings) } }));
}
