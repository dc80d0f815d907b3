// Advisory file locks. The kernel frees them when their holder dies, so none goes stale.

function open(path: string): Deno.FsFile {
  return Deno.openSync(path, { create: true, write: true, mode: 0o600 });
}

export async function lock(path: string): Promise<Disposable> {
  const file = open(path);
  if (!file.tryLockSync(true)) await file.lock(true);
  return file;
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
