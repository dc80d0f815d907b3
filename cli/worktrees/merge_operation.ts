import * as z from "zod/mini";
import { finishMerged } from "../board/attempts.ts";
import { type Context, forCleanUp } from "../platform/context.ts";
import { type ErrorReport, EXIT, messageOf, usageError } from "../platform/errors.ts";
import { defineOperation, optionalText, toggle } from "../platform/operation.ts";
import { listOf, type View, warningOf, withWarnings } from "../platform/view.ts";
import { type Worktree, worktreeById } from "../platform/worktree_records.ts";
import { isAccepted } from "../terminal/delivery/accepted.ts";
import type { DeliveryResult } from "../terminal/delivery/results.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { agentsInWorktree, listAgents } from "../terminal/registry/agents.ts";
import { ANY_AGENT, requireWorktree, selectAgent } from "../terminal/registry/targets.ts";
import { requireAtRest, sendBack } from "./author.ts";
import { discardMerged } from "./discard.ts";
import { CHECK, CHECK_LIMIT, NO_VERIFY, SANDBOX, TRUST } from "./inputs.ts";
import { markSentBack } from "./last_verification.ts";
import { type Merge, mergeWorktree, requireBase } from "./merge.ts";
import { errorFor, promptFor } from "./merge_problems.ts";
import { rulesFor } from "./rules.ts";
import { requirePresent } from "./snapshot.ts";

interface Merged extends Omit<Merge, "problem"> {
  id: string;
  label: string;
  merged: boolean;
  /** The board's task that this has finished. */
  task?: string | null;
  /** What became of the prompt, under --send-back. */
  sent_back?: DeliveryResult | null;
  error?: ErrorReport;
}

/** The base has moved, so a store that cannot be written must not fail the command. */
async function finishTask(context: Context, result: Merged, { id }: Worktree): Promise<Merged> {
  let task: string | undefined;
  try {
    task = finishMerged(context.store, id, result.commit);
    const worktree = task && worktreeById(context.store, id);
    const notes = worktree ? await discardMerged(forCleanUp(context), { ...worktree, base: result.base }) : [];
    return withWarnings<Merged>({ ...result, task: task ?? null }, notes);
  } catch (error) {
    const what = task ? "Its worktree was not removed" : "The board was not updated";
    return withWarnings<Merged>({ ...result, task: task ?? null }, [`${what}: ${messageOf(error)}`]);
  }
}

function present({ label, base, merged, commit, files, check, sent_back, warning, error }: Merged): View {
  const judged = check ? `The check passed: ${check.command}` : "No check was run.";
  const outcome = merged
    ? [`Merged ${label} into ${base} as ${commit?.slice(0, 7)}: ${listOf(files)}`, judged]
    : [`${label} has nothing that ${base} lacks.`];
  return [
    ...(error ? (check?.passed === false && check.output ? [check.output] : []) : outcome),
    ...(sent_back
      ? [`Sent back to ${label}: ${[sent_back.delivery, sent_back.reason].filter(Boolean).join(", ")}`]
      : []),
    ...warningOf(warning),
  ];
}

export default defineOperation({
  effect: "write",
  details:
    "Uncommitted work is included. The commit hooks and the check run on the merged result in a worktree of its own, and " +
    "only then does the base branch move. A conflict, a failing check or hook, a change to protected files or an overlap with the user's " +
    "uncommitted edits changes nothing.",
  input: z.object({
    target: ANY_AGENT,
    squash: toggle("Make one commit of it all"),
    message: optionalText("The commit message"),
    send_back: toggle("Hand a problem to the agent as a prompt"),
    into: optionalText("The branch to merge into (default: the one that it started from)"),
    expect: optionalText("Merge only if the work is still as `diff` showed it: give its `snapshot`"),
    check: CHECK,
    check_limit: CHECK_LIMIT,
    sandbox: SANDBOX,
    allow_protected: toggle("Merge changes to protected files too"),
    no_verify: NO_VERIFY,
    trust: TRUST,
    grid: GRID,
  }),
  needsCleanUp: true,
  commandLine: {
    arguments: ["target"],
    shortFlags: { m: "message" },
    examples: ["merge feat/login --squash --send-back"],
  },
  tool: { omits: ["trust", "allow_protected", "no_verify", "check", "sandbox"], blocks: true },

  async run(context, input): Promise<Merged> {
    if (input.message?.trim() === "") {
      throw usageError("The message is empty", "Leave out --message to have one written.");
    }
    const registry = await listAgents(context);
    const entry = selectAgent(context, registry, input);
    const { label, record: { id } } = entry;
    const worktree = requireWorktree(entry);
    requireBase(worktree, input.into);
    requirePresent(worktree);
    requireAtRest(context, agentsInWorktree(registry, worktree));
    const rules = await rulesFor(context, worktree, input);
    const { problem, warning, ...merge } = await mergeWorktree(context, worktree, { ...input, label, rules });
    const result = withWarnings<Merged>({ id, label, merged: merge.commit !== null, ...merge }, [warning]);
    if (!problem) return await finishTask(context, result, worktree);
    // That the work has changed is news for the person, and nothing for the agent to mend.
    const sent = input.send_back && problem.code !== "work_changed" &&
      await sendBack(context, entry, promptFor(merge, problem));
    const error = errorFor(label, merge, problem);
    if (!sent) return { ...result, files: problem.files, error };
    if (isAccepted(sent.sent_back?.delivery)) {
      markSentBack(context.store, worktree.id, Date.now());
    }
    const told = {
      ...result,
      files: problem.files,
      sent_back: sent.sent_back,
      error: { ...error, hint: "Nothing was changed." },
    };
    return withWarnings<Merged>(told, [sent.warning]);
  },
  present,
  exitCode: ({ error }) => error ? EXIT.failed : EXIT.ok,
});
