// What stands beside a diff: the task, the check, the reviewer's verdict and the pull request.
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Row } from "../../../../overview/overview.ts";
import type { PullSummary } from "../../../../platform/pull_summary.ts";
import type { Diff } from "../../../../worktrees/diff_operation.ts";
import type { Judgement } from "../../review/judgements.ts";
import { Markdown } from "../markdown.tsx";
import { Time } from "../parts.tsx";
import { PullLink } from "../pull_link.tsx";
import type { ReviewState } from "./review_state.ts";

interface EvidenceProps {
  row: Row | undefined;
  diff: Diff;
  review: ReviewState;
}

/** The label of a task's agent is its title, cut short. */
export function nameOf({ label }: Diff, row: Row | undefined): string {
  return row?.task?.id ?? label;
}

/** A judgement of other work than is shown gets no colour, so that an old pass is not taken for a new one. */
function Judged(
  { title, judgement, diff, children }: {
    title: string;
    judgement: Judgement;
    diff: Diff;
    children: ComponentChildren;
  },
): VNode {
  const { passed, summary, at, snapshot } = judgement;
  const isOther = snapshot !== null && snapshot !== diff.snapshot && !(passed && diff.files.length === 0);
  return (
    <section aria-label={title}>
      <h2>
        {title} <Time at={at} /> {isOther && <span class="badge attention">of another version</span>}
      </h2>
      <p class={isOther ? "quiet" : passed ? "good" : "bad"}>{summary}</p>
      {children}
    </section>
  );
}

/** It starts at its end, where a check says what failed. */
function Output({ text }: { text: string }): VNode {
  const box = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => box.current?.scrollTo(0, box.current.scrollHeight), [text]);
  return <pre ref={box} tabIndex={0}>{text}</pre>;
}

function Check({ row, diff, review }: EvidenceProps): VNode {
  const check = review.stored?.check;
  if (!check) {
    return (
      <section aria-label="Check">
        <h2>Check</h2>
        <p class="quiet">
          {diff.check
            ? (
              <>
                Merge runs <code>{diff.check}</code>
              </>
            )
            : "None is set."}
        </p>
      </section>
    );
  }
  const { detail, problem, snapshot } = check;
  return (
    <Judged title="Check" judgement={check} diff={diff}>
      {detail && <Output text={detail} />}
      {problem?.sentAt && (
        <p role="status">
          Sent back to {nameOf(diff, row)} <Time at={problem.sentAt} />
        </p>
      )}
      {problem?.sentAt === null && snapshot === diff.snapshot && (
        <button
          type="button"
          aria-disabled={review.isSending}
          onClick={() => review.send("problem")}
        >
          Send back to {nameOf(diff, row)}
        </button>
      )}
    </Judged>
  );
}

function Pull({ pull, isOther }: { pull: PullSummary; isOther: boolean }): VNode {
  return (
    <section aria-label="Pull request">
      <h2>Pull request {isOther && <span class="badge attention">of another version</span>}</h2>
      <p>
        <PullLink pull={pull} isDimmed={isOther} />
      </p>
      <small class="quiet">{pull.branch} → {pull.base}</small>
      {pull.stale_reason && <p class="attention">It could not be refreshed. {pull.stale_reason}</p>}
    </section>
  );
}

export function Evidence({ row, diff, review }: EvidenceProps): VNode {
  const verdict = review.stored?.verdict;
  return (
    <div class="panel evidence">
      {row?.task?.state === "blocked" && <p class="bad">{row.task.id} is blocked: {row.task.reason}</p>}
      {row?.conflicts.map(({ with: other, files }) => (
        <p key={other} class="attention">Conflicts with {other} in {files.join(", ")}</p>
      ))}
      <Check row={row} diff={diff} review={review} />
      {verdict && (
        <Judged title="Reviewer" judgement={verdict} diff={diff}>
          {verdict.detail && <Markdown text={verdict.detail} />}
        </Judged>
      )}
      {row?.pull_request && <Pull pull={row.pull_request} isOther={review.stored?.isAheadOfPull ?? false} />}
    </div>
  );
}
