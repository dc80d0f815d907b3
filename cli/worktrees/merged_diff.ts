import type { Context } from "../platform/context.ts";
import { type AgentgridError, refusal } from "../platform/errors.ts";
import { Git } from "../platform/git/client.ts";
import { workTreeOf } from "../platform/git/repository.ts";
import { pullOfTask } from "../platform/pull_records.ts";
import type { TaskRecord } from "../platform/task_records.ts";
import { isoSeconds } from "../platform/time.ts";
import { type FileChange, filesChanged, patchesOf, snapshotIdOf, totalsOf } from "./changes.ts";
import { generatedAmong } from "./generated.ts";

interface MergedDiff {
  base_commit: string;
  snapshot: string;
  files: (FileChange & { modified_at: string; protected: boolean; generated: boolean })[];
  added: number;
  deleted: number;
  patch?: string;
  truncated?: true;
}

function absenceOf({ store }: Context, { project, id }: TaskRecord, commit: string): AgentgridError {
  const pull = pullOfTask(store, project, id);
  if (pull?.merged_as !== commit) {
    return refusal(
      "commit_gone",
      `The repository no longer has the commit ${commit}`,
      "See: agentgrid dispatch report",
    );
  }
  return refusal(
    "commit_gone",
    `${id} was merged on ${pull.remote}, as a commit that has not been fetched`,
    `Fetch ${pull.remote}, or see ${pull.url}`,
  );
}

/** What a task's commit or merge changed on its base. */
export async function mergedDiff(
  context: Context,
  task: TaskRecord,
  commit: string,
  isStat = false,
): Promise<MergedDiff> {
  // Attributes are looked up by paths from the folder that git runs in.
  const git = new Git(context, workTreeOf(context.cwd) ?? context.cwd);
  const { code, stdout } = await git.attempt(["log", "-1", "--no-show-signature", "--format=%ct %T %P", commit, "--"]);
  const [seconds, tree = "", fork] = stdout.trim().split(" ");
  if (code !== 0 || !fork) throw absenceOf(context, task, commit);
  const changes = await filesChanged({ git, tree }, fork);
  const generated = await generatedAmong(git, changes);
  const { patches, isCut } = isStat ? {} : await patchesOf({ git, tree }, fork, changes);
  return {
    base_commit: fork,
    snapshot: snapshotIdOf({ tree }, fork),
    files: changes.map((file) => ({
      ...file,
      modified_at: isoSeconds(Number(seconds) * 1000),
      protected: false,
      generated: generated.has(file.path),
    })),
    ...totalsOf(changes),
    ...(patches && { patch: patches.join("") }),
    ...(isCut && { truncated: true }),
  };
}
