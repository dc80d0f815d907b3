// A worker in the sandbox can make a repository inside its worktree, with filters that run any command. Git enters such
// a repository by itself, to see whether it has changed, and has no switch against that. So git is given a file of
// settings that it cannot parse, for just the repositories that such a worker could have written.
import { realPathOf, replaceFile, statOf } from "../files.ts";
import { isWithin } from "../paths.ts";
import type { StateFolder } from "../state_folder.ts";

/** Git names it in its error. */
const NAME = "git-is-not-run-in-a-repository-made-in-the-sandbox";

/** `own` is the worktree's folder in `state.sandboxed`. */
export function markSandboxed(own: string): void {
  replaceFile(`${own}/${NAME}`, "[\n");
}

/** The settings for running git in a folder. There are none unless it is in a worktree that has been marked. */
export function sandboxGuardsFor(state: StateFolder, folder: string): string[] {
  const worktrees = realPathOf(state.worktrees);
  if (!worktrees || !isWithin(folder, worktrees)) return [];
  const [name = ""] = folder.slice(worktrees.length + 1).split("/", 1);
  const marker = `${state.sandboxed}/${name}/${NAME}`;
  const places = statOf(marker) ? [worktrees, realPathOf(state.root) ?? state.root] : [];
  return places.map((place) => `includeIf.gitdir:${place.replace(/[=*[\]\\]/g, "?")}/.path=${marker}`);
}
