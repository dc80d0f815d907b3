// What agents with no pane or in the sandbox, reviews and merged tasks leave in the state folder.
import type { Context } from "../platform/context.ts";
import { namesIn, unlessMissing } from "../platform/files.ts";
import { HeadlessStore } from "../sessions/headless_store.ts";

function isChangedSince(path: string, time: number): boolean {
  const info = unlessMissing(() => Deno.lstatSync(path));
  if ((info?.mtime?.getTime() ?? 0) > time) return true;
  return info?.isDirectory === true && namesIn(path).some((name) => isChangedSince(`${path}/${name}`, time));
}

/** Removes those that nothing has changed for `keptForMs`, unless an agent, a worktree or an unfinished task still has them. */
export function removeOldRecords({ state, store }: Context, keptForMs: number): void {
  const agents = store.all<{ id: string }>("SELECT id FROM agents WHERE removed_at IS NULL").map(({ id }) => id);
  const owned = new Set([...agents.flatMap((id) => [id, `headless-${id}`]), ...namesIn(state.worktrees)]);
  const isUnused = (folder: string, name: string): boolean =>
    !owned.has(name) &&
    (folder !== state.headlessSessions || new HeadlessStore(state, name).unfinishedTurns().length === 0);
  // A dispatch that is resumed reads its stored reviews.
  const hasOpenWork = store.get("SELECT 1 FROM task_attempts WHERE phase != 'closed'") !== undefined;
  for (
    const folder of [
      state.headlessSessions,
      state.headlessTranscripts,
      state.sandboxed,
      state.taskLogs,
      hasOpenWork ? [] : state.reviews,
    ].flat()
  ) {
    for (const name of namesIn(folder).filter((name) => isUnused(folder, name))) {
      const path = `${folder}/${name}`;
      if (!isChangedSince(path, Date.now() - keptForMs)) {
        unlessMissing(() => Deno.removeSync(path, { recursive: true }));
      }
    }
  }
}
