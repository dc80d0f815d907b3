// What both forges do with the checks and the comments that they have read.
import { maskCredentials } from "../platform/credentials.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import type { Ci, CiCheck, Forge, ReviewComment } from "./forge.ts";

const LOG_LENGTH = 8000;
const OWN_MARK = "<!-- agentgrid -->";

export function ciOf(checks: CiCheck[]): Ci {
  const states = new Set(checks.map(({ state }) => state));
  return { state: (["failed", "pending", "passed"] as const).find((state) => states.has(state)) ?? "none", checks };
}

/** A job goes on to clean up after its last error, and that part says nothing. */
export async function endOfLog(log: string): Promise<string> {
  const error = log.lastIndexOf("##[error]");
  const lineEnd = error < 0 ? -1 : log.indexOf("\n", error);
  const end = log.slice(0, lineEnd < 0 ? undefined : lineEnd).slice(-8 * LOG_LENGTH);
  const plain = withoutEscapes(end).replace(/^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm, "");
  return (await maskCredentials(plain)).trim().slice(-LOG_LENGTH).toWellFormed();
}

export function markedAsOwn(text: string): string {
  return `${OWN_MARK}\n${text}`;
}

/** Leaves out what is empty or our own, and finds out who can push. */
export async function judgeComments(
  forge: Pick<Forge, "canPush">,
  comments: readonly Omit<ReviewComment, "canPush">[],
): Promise<ReviewComment[]> {
  const judged: ReviewComment[] = [];
  for (const comment of comments.toSorted((a, b) => a.at - b.at)) {
    const { body, verdict, author } = comment;
    if (body.startsWith(OWN_MARK) || (body.trim() === "" && verdict !== "changes_requested")) continue;
    judged.push({ ...comment, canPush: await forge.canPush(author) });
  }
  return judged;
}
