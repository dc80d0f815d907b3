import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { PullSummary } from "../../../../platform/pull_summary.ts";
import { listOf } from "../../../../platform/view.ts";
import type { Diff } from "../../../../worktrees/diff_operation.ts";
import { FormDialog, type Values } from "../form_dialog.tsx";
import { PullLink } from "../pull_link.tsx";
import { announce, type Answer } from "../requests.ts";
import type { ReviewState } from "./review_state.ts";

/** The failures that are stored, and shown beside the diff with their remedies. */
const STORED = ["conflict", "check_failed", "protected", "overlap", "unfinished"];

export interface Merged {
  task?: string | null;
  /** Only a merge that got as far as judging the work has this. */
  merged: boolean;
}

/** What Merge opens if the work is no longer what is shown. */
export function ChangedDialog({ label, onShow, onClose }: { label: string; onShow(): void; onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label="The work has changed" onClose={onClose}>
      <form method="dialog" onSubmit={onShow}>
        <h2>The work has changed</h2>
        <p>What you see is no longer the work of {label}, so nothing was merged.</p>
        <footer>
          <button type="button" onClick={() => dialog.current?.close()}>Cancel</button>
          <button type="submit" class="primary">Show it as it is now</button>
        </footer>
      </form>
    </dialog>
  );
}

function Tick({ name, required, children }: { name: string; required?: boolean; children: ComponentChildren }): VNode {
  return (
    <label class="tick">
      <input type="checkbox" name={name} required={required} />
      {children}
    </label>
  );
}

interface MergeDialogProps {
  diff: Diff;
  label: string;
  pull: PullSummary | null | undefined;
  review: ReviewState;
  unviewed: number;
  onMerged(result: Merged): void;
  onChanged(): void;
  onClose(): void;
}

export function MergeDialog(
  { diff, label, pull, review, unviewed, onMerged, onChanged, onClose }: MergeDialogProps,
): VNode {
  // A diff that is still loading must not replace the one that was on the screen when this opened.
  const { id, base, check, snapshot, files } = useRef(diff).current;
  const { problem } = review.stored?.check ?? {};
  const verdict = review.stored?.verdict;
  const guarded = files.filter((file) => file.protected).map(({ path }) => path);
  const unsent = review.unsent.length;
  const hasChanged = useRef(false);

  function callFor({ message, check_limit, into, ...ticks }: Values): [string, object] {
    review.commitMessage = message ?? "";
    const texts = Object.entries({ message, check_limit, into }).filter(([, text]) => text?.trim());
    const chosen = Object.keys(ticks).map((name) => [name, true]);
    return ["worktree_merge", { target: id, expect: snapshot, ...Object.fromEntries([...texts, ...chosen]) }];
  }
  function takesFailure({ failure }: Answer<Merged>): boolean {
    const { code = "", message = "" } = failure?.error ?? {};
    hasChanged.current = code === "work_changed";
    if (failure?.merged === undefined || !STORED.includes(code)) return hasChanged.current;
    announce({ view: [{ text: message, tone: "bad" }, { text: "Nothing was merged.", tone: "quiet" }], remedies: [] });
    document.querySelector(".review")?.scrollTo(0, 0);
    return true;
  }

  return (
    <FormDialog<Merged>
      title={`Merge ${label} into ${base ?? "a branch"}?`}
      verb={check ? "Check and merge" : "Merge unchecked"}
      place={review.place}
      callFor={callFor}
      onDone={(answer) => (announce(answer), answer.result && onMerged(answer.result))}
      takesFailure={takesFailure}
      onClose={() => hasChanged.current ? onChanged() : onClose()}
    >
      {check
        ? (
          <p>
            The branch moves only if this passes: <code>{check}</code>
          </p>
        )
        : <p class="warning">No check is set for this work, so none will run.</p>}
      {pull?.state === "open" && (
        <p class="warning">
          This merges into your own {base ?? "branch"}, and not on the forge. To merge it there, use its pull request:
          {" "}
          <PullLink pull={pull} />
        </p>
      )}
      {pull?.state === "merged" && !review.stored?.isAheadOfPull && (
        <p class="warning">
          It is merged on the forge, so pull {pull.base} instead: <PullLink pull={pull} />
        </p>
      )}
      {unviewed > 0 && unviewed < files.length && <p>Files that are not marked as viewed: {unviewed}.</p>}
      {verdict?.passed === false && <p class="warning">The reviewer has not approved this work.</p>}
      {unsent > 0 && <p class="warning">Comments that have not been sent: {unsent}.</p>}
      {!base && (
        <label>
          Branch<input name="into" required />
        </label>
      )}
      {(guarded.length > 0 || problem?.code === "protected") && (
        <Tick name="allow_protected" required={guarded.length > 0}>
          Merge the changes to protected files too{guarded.length > 0 && `: ${listOf(guarded)}`}
        </Tick>
      )}
      <Tick name="squash">Make one commit of it</Tick>
      {problem?.isHook && <Tick name="no_verify">Do not run the commit hooks</Tick>}
      <label>
        Commit message<input
          name="message"
          defaultValue={review.commitMessage}
          placeholder="Leave it empty to have one written"
        />
      </label>
      {problem?.isTimedOut && (
        <label>
          Time limit<input name="check_limit" placeholder="Such as 90s or 45m" />
        </label>
      )}
    </FormDialog>
  );
}
