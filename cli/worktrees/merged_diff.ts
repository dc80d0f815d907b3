import type { Context } from "../platform/context.ts";
import { refusal } from "../platform/errors.ts";
import { Git } from "../platform/git/client.ts";
import { isoSeconds } from "../platform/time.ts";
import { type FileChange, filesChanged, patchesOf, snapshotIdOf, totalsOf } from "./changes.ts";

interface MergedDiff {
  base_commit: string;
  snapshot: string;
  files: (FileChange & { modified_at: string; protected: boolean })[];
  added: number;
  deleted: number;
  patch?: string;
  truncated?: true;
}

/** What a task's commit or merge changed on its base. */
export async function mergedDiff(context: Context, commit: string, isStat = false): Promise<MergedDiff> {
  const git = new Git(context, context.cwd);
  const { code, stdout } = await git.attempt(["log", "-1", "--no-show-signature", "--format=%ct %T %P", commit, "--"]);
  const [seconds, tree = "", fork] = stdout.trim().split(" ");
  if (code !== 0 || !fork) {
    throw refusal("commit_gone", `The repository no longer has the commit ${commit}`, "See: agentgrid dispatch report");
  }
  const changes = await filesChanged({ git, tree }, fork);
  const { patches, isCut } = isStat ? {} : await patchesOf({ git, tree }, fork, changes);
  return {
    base_commit: fork,
    snapshot: snapshotIdOf({ tree }, fork),
    files: changes.map((file) => ({ ...file, modified_at: isoSeconds(Number(seconds) * 1000), protected: false })),
    ...totalsOf(changes),
    ...(patches && { patch: patches.join("") }),
    ...(isCut && { truncated: true }),
  };
}
