// Cline's own `/fork` works only from inside the conversation, and ends it there. This makes the same copy.
import { readText, replaceFile } from "../../platform/files.ts";
import { newId } from "../../platform/ids.ts";
import { parseObject } from "../../platform/json_lines.ts";
import type { Place } from "../probe.ts";
import { manifestOf, manifestPath, messagesPath } from "./sessions.ts";

/** Returns the id of the copy. Cline adds it to its database at its first turn. */
export function copyConversation(conversation: string, from: Place, to: Place): string {
  const id = `${Date.now()}_${newId(5)}`;
  const now = new Date().toISOString();
  const saved = parseObject<{ origin?: object }>(readText(messagesPath(from, conversation)));
  replaceFile(
    messagesPath(to, id),
    JSON.stringify({ ...saved, sessionId: id, origin: { ...saved?.origin, sessionId: id } }),
  );
  const manifest = {
    ...manifestOf(from, conversation),
    session_id: id,
    status: "completed",
    started_at: now,
    cwd: to.cwd,
    workspace_root: to.cwd,
    team_name: undefined,
    messages_path: messagesPath(to, id),
    compaction_path: undefined,
    // The checkpoints and totals are the original's.
    metadata: { fork: { forkedFromSessionId: conversation, forkedAt: now, source: "cli" } },
  };
  replaceFile(manifestPath(to, id), JSON.stringify(manifest, null, 2));
  return id;
}
