/** The longest delay that a timer accepts, a little over three weeks. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function delay(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Returns what cancels it. It spares a quick command the 5 ms in which Deno loads its `setTimeout`. */
export function later(milliseconds: number, action: () => void): () => void {
  const signal = AbortSignal.timeout(milliseconds);
  signal.addEventListener("abort", action);
  return () => signal.removeEventListener("abort", action);
}

/** Settles as `work` does, or throws once `signal` aborts. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export function isoSeconds(epochMilliseconds: number): string {
  return new Date(epochMilliseconds).toISOString().slice(0, -".000Z".length) + "Z";
}

/** A short age such as `45s`, `12m` or `3d`. */
export function ageOf(isoTime: string): string {
  const seconds = Math.max(0, (Date.now() - Date.parse(isoTime)) / 1000);
  const [size, unit] = ([[86400, "d"], [3600, "h"], [60, "m"]] as const).find(([size]) => seconds >= size) ?? [1, "s"];
  return `${Math.floor(seconds / size)}${unit}`;
}

/** Like `delay`, but it resolves early once `signal` aborts. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal.aborted ? 0 : Math.min(milliseconds, LONGEST_TIMER_MS));
    signal.addEventListener("abort", end);
  });
}

/** The local time of day, with the date unless it is today's. */
export function localTime(epochMilliseconds: number): string {
  const local = (at: number): string => new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString();
  const [text, today] = [local(epochMilliseconds), local(Date.now()).slice(0, 10)];
  return `${text.startsWith(today) ? "" : `${text.slice(0, 10)} `}${text.slice(11, 19)}`;
}
