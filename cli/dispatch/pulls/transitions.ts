// What becomes of a task that goes out as a pull request. It is pure.
import type { Attempt, Change, Now, Progress, RunState } from "../policy/state.ts";
import { block, enqueue, moveTo, promptAgain } from "../policy/transitions.ts";
import { conflictKey, nameOf, sendBack } from "./feedback.ts";
import type { Outcome, Seen } from "./state.ts";

/** Work that the queue holds, as for a base that fails, is tried on the remote's latest base after so long. */
const HELD_MS = 60_000;

/** For each request that it builds on, that task's attempt. It is undefined once that has merged, or been put back. */
function parentsOf({ attempts }: RunState, { onto }: Attempt): (Attempt | undefined)[] {
  return Object.keys(onto?.stack ?? {}).map((task) =>
    attempts.find((one) =>
      one.task === task && one.pushed && (one.isCurrent || (one.phase === "closing" && !one.isFinished))
    )
  );
}

function isStale(state: RunState, attempt: Attempt): boolean {
  return parentsOf(state, attempt).some((parent) =>
    !parent || parent.pushed?.head !== attempt.onto?.stack[parent.task]
  );
}

/** A branch that is about to change is not worth moving to. */
function isSettled(state: RunState, parent: Attempt | undefined): boolean {
  return !parent || (parent.phase === "following" && (Boolean(parent.isBlocked) || !isStale(state, parent)));
}

function sync(attempt: Attempt, progress: Partial<Progress> = {}): Change {
  return moveTo(attempt, "syncing", progress);
}

/** Its request is still followed, since a person may mend, merge or reopen it. */
function blockFollowed(attempt: Attempt, reason: string, progress: Partial<Progress>, quotesReply = false): Change {
  return moveTo(attempt, "following", progress, { conclude: { state: "blocked", reason, quotesReply } });
}

function finish(attempt: Attempt, commit?: string | null): Change {
  return moveTo(attempt, "closing", { isFinished: true }, {
    conclude: { state: "done", keepsResult: true, ...(commit && { commit }) },
  });
}

function afterPublished(attempt: Attempt, { isChanged, files }: Extract<Outcome, { kind: "published" }>): Change {
  const { fixing } = attempt;
  const progress = { fixing: undefined, isUnsent: false, startsAnew: false, blockedFor: undefined, conflicts: 0 };
  if (!isChanged && fixing?.kind === "ci") {
    const reason = `CI fails on its ${nameOf(attempt.seen?.number)}, and its agent changed nothing`;
    return blockFollowed(attempt, reason, { ...progress, blockedFor: "ci", ciFailures: 0 }, true);
  }
  return moveTo(attempt, "following", progress, {
    conclude: {
      state: "review",
      files,
      keepsResult: attempt.seen !== undefined,
      declines: !isChanged && fixing?.kind === "comment",
    },
  });
}

function afterOutcome(attempt: Attempt, outcome: Outcome): Change {
  const { task, syncs = 0, pushed } = attempt;
  switch (outcome.kind) {
    case "synced":
      return attempt.worktree === null
        ? moveTo(attempt, "ready")
        : enqueue(attempt, false, false, { syncs: syncs + 1 });
    case "conflict":
      return promptAgain(attempt, "went_back", { reason: outcome.reason, feedback: outcome.prompt });
    case "waits":
      return moveTo(attempt, "following", { isUnsent: false }, {
        events: [{ kind: "interrupted", task, reason: outcome.reason }],
      });
    case "orphaned":
      return block(attempt, outcome.reason);
    case "published":
      return afterPublished(attempt, outcome);
    case "moved":
      return sync(attempt);
    case "ended":
      return pushed ? moveTo(attempt, "following", { isUnsent: true }) : block(attempt, "its pull request has ended");
  }
}

function afterFeedback({ terms: { retries } }: RunState, attempt: Attempt, holdsCi: boolean): Change | undefined {
  const sent = sendBack(attempt, { retries, holdsCi });
  if (!sent) return undefined;
  if ("refused" in sent) {
    return blockFollowed(attempt, sent.reason, {
      ...sent.counts,
      blockedFor: sent.refused === "ci" ? "ci" : undefined,
    });
  }
  return promptAgain(attempt, "went_back", {
    ...sent.counts,
    reason: sent.reason,
    feedback: `[agentgrid] Your work is in ${nameOf(attempt.seen?.number)}, which needs more.\n\n${sent.text}`,
    fixing: { kind: sent.kind, subject: sent.subject },
    blockedFor: undefined,
    failures: 0,
    wasEmpty: false,
    objections: [],
  });
}

