// Pushes a pull request's branch. It may replace what agentgrid pushed before, and never what anybody else did.
import type { Remote } from "../forge/remote.ts";
import { type AgentgridError, refusal } from "../platform/errors.ts";
import type { Git } from "../platform/git/client.ts";
import { changePull, type PullRecord } from "../platform/pull_records.ts";
import type { Store } from "../platform/store/store.ts";

function movedError({ remote, branch }: PullRecord): AgentgridError {
  return refusal(
    "branch_moved",
    `${remote}/${branch} has commits of somebody else's, which this work lacks`,
    `Nothing was pushed. Have the agent run \`git merge ${remote}/${branch}\`, and try again.`,
  );
}

/** False if the branch had the commit already. */
export async function pushBranch(
  { store, git, remote }: { store: Store; git: Git; remote: Remote },
  record: PullRecord,
  { commit, skipsHooks }: { commit: string; skipsHooks?: boolean | undefined },
): Promise<boolean> {
  const { branch } = record;
  const tip = await remote.fetch(branch) ?? null;
  if (tip && tip === record.pushing) changePull(store, record, { pushed: tip, pushing: null });
  const wereDropped = record.theirs && !(tip && await git.isAncestor(record.theirs, tip));
  if (tip !== record.pushed || wereDropped) changePull(store, record, { theirs: tip === record.pushed ? null : tip });
  if (tip && (tip === commit || (tip !== record.pushed && await git.isAncestor(commit, tip)))) {
    if (tip === commit) changePull(store, record, { pushed: commit });
    return false;
  }
  // What we pushed last may itself hold their commits.
  if (record.theirs && !await git.isAncestor(record.theirs, commit)) throw movedError(record);

  // If the answer is lost, the next look at the branch must still know the commit for ours.
  changePull(store, record, { pushing: commit });
  if (await remote.push({ branch, commit, expect: tip, skipsHooks }) === "moved") throw movedError(record);
  changePull(store, record, { pushed: commit, pushing: null, head: commit, has_conflicts: 0, ci: "none" });
  return true;
}
