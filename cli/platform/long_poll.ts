// A read that answers only once there is something new, so that its caller can ask again and again.
import * as z from "zod/mini";
import type { Context } from "./context.ts";
import { pause } from "./time.ts";

const POLL_MS = 200;

/** The stamp that the caller has. The read waits a while for another. */
export const UNLESS = z.optional(z.string());

/** Waits until the stamp is another than `unless`, or for `longestMs`, and returns the one that it then is. */
export async function nextStamp(
  { signal }: Context,
  stampNow: () => string | Promise<string>,
  { unless, longestMs }: { unless: string | undefined; longestMs: number },
): Promise<string> {
  for (const end = Date.now() + longestMs;; await pause(POLL_MS, signal)) {
    signal.throwIfAborted();
    const stamp = await stampNow();
    if (stamp !== unless || Date.now() >= end) return stamp;
  }
}
