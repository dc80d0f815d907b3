// Copilot's own `/fork` works only from inside the conversation, and writes to it. This makes the same copy.
import { makeFolder, namesIn, replaceFile, statOf } from "../../platform/files.ts";
import { entriesOf } from "../history.ts";
import type { Place } from "../probe.ts";
import { type Entry, sessionFolder, transcriptOf } from "./transcript.ts";

/** What else a conversation keeps: its plan, summaries and saved pastes. */
const BELONGINGS = ["plan.md", "checkpoints", "files", "research"];

function copy(from: string, to: string): void {
  const info = statOf(from);
  if (info?.isFile) Deno.copyFileSync(from, to);
  if (!info?.isDirectory) return;
  makeFolder(to);
  for (const name of namesIn(from)) copy(`${from}/${name}`, `${to}/${name}`);
}

/** Returns the id of the copy. Its first event is dated now, which is how the copied ones are told from its own. */
export function copyConversation(conversation: string, from: Place, to: Place): string {
  const id = crypto.randomUUID();
  const now = new Date().toISOString();
  const lines = Array.from(entriesOf<Entry>(transcriptOf(from, conversation)), ([entry]) => {
    const start = { sessionId: id, startTime: now, context: { cwd: to.cwd } };
    const copied = entry.type === "session.start"
      ? { ...entry, timestamp: now, data: { ...entry.data, ...start } }
      : entry;
    return `${JSON.stringify(copied)}\n`;
  });
  const folder = sessionFolder(to, id);
  replaceFile(`${folder}/events.jsonl`, lines.join(""));
  replaceFile(
    `${folder}/workspace.yaml`,
    `id: ${id}\ncwd: ${JSON.stringify(to.cwd)}\nsummary_count: 0\ncreated_at: ${now}\nupdated_at: ${now}\n`,
  );
  for (const name of BELONGINGS) copy(`${sessionFolder(from, conversation)}/${name}`, `${folder}/${name}`);
  return id;
}
