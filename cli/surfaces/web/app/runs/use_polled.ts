import { useEffect, useState } from "preact/hooks";
import type { Place } from "../../protocol.ts";
import { appState } from "../connection.ts";
import { type Answer, request } from "../requests.ts";

interface Polling<Result> {
  id: string;
  inputAfter(last: Result | undefined): object;
  place: Place;
  pauseMs: number;
}

/** The latest result of an operation that is run again and again while the tab is in view. A failure keeps the last. */
export function usePolled<Result>(
  { id, inputAfter, place, pauseMs }: Polling<Result>,
): Pick<Answer<Result>, "result" | "view"> {
  const [shown, show] = useState<Pick<Answer<Result>, "result" | "view">>({ view: [] });
  useEffect(() => {
    const ending = new AbortController();
    const { signal } = ending;
    (async () => {
      for (let last = shown.result; !signal.aborted && !document.hidden;) {
        const { result, view, isInDoubt } = await request<Result>(id, inputAfter(last), { place, signal });
        if (signal.aborted) return;
        // The page already says when the server is out of reach.
        show({ result: last = result ?? last, view: isInDoubt ? [] : view });
        await new Promise((resolve) => setTimeout(resolve, pauseMs));
      }
    })();
    return () => ending.abort();
  }, [appState.isHidden]);
  return shown;
}
