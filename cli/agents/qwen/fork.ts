// Its own `--fork-session` stays in one folder. This makes the same kind of copy, for another.
import { AgentgridError } from "../../platform/errors.ts";
import { replaceFile } from "../../platform/files.ts";
import { entriesOf } from "../history.ts";
import type { Place } from "../probe.ts";
import { chatOf, type Entry } from "./chats.ts";
import { projectFolder } from "./home.ts";

/** Returns the id of the copy. */
export function copyChat({ conversation, from }: { conversation: string; from: Place }, to: Place): string {
  const path = chatOf(from, conversation);
  if (!path) {
    throw new AgentgridError("cannot_resume", `Qwen Code has no conversation ${conversation}`, {
      hint: "See `qwen --resume`.",
    });
  }
  const sessionId = crypto.randomUUID();
  const lines = entriesOf<Entry & { uuid?: string }>(path).map(([entry]) => {
    const forkedFrom = { sessionId: conversation, messageUuid: entry.uuid };
    // With the original's checkpoints, a `/rewind` in the copy would change the original's files.
    const checkpoints = entry.subtype === "file_history_snapshot" && { systemPayload: { snapshots: [] } };
    return `${JSON.stringify({ ...entry, ...checkpoints, sessionId, cwd: to.cwd, forkedFrom })}\n`;
  });
  replaceFile(`${projectFolder(to)}/chats/${sessionId}.jsonl`, lines.toArray().join(""));
  return sessionId;
}
