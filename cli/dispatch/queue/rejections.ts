// Ends an entry that cannot land, or holds it. No prompt asks an agent to run git, since a sandbox may not let it.
import { asAgentgridError } from "../../platform/errors.ts";
import { listOf } from "../../platform/view.ts";
import { cleanText } from "../../terminal/delivery/text.ts";
import type { CheckResult } from "../../worktrees/check.ts";
import { errorFor, promptFor } from "../../worktrees/merge_problems.ts";
import type { Problem } from "../../worktrees/verify.ts";
import { logEvent } from "../events.ts";
import { mergeBaseInto } from "./catch_up.ts";
import { changeEntry, closeEntry, type Entry, openEntry, type Rejected } from "./entries.ts";
import { type Scope, type Target, worktreeOf } from "./scope.ts";

/** Where an agent leaves a commit message, when a hook has refused ours. */
export const MESSAGE_FILE = ".agentgrid-commit-message";
const DETAIL_LENGTH = 1000;
const REASON_LENGTH = 400;
const LISTED = 50;

export interface Fault {
  problem: Problem;
  check?: CheckResult | undefined;
  /** The work passes the check alone, and fails it with one of these: the subjects of commits that landed first. */
  failsWith?: string[] | undefined;
}

function rejected(
  code: string,
  reason: string,
  { check, files = [] }: { check?: CheckResult | undefined; files?: string[] } = {},
): Rejected {
  const line = reason.replace(/\s*[\p{Cc}\u2028\u2029]+\s*/gu, " ").trim();
  return {
    kind: "rejected",
    code,
    reason: line.length > REASON_LENGTH ? `${line.slice(0, REASON_LENGTH).toWellFormed()}…` : line,
    detail: check?.output.slice(-DETAIL_LENGTH).toWellFormed() ?? "",
    files,
  };
}

function bulleted(lines: readonly string[]): string {
  return lines.slice(0, LISTED).map((line) => `- ${line}`).join("\n");
}

function reasonFor({ reverts }: Entry, base: string, { problem, check, failsWith }: Fault): string {
  if (!failsWith) return errorFor(reverts ? "its revert" : "it", { base, check: check ?? null }, problem).message;
  const others = `${failsWith.length > 1 ? "one of " : ""}${listOf(failsWith.map((subject) => `"${subject}"`))}`;
  return `It passes alone, but the check ${
    check?.timed_out ? "hangs" : "fails"
  } together with ${others}, which landed first`;
}

export function promptToResolve(conflicts: readonly string[]): string {
  return conflicts.length > 0
    ? "Resolve the conflict markers in these files, keeping what both sides meant, and end your turn. " +
      `Where a file has no markers, one side has deleted it or it is binary, so leave it as it should be:\n${
        bulleted(conflicts)
      }`
    : "See that your work is still whole, and end your turn.";
}

function promptAbout(base: string, { problem, check, failsWith }: Fault, conflicts: readonly string[]): string {
  const hasBase = `Your worktree now has the latest ${base} in it.`;
  const refused = `[agentgrid] Your work was not merged into ${base}:`;
  const resolve = promptToResolve(conflicts);
  if (problem.code === "conflict") {
    return `[agentgrid] Your work conflicts with ${base}, which has moved on. ${hasBase} ${resolve}`;
  }
  if (problem.isBehindStart) {
    return `${refused} ${problem.detail}:\n${bulleted(problem.files)}\n\n` +
      `${hasBase} Do your task without taking that away.${conflicts.length > 0 ? ` ${resolve}` : ""}`;
  }
  if (!check || (check.hook && !check.hook.includes("msg"))) return promptFor({ base, check: check ?? null }, problem);
  const output = `Its output ends:\n\n${check.output}`;
  if (check.hook) {
    return `${refused} the project's ${check.hook} hook rejects it. If that is for the message, write one ` +
      `that it accepts into the file ${MESSAGE_FILE} at the top of your worktree, which will be used for your work. ` +
      `Leave the hook as it is. ${output}`;
  }
  const fails = check.timed_out ? "does not end within its time limit" : "fails";
  const mend = "Mend the code, and leave the tests as they are.";
  return failsWith
    ? `${refused} it passes the check \`${check.command}\` alone, but it ${fails} together with ` +
      `${failsWith.length > 1 ? "one of these changes" : "this change"}, which landed first:\n${
        bulleted(failsWith)
      }\n\n` +
      `${hasBase} Make both work together. ${mend} ${output}`
    : `${refused} the check \`${check.command}\` ${fails} with it. ${mend} ${output}`;
}

/** Sends work back. If its agent needs the base to mend it, that is first merged into its worktree. */
export async function reject(scope: Scope, entry: Entry, target: Target, fault: Fault): Promise<void> {
  const { context } = scope;
  const { problem, check, failsWith } = fault;
  if (!openEntry(context.store, entry.id)) return;
  const worktree = worktreeOf(scope, entry);
  const result = rejected(problem.code, reasonFor(entry, target.base, fault), { check, files: problem.files });
  if (!worktree) return closeEntry(context.store, entry, result);
  const needsBase = problem.code === "conflict" || problem.isBehindStart || failsWith;
  try {
    const conflicts = needsBase ? await mergeBaseInto(context, worktree, target) : [];
    result.prompt = cleanText(promptAbout(target.base, fault, conflicts));
  } catch (error) {
    context.signal.throwIfAborted();
    result.detail = `${target.base} could not be merged into its worktree: ${asAgentgridError(error).message}`;
  }
  closeEntry(context.store, entry, result);
}

/** Has an entry wait and try again. Only at the end of the dispatch is it rejected, and its agent is never asked. */
function hold({ context: { store }, isLastTry }: Scope, entry: Entry, rejection: Rejected): void {
  if (isLastTry && entry.state !== "moving") {
    return closeEntry(store, entry, { ...rejection, wasHeld: true }, { isGivenUp: true });
  }
  const now = Date.now();
  const isNew = entry.hold?.code !== rejection.code;
  if (isNew) {
    const text = `${entry.task} waits: ${rejection.reason}`;
    logEvent(store, entry.dispatch, { kind: "warning", text, heldTask: entry.task });
  }
  changeEntry(store, entry, { state: "held", hold: rejection, since: isNew ? now : entry.since, tried_at: now });
}

export function holdForOverlap(scope: Scope, entry: Entry, base: string, files: string[]): void {
  const { message } = errorFor("it", { base, check: null }, { code: "overlap", files });
  hold(scope, entry, rejected("overlap", message, { files }));
}

export const BASE_FAILING = "base_failing";

export function holdForBase(scope: Scope, entry: Entry, base: string, check: CheckResult): void {
  const reason = `The check now fails on ${base} itself, so this work cannot be judged: ${check.command}`;
  hold(scope, entry, rejected(BASE_FAILING, reason, { check }));
}

/** Most errors can pass, such as a rebase under way, a locked index or a full disk. */
export function holdForError(scope: Scope, entry: Entry, thrown: unknown): void {
  const { context } = scope;
  context.signal.throwIfAborted();
  if (scope.dispatch.remote?.isPassing(thrown)) throw thrown;
  const { code, message } = asAgentgridError(thrown);
  // The pool for checks has been waited for already. No other work could pass either, so the run stops.
  if (code === "pool_down") throw thrown;
  if (code === "worktree_missing") return closeEntry(context.store, entry, rejected(code, message));
  // Its commit may be what is wrong, if `git gc` has pruned it.
  if (entry.state !== "moving") changeEntry(context.store, entry, { built: null });
  hold(scope, entry, rejected(code, message));
}
