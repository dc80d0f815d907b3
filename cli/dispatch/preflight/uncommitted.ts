// What the user has not committed, and so no worktree of a run will have.
import type { Context } from "../../platform/context.ts";
import { Git } from "../../platform/git/client.ts";
import { isWithin } from "../../platform/paths.ts";
import { listOf } from "../../platform/view.ts";
import type { Origin } from "../../worktrees/origin.ts";

/** The project's settings and a new plan or spec are read from the checkout. */
const NEEDS_NO_COMMIT = /^.. \.agentgrid\.json$|^\?\? .*\.md$/is;

export async function warningOfUncommitted(context: Context, { root }: Origin): Promise<string | undefined> {
  // An agent may have set up its own worktree to run a program for `git status`.
  if (isWithin(root, context.state.worktrees)) return undefined;
  const args = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules"];
  const status = await new Git(context, root).fields(args).catch(() => []);
  const files = status.filter((line) => !NEEDS_NO_COMMIT.test(line)).map((line) => line.slice(3));
  if (files.length === 0) return undefined;
  return `The agents and the check will not see your uncommitted changes to ${listOf(files)}. Commit what they need.`;
}
