import { useEffect, useRef, useState } from "preact/hooks";
import type { View } from "../../../../platform/view.ts";
import type { Diff } from "../../../../worktrees/diff_operation.ts";
import type { Place } from "../../protocol.ts";
import { announce, type Answer, request } from "../requests.ts";

export interface ShownDiff {
  diff: Diff | undefined;
  /** What stands in its place until there is one. */
  view: View;
  /** The work is no longer what is shown. */
  isStale: boolean;
  /** No agent has this id any more. */
  isGone: boolean;
  /** Asks the server, and returns whether the work has changed. */
  compare(): Promise<boolean>;
  /** Shows the work as it is now. */
  reload(): Promise<void>;
}

/**
 * A diff stays as it is until the person asks for the new one, since they would otherwise merge changes to files that
 * they had already read. `news` changes whenever the work may have.
 */
export function useDiff(target: string, place: Place, news: string): ShownDiff {
  const [state, setState] = useState<Pick<ShownDiff, "diff" | "view" | "isStale">>({
    diff: undefined,
    view: ["Loading…"],
    isStale: false,
  });
  const [isGone, setGone] = useState(false);
  const calls = useRef({ loads: 0, comparisons: 0, shown: state.diff }).current;

  async function ask(stat?: true): Promise<Answer<Diff>> {
    const answer = await request<Diff>("worktree_diff", { target, stat }, { place });
    const code = answer.failure?.error?.code;
    setGone(code === "unknown_target");
    // Its pull request has merged, so there is nothing left to comment on or to merge.
    if (code === "commit_gone") setState({ diff: calls.shown = undefined, view: answer.view, isStale: false });
    return answer;
  }
  async function reload(): Promise<void> {
    const turn = ++calls.loads;
    const answer = await ask();
    if (turn !== calls.loads) return;
    if (!answer.result && calls.shown) {
      return answer.failure?.error?.code === "unknown_target" ? undefined : announce(answer);
    }
    calls.shown = answer.result;
    setState({ diff: answer.result, view: answer.view, isStale: false });
  }
  async function compare(): Promise<boolean> {
    const { shown } = calls;
    if (!shown?.files.length) return await reload().then(() => true);
    const turn = ++calls.comparisons;
    const { result } = await ask(true);
    if (!result) return false;
    const isStale = result.snapshot !== shown.snapshot;
    if (turn !== calls.comparisons || shown !== calls.shown) return isStale;
    // Work that has merged meanwhile leaves nothing to read again.
    if (result.files.length === 0 || result.worktree !== shown.worktree) return await reload().then(() => true);
    setState({ diff: { ...shown, check: result.check }, view: [], isStale });
    return isStale;
  }
  useEffect(() => void compare(), [news, place.host]);
  return { ...state, isGone, compare, reload };
}
