// How a worktree's work was last judged, kept so that a failure can be read after the command that found it has ended.
import { AgentgridError } from "../platform/errors.ts";
import { withoutSecrets } from "../platform/secrets.ts";
import type { Store } from "../platform/store/store.ts";
import type { CheckResult } from "./check.ts";

export interface Problem {
  code: "conflict" | "check_failed" | "protected" | "overlap" | "unfinished" | "work_changed";
  files: string[];
  /** For `unfinished`: what is in the way. */
  detail?: string;
  /** For a conflict with a base that was rewritten: the old commit that the work stands on. */
  oldBase?: string | undefined;
  /** For `unfinished`: the work has gone back behind its starting commit. */
  isBehindStart?: true;
}

export interface LastVerification {
  /** The id of the diff that was judged. */
  snapshot: string;
  base: string;
  problem: Problem | null;
  check: CheckResult | null;
  at: number;
  /** When its problem was handed to the agent. */
  sent_at: number | null;
}

/** The same problem with the same work stays marked as sent. A store that cannot be written fails no merge. */
export function recordVerification(
  store: Store,
  worktree: string,
  { snapshot, base, problem, check }: Omit<LastVerification, "at" | "sent_at">,
): void {
  const sql = `
    INSERT INTO last_verifications SELECT id, ?, ?, ?, ?, ?, NULL FROM worktrees WHERE id = ?
    ON CONFLICT DO UPDATE SET sent_at = iif(snapshot = excluded.snapshot AND problem = excluded.problem, sent_at, NULL),
      snapshot = excluded.snapshot, base = excluded.base, problem = excluded.problem,
      check_result = excluded.check_result, at = excluded.at`;
  const masked = check && { ...check, command: withoutSecrets(check.command), output: withoutSecrets(check.output) };
  unlessUnwritable(() =>
    store.run(sql, snapshot, base, JSON.stringify(problem), JSON.stringify(masked), Date.now(), worktree)
  );
}

export function markSentBack(store: Store, worktree: string, at: number | null): void {
  unlessUnwritable(() => store.update("last_verifications", { sent_at: at }, { worktree }));
}

function unlessUnwritable(write: () => unknown): void {
  try {
    write();
  } catch (error) {
    if (!(error instanceof AgentgridError)) throw error;
  }
}

export function lastVerificationOf(store: Store, worktree: string): LastVerification | undefined {
  const row = store.get<Omit<LastVerification, "problem" | "check"> & { problem: string; check: string }>(
    `SELECT snapshot, base, problem, check_result AS "check", at, sent_at FROM last_verifications WHERE worktree = ?`,
    worktree,
  );
  return row && { ...row, problem: JSON.parse(row.problem), check: JSON.parse(row.check) };
}
