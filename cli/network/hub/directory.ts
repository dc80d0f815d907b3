// Finding an agent by what it can do.
import { expressionFor } from "../../memory/query.ts";
import { TERM_COLUMNS, termColumns, TOKENIZER } from "../../memory/words.ts";
import { refusal } from "../../platform/errors.ts";
import { HEARTBEAT_MS, type Input, type Profile } from "../protocol.ts";
import { type Hub, type Member, profileOf, type RequestContext } from "./hub.ts";
import { awaitsClaim } from "./members.ts";
import { currentThirdParties } from "./rights.ts";

/** A word in a name counts as this many in a description. */
const NAME_WEIGHT = 3;
const OFFLINE_AFTER_MS = HEARTBEAT_MS * 1.5;

export interface Listing extends Pick<Profile, "title" | "description" | "skills"> {
  name: string;
  /** The hub sets `offline` and `unclaimed`. The agent sets the other values. */
  presence: string;
  note: string | null;
  score: number | null;
}

export function indexAgent({ store }: Hub, id: string): void {
  const agent = store.get<Member & { rowid: number }>("SELECT rowid, * FROM members WHERE id = ?", id);
  const profile = agent && profileOf(agent);
  if (!profile) return;
  const names = [agent.name, profile.title, ...profile.skills.flatMap(({ id, name }) => [id, name])];
  const descriptions = [profile, ...profile.skills].map(({ description }) => description);
  store.run(
    `INSERT OR REPLACE INTO temp.skills (rowid, ${TERM_COLUMNS}) VALUES (?, ?, ?, ?, ?)`,
    agent.rowid,
    ...termColumns(names.join("\n"), descriptions.join("\n")),
  );
}

/** The index is made at each start, so that how words become terms is no stored format. */
export function indexAgents(hub: Hub): void {
  hub.store.run(`CREATE VIRTUAL TABLE temp.skills USING fts5(${TERM_COLUMNS}, ${TOKENIZER})`);
  for (const { id } of hub.store.all<Member>("SELECT id FROM members WHERE removed_at IS NULL")) indexAgent(hub, id);
}

export function presenceOf({ seenAt }: Hub, agent: Member): string {
  if (awaitsClaim(agent)) return "unclaimed";
  return Date.now() - (seenAt.get(agent.id) ?? 0) < OFFLINE_AFTER_MS ? agent.presence : "offline";
}

export function searchAgents(
  request: RequestContext,
  { query = "", limit }: Input<"search">,
): { agents: Listing[] } {
  const { store, caller } = request;
  const expression = expressionFor(query);
  const others = "profile IS NOT NULL AND removed_at IS NULL AND id != ?";
  const found = expression
    ? store.all<Member & { score?: number }>(
      `SELECT members.*, -bm25(skills, ${NAME_WEIGHT}, ${NAME_WEIGHT}, 1, 1) AS score
       FROM temp.skills(?) JOIN members ON members.rowid = skills.rowid WHERE ${others} ORDER BY score DESC, name LIMIT ?`,
      expression,
      caller.id,
      limit,
    )
    : store.all<Member & { score?: number }>(
      `SELECT * FROM members WHERE ${others} ORDER BY name LIMIT ?`,
      caller.id,
      limit,
    );
  return {
    agents: found.map((agent) => {
      const { title, description, skills } = profileOf(agent) as Profile;
      const { name, note, score = null } = agent;
      return { name, title, description, skills, presence: presenceOf(request, agent), note, score };
    }),
  };
}

export function setPresence(
  request: RequestContext,
  input: Input<"presence">,
): Pick<Member, "presence" | "note"> {
  const { store, caller } = request;
  if (currentThirdParties(request).length > 0) {
    throw refusal("forbidden", "Only your owner can have you change your presence", "Go on with the task.");
  }
  const change = { presence: input.presence, note: input.note ?? null };
  store.update("members", change, { id: caller.id });
  return change;
}
