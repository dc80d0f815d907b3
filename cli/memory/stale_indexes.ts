import { modifiedAt, namesIn, readText, statOf, unlessMissing } from "../platform/files.ts";
import { tryLock } from "../platform/locks.ts";
import { FORMAT, hasCurrentFormat } from "./index_format.ts";

const DAY_MS = 86_400_000;
const KEPT_MS = 30 * DAY_MS;

/** An index's lock file names its project, and its time is that of the last search. */
export function noteUse(stem: string, projectKey: string): void {
  Deno.writeTextFileSync(`${stem}.lock`, projectKey);
}

export function removeIndex(stem: string): void {
  for (const end of ["db", "db-journal"]) unlessMissing(() => Deno.removeSync(`${stem}.${end}`));
}

/** False if an index of another format is left, because it is in use. */
function removeIfStale(stem: string): boolean {
  const lock = `${stem}.lock`;
  using held = tryLock(lock);
  const isOutdated = statOf(`${stem}.db`) !== undefined && !hasCurrentFormat(`${stem}.db`);
  if (!held) return !isOutdated;
  if (isOutdated) removeIndex(stem);
  const projectKey = readText(lock);
  const lastUse = modifiedAt(projectKey ? lock : `${stem}.db`);
  if (Date.now() - lastUse < KEPT_MS && (!projectKey || statOf(projectKey))) return true;
  removeIndex(stem);
  Deno.removeSync(lock);
  return true;
}

/**
 * Once a day, deletes the indexes of projects that are gone or long unsearched. They hold those projects' text. Those of
 * another format go at once, since they may hold credentials that are masked now.
 */
export function pruneIndexes(folder: string): void {
  const marker = `${folder}/pruned`;
  if (readText(marker) === String(FORMAT) && Math.abs(Date.now() - modifiedAt(marker)) < DAY_MS) return;
  let isDone = true;
  for (const name of new Set(namesIn(folder).flatMap((name) => /^[0-9a-f]{32}(?=\.)/.exec(name)?.[0] ?? []))) {
    try {
      isDone = removeIfStale(`${folder}/${name}`) && isDone;
    } catch {
      // Another project's trouble, such as a folder that is closed to us, must not fail this search.
    }
  }
  if (isDone) Deno.writeTextFileSync(marker, String(FORMAT));
}
