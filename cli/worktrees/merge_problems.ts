// What stopped a merge, in words for the person and for the agent.
import type { ErrorReport } from "../platform/errors.ts";
import { shellLine } from "../platform/shell.ts";
import { listOf } from "../platform/view.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import type { Merge } from "./merge.ts";
import type { Problem } from "./verify.ts";

type Attempted = Pick<Merge, "base" | "check">;

export function errorFor(label: string, { base, check }: Attempted, { code, files, detail }: Problem): ErrorReport {
  const sendBack = "Nothing was changed. --send-back hands this to the agent.";
  const [message, hint] = {
    conflict: [`${label} conflicts with ${base} in ${listOf(files)}`, sendBack],
    check_failed: check?.timed_out
      ? [
        `The ${check.hook ? `${check.hook} hook` : "check"} was stopped at its time limit, with ${label} merged${
          check.hook ? "" : `: ${check.command}`
        }`,
        `${sendBack} If it needs longer, pass --check-limit.`,
      ]
      : check?.hook
      ? [
        `The ${check.hook} hook rejects the work of ${label} (exit code ${check.exit_code})`,
        `${sendBack} A person may pass ${check.hook === "commit-msg" ? "--message, --squash or " : ""}--no-verify.`,
      ]
      : [`The check fails with ${label} merged (exit code ${check?.exit_code}): ${check?.command}`, sendBack],
    work_changed: [`The work of ${label} has changed since that diff`, "Nothing was merged. Read the diff again."],
    protected: [
      `${label} changes protected files: ${listOf(files)}`,
      "Nothing was changed. Read them with `agentgrid diff`; a person can then pass --allow-protected.",
    ],
    overlap: [
      `The merge would write over your uncommitted ${listOf(files)}`,
      "Nothing was changed. Commit or stash those first.",
    ],
    unfinished: [`${label} cannot be merged yet: ${detail}${files.length > 0 ? ` (${listOf(files)})` : ""}`, sendBack],
  }[code] as [string, string];
  return { code, message, hint };
}

export function promptFor({ base, check }: Attempted, problem: Problem): string {
  const { code, files, detail, oldBase, isBehindStart } = problem;
  const list = files.slice(0, 50).map((path) => `- ${path}`).join("\n");
  const mergeBase = `\`${shellLine(["git", ...(oldBase ? ["rebase", "--onto", base, oldBase] : ["merge", base])])}\``;
  const remedy = check?.hook?.includes("msg")
    ? "Commit your work yourself, and reword your commits, so that it accepts every message"
    : "Mend the code";
  const task = {
    conflict: `it conflicts in these files:\n${list}\n\nCommit your work, run ${mergeBase}, and resolve the conflicts.`,
    work_changed: "it has changed since it was read.",
    check_failed: check?.hook
      ? `the project's ${check.hook} hook rejects it. ${remedy}, and leave the hook as it is. Its output ends:\n\n${check.output}`
      : `the check \`${check?.command}\` fails on the merged result. Mend the code, and leave the tests as they are. ` +
        `If it passes for you, commit and run ${mergeBase} first. Its output ends:\n\n${check?.output}`,
    protected:
      `it changes protected files:\n${list}\n\nPut them back as they were, and do the work without changing them.`,
    overlap: `the user has uncommitted edits in these files:\n${list}\n\nDo not touch the user's checkout. ` +
      "If your work can do without changing them, put them back; otherwise say so.",
    unfinished: `${detail}. ${
      isBehindStart ? `Commit your work, and run ${mergeBase}` : "Please finish or undo that"
    }.\n${list}`,
  }[code];
  return cleanText(`[agentgrid] Your work was not merged into ${base}: ${task}`);
}