function whileOpen(state: RunState, attempt: Attempt, seen: Seen): Change | undefined {
  const { handled = [], ciFailures } = attempt;
  const parents = parentsOf(state, attempt);
  if (attempt.isUnsent) return sync(attempt);
  if (isStale(state, attempt)) return parents.every((one) => isSettled(state, one)) ? sync(attempt) : undefined;
  const conflict = conflictKey(attempt);
  if (conflict && !handled.includes(conflict)) return sync(attempt, { handled: [...handled, conflict] });
  if (seen.ci === "passed" && ciFailures) return moveTo(attempt, "following", { ciFailures: 0 });

  // Its CI runs its parents' code too, so their failure is mended first.
  const holdsCi = parents.some((one) =>
    one &&
    (one.phase !== "following" || one.polledAt === undefined || ["failed", "pending"].includes(one.seen?.ci ?? ""))
  );
  const change = afterFeedback(state, attempt, holdsCi);
  if (change || holdsCi || seen.ci !== "failed") return change;
  return blockFollowed(attempt, `CI still fails on its ${nameOf(seen.number)}`, { blockedFor: "ci", ciFailures: 0 });
}

function whileFollowing(state: RunState, attempt: Attempt): Change | undefined {
  const { pushed, seen, polledAt, isBlocked, blockedFor } = attempt;
  // Another command has learnt of its merge, or a person has finished it.
  if (attempt.isDone) return finish(attempt);
  if (pushed && (polledAt === undefined || !seen || attempt.lookError)) return undefined;
  if (seen?.isStranded) {
    if (attempt.startsAnew) return !isBlocked && isStale(state, attempt) ? sync(attempt) : undefined;
    const text =
      `#${seen.number} was merged into a branch that had been merged already, so it gets a new pull request.`;
    return { ...sync(attempt, { startsAnew: true }), events: [{ kind: "note", task: attempt.task, text }] };
  }
  if (seen?.state === "merged") return finish(attempt, seen.mergedAs);
  if (seen?.state === "closed") {
    if (isBlocked && blockedFor === "closed") return undefined;
    return blockFollowed(attempt, `its ${nameOf(seen.number)} was closed without being merged`, {
      blockedFor: "closed",
    });
  }
  const parents = parentsOf(state, attempt);
  const closed = parents.find((parent) => parent?.seen?.state === "closed");
  if (closed) {
    const reason = `it builds on ${closed.task}, whose ${nameOf(closed.seen?.number)} was closed`;
    return isBlocked ? undefined : blockFollowed(attempt, reason, { blockedFor: "parent" });
  }
  if (isBlocked) {
    if (!blockedFor) return undefined;
    // A comment may be just the help that its agent lacked.
    if (blockedFor === "ci" && seen?.ci !== "passed") return afterFeedback(state, attempt, true);
    return pushed
      ? moveTo(attempt, "following", { blockedFor: undefined, polledAt: undefined }, {
        conclude: { state: "review", keepsResult: true },
      })
      : sync(attempt, { blockedFor: undefined });
  }
  if (seen) return whileOpen(state, attempt, seen);
  return isStale(state, attempt) && parents.every((one) => isSettled(state, one)) ? sync(attempt) : undefined;
}

/** The change that is due for an attempt because of the remote, if any. */
export function pullTransitionOf(state: RunState, attempt: Attempt, now: Now): Change | undefined {
  const { phase, outcome, result, task } = attempt;
  if (!attempt.isCurrent) return undefined;
  if (result?.kind === "unchanged" && state.remote?.gathered?.forComments?.includes(task)) {
    return moveTo(attempt, "closing", { isFinished: true }, { conclude: { state: "done", declines: true } });
  }
  if (state.terms.remote?.mode !== "each") return undefined;
  if (outcome) return afterOutcome(attempt, outcome);
  if (phase === "following") return whileFollowing(state, attempt);
  if (phase !== "checking") return undefined;
  const isHeld = state.queue.entries.some((entry) =>
    entry.task === task && entry.state === "held" && now.wall - entry.since >= HELD_MS
  );
  if (isHeld) return sync(attempt);
  if (!attempt.pushed || result?.kind !== "unchanged" || !result.isInBase) return undefined;
  if (attempt.startsAnew) return finish(attempt, attempt.seen?.mergedAs);
  return moveTo(attempt, "following", { isUnsent: false }, {
    conclude: { state: "review", keepsResult: true },
    events: [{ kind: "note", task, text: "Its base already has all that it changes." }],
  });
}
