// A person's comments on a worktree's diff, and the files that they have viewed. Both go when the worktree does.
import * as z from "zod/mini";
import type { Store } from "../../../platform/store/store.ts";

const text = (most: number): z.ZodMiniString<string> => z.string().check(z.maxLength(most));

export const COMMENT = z.object({
  id: text(100),
  path: text(5000),
  line: z.int(),
  isRemoved: z.boolean(),
  /** The start of the line, by which the comment finds it after it has moved. */
  code: text(1000),
  text: text(100_000),
});

/** A path, and the version of its change that was viewed, or null to take the mark away. */
export const VIEWED = z.tuple([text(5000), z.nullable(text(1000))]);

export type Comment = z.output<typeof COMMENT> & { sentAt: number | null };

export function commentsOn(store: Store, worktree: string): Comment[] {
  return store.all<Comment>(
    `SELECT id, path, line, is_removed AS isRemoved, code, text, sent_at AS sentAt FROM review_comments
     WHERE worktree = ? ORDER BY rowid`,
    worktree,
  ).map((row) => ({ ...row, isRemoved: Boolean(row.isRemoved) }));
}

/** A comment with no text is deleted, and one whose text has changed is to be sent again. */
export function saveComment(store: Store, worktree: string, comment: z.output<typeof COMMENT>): void {
  const { id, path, line, isRemoved, code, text } = comment;
  if (!text.trim()) return void store.run("DELETE FROM review_comments WHERE worktree = ? AND id = ?", worktree, id);
  const sql = `INSERT INTO review_comments VALUES (?, ?, ?, ?, ?, ?, ?, NULL)
    ON CONFLICT DO UPDATE SET sent_at = iif(text = excluded.text, sent_at, NULL), text = excluded.text`;
  store.run(sql, worktree, id, path, line, Number(isRemoved), code, text);
}

export function markSent(store: Store, worktree: string, comments: readonly Comment[], at: number | null): void {
  for (const { id } of comments) store.update("review_comments", { sent_at: at }, { worktree, id });
}

export function viewedIn(store: Store, worktree: string): [path: string, version: string][] {
  const sql = "SELECT path, version FROM viewed_files WHERE worktree = ?";
  return store.all<{ path: string; version: string }>(sql, worktree).map(({ path, version }) => [path, version]);
}

export function markViewed(store: Store, worktree: string, [path, version]: z.output<typeof VIEWED>): void {
  if (version === null) store.run("DELETE FROM viewed_files WHERE worktree = ? AND path = ?", worktree, path);
  else store.run("INSERT OR REPLACE INTO viewed_files VALUES (?, ?, ?)", worktree, path, version);
}
