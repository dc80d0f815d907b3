import * as z from "zod/mini";
import { awaitDelivery, type DeliveryResult } from "../../features/delivery/results.ts";
import { send } from "../../features/delivery/send.ts";
import { isLead } from "../../features/leads/guards.ts";
import { type Entry, readLedger, tenantsOf } from "../../features/ledger/entries.ts";
import { ANY_AGENT, requireWorktree, selectEntry } from "../../features/ledger/targets.ts";
import { GRID } from "../../features/panes/inputs.ts";
import { isFollowed } from "../../features/status/observe.ts";
import { CHECK, SANDBOX, TRUST } from "../../features/worktrees/inputs.ts";
import { type Merge, mergeWorktree, requireBase } from "../../features/worktrees/merge.ts";
import { projectForCheck } from "../../features/worktrees/project.ts";
import { requirePresent } from "../../features/worktrees/snapshot.ts";
import { listOf } from "../../features/worktrees/unsaved.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, type ErrorReport, EXIT } from "../../platform/errors.ts";
import { defineOperation, optionalText, toggle } from "../../platform/operation.ts";
import { type View, warningOf } from "../../platform/view.ts";
import { errorFor, promptFor } from "./merge_problems.ts";
import { resume } from "./resume.ts";
import { finishMerged } from "../../features/board/runs.ts";

interface Merged extends Omit<Merge, "problem"> {
  id: string;
  label: string;
  merged: boolean;
  /** The board's task that this has finished. */
  task?: string | null;
  /** What became of the prompt, under --send-back. */
  sent_back?: DeliveryResult | null;
  warning?: string;
  error?: ErrorReport;
}

/** An agent that has finished is resumed for it, and a plain command is run again. */
async function sendBack(
  context: Context,
  { record }: Entry,
  text: string,
): Promise<Pick<Merged, "sent_back" | "warning">> {
  const { sighting, endedAt } = selectEntry(context, await readLedger(context), { target: record.id });
  try {
    const { results } = sighting && endedAt === null
      ? await awaitDelivery(context, await send(context, [sighting], { text, mayQueue: true, isBystander: () => true }))
      : await resume(context, { target: record.id }, { prompt: text });
    return { sent_back: results?.[0] ?? null };
  } catch (error) {
    if (!(error instanceof AgentgridError)) throw error;
    return { sent_back: null, warning: `It was not sent back: ${error.message}` };
  }
}

/** Half a turn's edits are not work to merge. A plain command has no turns to tell by. */
function requireAtRest(context: Context, tenants: readonly Entry[]): void {
  const busy = tenants.find(({ sighting }) =>
    sighting && isFollowed(sighting) && sighting.status === "running" && sighting.pane.id !== context.tmux.callerPane
  );
  if (!busy) return;
  throw new AgentgridError("still_working", `${busy.label} is in the middle of a turn`, {
    hint: "Use `agentgrid wait` or `agentgrid interrupt` first. Nothing was changed.",
  });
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
    "Uncommitted work is included. The check runs on the merged result in a worktree of its own, and only then does " +
    "the base branch move. A conflict, a failing check, a change to protected files or an overlap with the user's " +
    "uncommitted edits changes nothing.",
  input: z.object({
    target: ANY_AGENT,
    squash: toggle("Make one commit of it all"),
    message: optionalText("The commit message"),
    send_back: toggle("Hand a problem to the agent as a prompt"),
    into: optionalText("The branch to merge into (default: the one that it started from)"),
    check: CHECK,
    sandbox: SANDBOX,
    allow_protected: toggle("Merge changes to protected files too"),
    trust: TRUST,
    grid: GRID,
  }),
  needsCleanUp: true,
  commandLine: {
    arguments: ["target"],
    shortFlags: { m: "message" },
    examples: ["merge feat/login --squash --send-back"],
  },
  tool: { omits: ["trust", "allow_protected", "check", "sandbox"], blocks: true },

  async run(context, input): Promise<Merged> {
    if (isLead(context) && input.allow_protected) {
      throw new AgentgridError("needs_person", "Changes to protected files are for a person to merge", {
        hint: "Ask the user to read the diff, and to run this themselves.",
        exitCode: EXIT.needsPerson,
      });
    }
    const ledger = await readLedger(context);
    const entry = selectEntry(context, ledger, input);
    const { label, record: { id } } = entry;
    const worktree = requireWorktree(entry);
    requireBase(worktree, input.into);
    requirePresent(worktree);
    requireAtRest(context, tenantsOf(ledger, worktree));
    const project = await projectForCheck(context, worktree, input);
    const merging = { ...input, label, project, allowsProtected: input.allow_protected, isSandboxed: input.sandbox };
    const { problem, ...merge } = await mergeWorktree(context, worktree, merging);
    const result = { id, label, merged: merge.commit !== null, ...merge };
    if (!problem) return { ...result, task: finishMerged(context.store, worktree.id) ?? null };
    const sent = input.send_back && await sendBack(context, entry, promptFor(merge, problem));
    const error = errorFor(label, merge, problem);
    return {
      ...result,
      files: problem.files,
      ...sent,
      error: sent ? { ...error, hint: "Nothing was changed." } : error,
    };
  },
  present,
  exitCode: ({ error }) => error ? EXIT.failed : EXIT.ok,
});
