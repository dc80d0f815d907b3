// What the reflog tells of how a worktree's commits came about.
import type { Git } from "../platform/git/client.ts";
import { registrationOf, type Worktree } from "../platform/worktree_records.ts";

/** A format for what stays the same of a commit that is amended or rebased. */
export const AUTHORSHIP = "%at %ae %s";
/** The reflog's words for a move to a commit that was there already. */
const MERE_MOVE =
  /^(reset|checkout|branch|clone|agentgrid: new)|^$|fast-forward$|^[^:]*\((start|finish|abort|reset)\)/i;

export interface ReflogEntry {
  id: string;
  authorship: string;
  message: string;
  /** Where the ref was before, unless that has expired. */
  previous: string | undefined;
}

/** Newest first. */
export async function reflogOf(git: Git, ref: string): Promise<ReflogEntry[]> {
  const format = `--format=%H%x00${AUTHORSHIP}%x00%gs`;
  const { stdout } = await git.attempt(["log", "-g", "--no-show-signature", format, ref, "--"]);
  const rows = stdout.split("\n").filter(Boolean).map((line) => line.split("\0"));
  return rows.map(([id = "", authorship = "", message = ""], at) => (
    { id, authorship, message, previous: rows[at + 1]?.[0] }
  ));
}

export function madeCommit({ message }: ReflogEntry): boolean {
  return message.startsWith("commit") || !MERE_MOVE.test(message);
}

/** The entries for commits that were made in a worktree or on its branch, whether or not anything still holds them. */
export async function commitEntriesOf(git: Git, worktree: Worktree): Promise<ReflogEntry[]> {
  const name = registrationOf(worktree)?.split("/").at(-1);
  const refs = [name && `worktrees/${name}/HEAD`, worktree.branch && `refs/heads/${worktree.branch}`];
  return (await Promise.all(refs.flatMap((ref) => ref ? reflogOf(git, ref) : []))).flat().filter(madeCommit);
}

/** Newest first. */
export async function commitsMadeIn(git: Git, worktree: Worktree): Promise<Set<string>> {
  return new Set((await commitEntriesOf(git, worktree)).map(({ id }) => id));
}

/** The commits that `commit --amend` has turned into this one, newest first. */
export function amendedInto(entries: readonly ReflogEntry[], commit: string): string[] {
  const versions = [commit];
  for (const { id, message, previous } of entries) {
    if (id === versions.at(-1) && previous && message.startsWith("commit (amend)")) versions.push(previous);
  }
  return versions.slice(1);
}

/** For a commit that a rebase has copied. `written` is its original, if that was written or changed here. */
export function copyOf(
  entries: readonly ReflogEntry[],
  commit: string,
): { authorship: string; written: string | undefined } | undefined {
  const isCopy = ({ message }: ReflogEntry): boolean => /^[^:]*\((pick|continue)\):/.test(message);
  const entry = entries.find(({ id }) => id === commit);
  if (!entry || !isCopy(entry)) return undefined;
  const { authorship } = entry;
  return { authorship, written: entries.find((other) => other.authorship === authorship && !isCopy(other))?.id };
}
