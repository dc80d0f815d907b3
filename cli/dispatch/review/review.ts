// Has a second agent, or a plain command, review work that has passed its check.
import type { Place } from "../../agents/probe.ts";
import { type Context, derive } from "../../platform/context.ts";
import { digestOf } from "../../platform/digest.ts";
import { formatDuration } from "../../platform/duration.ts";
import { messageOf, usageError } from "../../platform/errors.ts";
import { makeFolder, readText, replaceFile } from "../../platform/files.ts";
import { scratchCommit } from "../../platform/git/merges.ts";
import { parseObject } from "../../platform/json_lines.ts";
import type { Worktree } from "../../platform/worktree_records.ts";
import { movedInto, type Program } from "../../terminal/windows/program.ts";
import { openTrial } from "../../worktrees/check.ts";
import { signalWithin } from "../../worktrees/commands.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import type { Rules } from "../../worktrees/rules.ts";
import { changesBetween } from "../../platform/git/trees.ts";
import type { VerifiedWork } from "../queue/entries.ts";
import { diffOf, type ReviewedTask, reviewPrompt } from "./prompt.ts";
import { askAgent, askCommand, type ReviewOutcome } from "./reviewers.ts";

/** Characters of the diff in the prompt. A command's prompt is a variable, which holds about 40,000. */
const DIFF_ROOM = { agent: 100_000, command: 18_000 };

export interface ReviewRequest {
  reviewer: Program;
  task: ReviewedTask;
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

interface Conversation {
  id: string;
  adapter: string;
  place: Place;
}

/** `conversations` are all that the request has used, also in tries that were cut short. */
export type Review = ReviewOutcome & { conversations: Conversation[] };

/** Anything else would read no prompt and exit with 0, which would approve all work unseen. */
export function requireReviewer({ adapter, declared, record }: Program): void {
  if (adapter?.headless || (record.kind === "command" && !declared)) return;
  throw usageError(
    `${record.name} cannot review, since it needs a terminal`,
    "Give one of the built-in agents, or a command that reads AGENTGRID_PROMPT and exits with 0 to approve.",
  );
}

async function ask(
  context: Context,
  { reviewer, task, worktree, work, rules, requestId, objections }: ReviewRequest,
  session: { folder: string; onConversation(conversation: Conversation): void },
): Promise<ReviewOutcome> {
  requireReviewer(reviewer);
  const git = gitAtHome(context, worktree);
  // The work cannot hold a code that is made from its own commit.
  const code = digestOf(`${requestId} ${work.commit}`).slice(0, 8);
  // There, `git show` gives the whole diff.
  const commit = await scratchCommit(git, `${work.commit}^{tree}`, [work.fork]);
  // An agent runs nothing, so it needs no set-up, and gets no copy of a file with secrets.
  const project = reviewer.adapter ? { ...rules.project, copy: [], setup: undefined } : rules.project;
  await using trial = await openTrial(context, worktree, {
    commit,
    changes: await changesBetween(git, work.fork, commit),
    project,
  });
  const room = DIFF_ROOM[reviewer.adapter ? "agent" : "command"];
  const diff = await diffOf(git, work, { room, folder: trial.worktree.path, code });
  const prompt = reviewPrompt({ task, objections, diff, code });
  const program = movedInto(reviewer, trial.worktree);
  return program.adapter
    ? await askAgent(context, program, { ...session, prompt, code })
    : await askCommand(context, program, { worktree: trial.worktree, prompt });
}

/** It throws only if it is aborted, or the disk fails. */
export async function reviewWork(context: Context, request: ReviewRequest): Promise<Review> {
  const { requestId, work, limitMs } = request;
  const folder = `${context.state.reviews}/${digestOf(`${requestId} ${work.commit}`).slice(0, 24)}`;
  const file = `${folder}/review.json`;
  const earlier = parseObject<Partial<Review>>(readText(file));
  if (earlier?.kind && earlier.kind !== "failed" && earlier.kind !== "limited") return earlier as Review;
  makeFolder(folder);
  const conversations = earlier?.conversations ?? [];
  function onConversation(conversation: Conversation): void {
    if (!conversations.some(({ id }) => id === conversation.id)) conversations.push(conversation);
    replaceFile(file, JSON.stringify({ conversations }));
  }
  const signal = signalWithin(context.signal, limitMs);
  const outcome = await ask(derive(context, { signal }), request, { folder, onConversation })
    .catch((error): ReviewOutcome => {
      context.signal.throwIfAborted();
      return {
        kind: "failed",
        error: signal.aborted ? `it did not end within ${formatDuration(limitMs)}` : messageOf(error),
      };
    });
  const review = { ...outcome, conversations };
  replaceFile(file, JSON.stringify(review));
  return review;
}
