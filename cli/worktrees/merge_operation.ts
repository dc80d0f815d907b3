import * as z from "zod/mini";
import { finishMerged } from "../board/attempts.ts";
import { type Context, forCleanUp } from "../platform/context.ts";
import { AgentgridError, type ErrorReport, EXIT, messageOf, usageError } from "../platform/errors.ts";
import { defineOperation, optionalText, toggle } from "../platform/operation.ts";
import { type View, warningOf, withWarnings } from "../platform/view.ts";
import { type Worktree, worktreeById } from "../platform/worktree_records.ts";
import { resumeAgent } from "../sessions/resume.ts";
import { awaitDelivery, type DeliveryResult } from "../terminal/delivery/results.ts";
import { send } from "../terminal/delivery/send.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { type AgentInfo, agentsInWorktree, findAgent, listAgents } from "../terminal/registry/agents.ts";
import { ANY_AGENT, requireWorktree, selectAgent } from "../terminal/registry/targets.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { isFollowed } from "../terminal/status/observe.ts";
import { discardMerged } from "./discard.ts";
import { CHECK, CHECK_LIMIT, NO_VERIFY, SANDBOX, TRUST } from "./inputs.ts";
import { type Merge, mergeWorktree, requireBase } from "./merge.ts";
import { errorFor, promptFor } from "./merge_problems.ts";
import { reopenWorktree } from "./reopen.ts";
import { rulesFor } from "./rules.ts";
import { requirePresent } from "./snapshot.ts";
import { listOf } from "./unsaved.ts";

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

/** An agent that has finished is resumed for it, and a plain command is run again. */
async function sendBack(
  context: Context,
  { record }: AgentInfo,
  text: string,
): Promise<Pick<Merged, "sent_back" | "warning">> {
  const { observation, endedAt } = await findAgent(context, record.id) ?? {};
  try {
    const { results } = observation && endedAt === null
      ? await awaitDelivery(
        context,
        await send(context, [observation], { text, mayQueue: true, isImplicitTarget: () => true }),
      )
      : await resumeAgent(context, { target: record.id }, {
        prompt: text,
        reopen: (worktree) => reopenWorktree(context, worktree),
      });
    return { sent_back: results?.[0] ?? null };
  } catch (error) {
    if (!(error instanceof AgentgridError)) throw error;
    return { sent_back: null, warning: `It was not sent back: ${error.message}` };
  }
}

/** Why its turn has not come to an end. A plain command has no turns to tell by. */
function unfinishedTurnOf(observation: PaneObservation): [what: string, remedy: string] | undefined {
  const { status, evidence, isCutShort } = observation;
  if (!isFollowed(observation)) return undefined;
  if (status === "running") {
    return ["is in the middle of a turn", "Use `agentgrid wait` or `agentgrid interrupt` first."];
  }
  if (isCutShort) {
    return [
      "had its last turn cut short",
      "Send it a prompt to continue, or `agentgrid kill` it to merge what it has.",
    ];
  }
  const isAfterTurn = evidence?.kind === "agent" && evidence.lastTurn?.outcome === "completed" &&
    !evidence.workingSubAgents;
  if (status !== "needs-input" || isAfterTurn) return undefined;
  return ["is waiting at a dialog", "Answer that, or `agentgrid kill` it to merge what it has."];
}

/** Half a turn's edits are not work to merge. */
function requireAtRest(context: Context, worktreeAgents: readonly AgentInfo[]): void {
  for (const { label, observation, record, endedAt } of worktreeAgents) {
    const [what, remedy] = record.program.traits.isHeadless && endedAt === null
      ? ["is at work for a dispatch", "Wait for its task, or run `agentgrid dispatch stop`."]
      : (observation && observation.pane.id !== context.tmux.callerPane && unfinishedTurnOf(observation)) || [];
    if (what) throw new AgentgridError("still_working", `${label} ${what}`, { hint: `${remedy} Nothing was changed.` });
  }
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
