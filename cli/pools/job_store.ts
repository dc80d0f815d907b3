// A file for each job, from before it is started until its pool has nothing left of it. So none is ever forgotten.
import type { Context } from "../platform/context.ts";
import { makeFolder, namesIn, readText, replaceFile, statOf, unlessMissing } from "../platform/files.ts";
import { parseObject } from "../platform/json_lines.ts";
import { lock, tryLock } from "../platform/locks.ts";
import type { Job } from "./pool.ts";

/** It is stored as JSON, so its keys must not change. */
export interface StoredJob extends Job {
  pool: string;
  repository: string;
  /** Its pool may have some of it. */
  isSent?: boolean;
  isStarted?: boolean;
  /** Nobody waits for it. An `abandoned` one was not seen to end, and so may yet report. */
  over?: "ended" | "abandoned";
  /** The last report that was used. */
  taken?: string | undefined;
}

type Where = Pick<Context, "state">;

function folderOf({ state }: Where): string {
  return `${state.root}/pools/jobs`;
}

function pathOf(where: Where, id: string, kind: "json" | "lock" | "stop"): string {
  return `${folderOf(where)}/${id}.${kind}`;
}

export function readJob(where: Where, id: string): StoredJob | undefined {
  return parseObject<StoredJob>(readText(pathOf(where, id, "json")));
}

export function storedJobs(where: Where): StoredJob[] {
  return namesIn(folderOf(where)).flatMap((name) => name.endsWith(".json") && readJob(where, name.slice(0, -5)) || []);
}

/** Hold its lock. */
export function storeJob(where: Where, job: StoredJob, change: Partial<StoredJob> = {}): void {
  replaceFile(pathOf(where, job.id, "json"), JSON.stringify(Object.assign(job, change)));
}

export function forgetJob(where: Where, id: string): void {
  for (const kind of ["json", "stop", "lock"] as const) unlessMissing(() => Deno.removeSync(pathOf(where, id, kind)));
}

/** Held by the one process that follows a job. */
export function lockJob(context: Context, id: string): Promise<Disposable> {
  makeFolder(folderOf(context));
  return lock(pathOf(context, id, "lock"), context.signal);
}

export function tryLockJob(where: Where, id: string): Disposable | undefined {
  return tryLock(pathOf(where, id, "lock"));
}

/** Any process may ask the one that follows a job to stop it. `why` is for the one that reads it. */
export function requestStop(where: Where, id: string, why: string): void {
  if (statOf(pathOf(where, id, "json"))) replaceFile(pathOf(where, id, "stop"), why);
}

export function stopRequestOf(where: Where, id: string): string | undefined {
  return readText(pathOf(where, id, "stop"));
}
