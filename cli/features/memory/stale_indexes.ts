import { modifiedAt, namesIn, readText, statOf, unlessMissing } from "../../platform/files.ts";
import { tryLock } from "../../platform/locks.ts";

const DAY_MS = 86_400_000;
const KEPT_MS = 30 * DAY_MS;

/** An index's lock file names its project, and its time is that of the last search. */
export function noteUse(stem: string, projectKey: string): void {
  Deno.writeTextFileSync(`${stem}.lock`, projectKey);
}

export function removeIndex(stem: string): void {
  for (const end of ["db", "db-journal"]) unlessMissing(() => Deno.removeSync(`${stem}.${end}`));
}

function removeIfStale(stem: string): void {
  const lock = `${stem}.lock`;
  using turn = tryLock(lock);
  if (!turn) return;
  const projectKey = readText(lock);
  const lastUse = modifiedAt(projectKey ? lock : `${stem}.db`);
  if (Date.now() - lastUse < KEPT_MS && (!projectKey || statOf(projectKey))) return;
  removeIndex(stem);
  Deno.removeSync(lock);
}

/** Once a day, deletes the indexes of projects that are gone or long unsearched. They hold those projects' text. */
export function pruneIndexes(folder: string): void {
  const marker = `${folder}/pruned`;
  if (Math.abs(Date.now() - modifiedAt(marker)) < DAY_MS) return;
  Deno.writeTextFileSync(marker, "");
  for (const name of new Set(namesIn(folder).flatMap((name) => /^[0-9a-f]{32}(?=\.)/.exec(name)?.[0] ?? []))) {
    try {
      removeIfStale(`${folder}/${name}`);
    } catch {
      // Another project's trouble, such as a folder that is closed to us, must not fail this search.
    }
  }
}
