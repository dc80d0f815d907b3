import { useEffect, useRef, useState } from "preact/hooks";
import type { View } from "../../../../platform/view.ts";
import type { Place } from "../../protocol.ts";
import { appState } from "../connection.ts";
import { request } from "../requests.ts";

/** The shortest pause after a failure. */
const RETRY_MS = 2000;

type Merge<Result> = (had: Result | undefined, got: Result) => Result | undefined;

interface Polling<Result> {
  id: string;
  inputAfter(last: Result | undefined): object;
  place: Place;
  pauseMs: number;
  /** For results that add to the last. Otherwise each replaces it. */
  merge?: Merge<Result>;
  /** When one of these changes, it asks anew at once. */
  restartsOn?: readonly unknown[];
}

export interface Polled<Result> {
  result?: Result | undefined;
  /** Why the last call failed. */
  view: View;
  /** Makes one more call, beside those that are repeated. */
  ask(input: object, merge: Merge<Result>): Promise<unknown>;
}

/** The latest result of an operation that is run again and again while the tab is in view. A failure keeps the last. */
export function usePolled<Result>(
  { id, inputAfter, place, pauseMs, merge = (_had, got) => got, restartsOn = [] }: Polling<Result>,
): Polled<Result> {
  const [shown, show] = useState<Omit<Polled<Result>, "ask">>({ view: [] });
  const latest = useRef(shown.result);
  /** Returns whether it went well. */
  async function ask(input: object, merge: Merge<Result>, signal?: AbortSignal): Promise<boolean> {
    const { result, view, isInDoubt } = await request<Result>(id, input, { place, signal });
    if (signal?.aborted) return false;
    if (result) latest.current = merge(latest.current, result);
    // The page already says when the server is out of reach.
    show({ result: latest.current, view: isInDoubt ? [] : view });
    return Boolean(result);
  }
  useEffect(() => {
    const ending = new AbortController();
    const { signal } = ending;
    (async () => {
      while (!signal.aborted && !document.hidden) {
        const isWell = await ask(inputAfter(latest.current), merge, signal);
        await new Promise((resolve) => setTimeout(resolve, isWell ? pauseMs : Math.max(pauseMs, RETRY_MS)));
      }
    })();
    return () => ending.abort();
  }, [appState.isHidden, ...restartsOn]);
  return { ...shown, ask };
}
