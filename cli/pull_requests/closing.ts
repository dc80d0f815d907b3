// A forge closes the issues that a merged commit's message names, and a task's agent has no say in that.
import { issueOf } from "../board/issue_text.ts";
import type { Item } from "../board/items.ts";
import { referencesIn, withoutClosingOthers } from "../forge/references.ts";
import type { Context } from "../platform/context.ts";
import { Git } from "../platform/git/client.ts";
import { makeCommit } from "../platform/git/merges.ts";
import type { Worktree } from "../platform/worktree_records.ts";

/** A message that closes only the task's own issue, or those that the user named in writing the task. */
export function closingOnlyOwn(message: string, item: Item): string {
  const issue = issueOf(item);
  return withoutClosingOthers(
    message,
    issue ? [`#${issue}`] : referencesIn(`${item.title}\n${item.description ?? ""}`),
  );
}

/**
 * Rewords those of a worktree's commits that would close other issues than the task's, and are on no remote yet. No file
 * changes. Call it while the agent is at rest, before its work is verified.
 */
export async function rewordClosing(context: Context, worktree: Worktree, item: Item): Promise<void> {
  const git = new Git(context, worktree.path, { config: ["core.hooksPath=/dev/null"] });
  const head = await git.commitOf("HEAD");
  if (!head || head === worktree.base_commit) return;
  const format = ["--encoding=UTF-8", "--date=raw", "--format=%H%n%T%n%P%n%an%n%ae%n%ad%n%B"];
  const flags = ["-z", "--reverse", "--topo-order", "--ignore-missing", "--no-show-signature", "--no-notes"];
  const known = ["--remotes", worktree.base_commit, ...worktree.base ? [`refs/heads/${worktree.base}`] : []];
  const copies = new Map<string, string>();
  for (const record of await git.fields(["log", ...flags, ...format, head, "--not", ...known, "--"])) {
    const [id = "", tree = "", listed = "", GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, date, ...lines] = record.split("\n");
    const [parents, written] = [listed.match(/\S+/g) ?? [], lines.join("\n").trim()];
    const message = closingOnlyOwn(written, item);
    if (message === written && !parents.some((parent) => copies.has(parent))) continue;
    const author = { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE: `@${date}` };
    copies.set(
      id,
      await makeCommit(git, { tree, parents: parents.map((one) => copies.get(one) ?? one), message, author }),
    );
  }
  const copy = copies.get(head);
  if (copy) await git.run(["update-ref", "-m", "agentgrid: reword", "HEAD", copy, head]);
}
