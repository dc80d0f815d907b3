// Advisory file locks. The kernel frees them when their holder dies, so none goes stale.
import { abortable } from "./time.ts";

function open(path: string): Deno.FsFile {
  return Deno.openSync(path, { create: true, write: true, mode: 0o600 });
}

/** Waits for the lock, or throws once `signal` aborts. */
export async function lock(path: string, signal?: AbortSignal): Promise<Disposable> {
  signal?.throwIfAborted();
  const file = open(path);
  if (file.tryLockSync(true)) return file;
  const locking = file.lock(true);
  try {
    await (signal ? abortable(locking, signal) : locking);
    return file;
  } catch (error) {
    // The system call cannot be cancelled, so the lock is given back when it comes.
    locking.catch(() => {}).then(() => file.close());
    throw error;
  }
}

export function tryLock(path: string): Disposable | undefined {
  const file = open(path);
  if (file.tryLockSync(true)) return file;
  file.close();
}

/** Asking takes the lock for an instant, so ask only about locks that are taken with `lock`. */
export function isLocked(path: string): boolean {
  using file = open(path);
  return !file.tryLockSync(false);
}
