// Has a second agent, or a plain command, review work that has passed its check.
import type { Context } from "../../platform/context.ts";
import { digestOf } from "../../platform/digest.ts";
import { usageError } from "../../platform/errors.ts";
import { scratchCommit } from "../../platform/git/merges.ts";
import { changesBetween } from "../../platform/git/trees.ts";
import type { Worktree } from "../../platform/worktree_records.ts";
import type { Program } from "../../terminal/windows/program.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import type { Rules } from "../../worktrees/rules.ts";
import type { VerifiedWork } from "../queue/entries.ts";
import { diffOf, type ReviewedTask, reviewPrompt, roomForDiff } from "./prompt.ts";
import { askOnce, type Keeping, openCheckout, type Remembered, whyNotReadOnly } from "./read_only.ts";
import { askAgent, askCommand, type ReviewOutcome } from "./reviewers.ts";
import type { Verdict } from "./verdict.ts";

export interface ReviewRequest {
  reviewer: Program;
  task: ReviewedTask;
  /** What it is told of the spec beside the task's plan. */
  spec: readonly string[];
  worktree: Worktree;
  /** From the queue's `passed`. This is what is reviewed, whatever the worktree holds by now. */
  work: VerifiedWork;
  rules: Rules;
  /** The same id gives the same verdict, and asks nobody again. */
  requestId: string;
  limitMs: number;
  /** What earlier reviews of the task have asked for. */
  objections: readonly string[];
}

/** Anything else would exit with 0, and so approve all work unseen. */
export function requireReviewer(program: Program): void {
  const why = whyNotReadOnly(program);
  if (!why) return;
  throw usageError(
    `${program.record.name} cannot review, since ${why}`,
    "Give one of the built-in agents, or a command that reads AGENTGRID_PROMPT and exits with 0 to approve.",
  );
}

async function ask(
  context: Context,
  { reviewer, task, spec, worktree, work, rules, requestId, objections }: ReviewRequest,
  keeping: Keeping,
): Promise<ReviewOutcome> {
  requireReviewer(reviewer);
  const git = gitAtHome(context, worktree);
  // The work cannot hold a code that is made from its own commit.
  const code = digestOf(`${requestId} ${work.commit}`).slice(0, 8);
  // There, `git show` gives the whole diff.
  const commit = await scratchCommit(git, `${work.commit}^{tree}`, [work.fork]);
  const changes = await changesBetween(git, work.fork, commit);
  await using checkout = await openCheckout(context, reviewer, {
    home: worktree,
    commit,
    changes,
    project: rules.project,
  });
  const { program } = checkout;
  const diff = await diffOf(git, work, { room: roomForDiff(program), folder: checkout.worktree.path, code });
  const prompt = reviewPrompt({ task, isAgent: Boolean(program.adapter), spec, objections, diff, code });
  return program.adapter
    ? await askAgent(context, program, { ...keeping, prompt, code })
    : await askCommand(context, program, { worktree: checkout.worktree, prompt });
}

/** It throws only if it is aborted, or the disk fails. */
export function reviewWork(context: Context, review: ReviewRequest): Promise<Remembered<Verdict>> {
  const { requestId, work, limitMs } = review;
  const request = `${requestId} ${work.commit}`;
  return askOnce<Verdict>(context, { request, limitMs }, (context, keeping) => ask(context, review, keeping));
}
