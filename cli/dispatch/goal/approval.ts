// Shows the plan to the person at the terminal, who may edit it. Each edit is stored at once, valid or not.
import { select } from "@clack/prompts";
import { stringify } from "yaml";
import type { Context } from "../../platform/context.ts";
import { messageOf } from "../../platform/errors.ts";
import { replaceFile } from "../../platform/files.ts";
import { runInForeground } from "../../platform/programs.ts";
import { makeScratchFolder } from "../../platform/scratch_folder.ts";
import { readSmallFile } from "../../platform/settings_file.ts";
import { fieldsInYaml } from "../../platform/settings_yaml.ts";
import { shellQuote } from "../../platform/shell.ts";
import { warningOf } from "../../platform/view.ts";
import type { FullScope } from "../steps/scope.ts";
import { type Goal, storeGoal } from "./goals.ts";
import { inOrder } from "./overlaps.ts";
import { type Proposal, proposalOf } from "./proposal.ts";
import { presentProposal } from "./views.ts";

const HEADER = `# Change, add or remove tasks, then save and quit. You see the plan again before anything runs.
# Each task needs an id, a title, acceptance criteria and its files. Tasks that share a file do not run at once.

`;

export type Decision = "run" | "merge" | "later" | "discard";

/** The text as it was saved, and the editor's exit code. */
async function edited(context: Context, text: string): Promise<{ text: string; code: number }> {
  const { env, cwd, state } = context;
  await using folder = await makeScratchFolder(context, `${state.root}/run`);
  const path = `${folder.path}/plan.yaml`;
  replaceFile(path, text);
  // As for git, the variable may hold arguments too.
  const args = ["-c", `${env.VISUAL || env.EDITOR || "vi"} ${shellQuote(path)}`];
  const code = await runInForeground("/bin/sh", { args, env, cwd });
  return { text: readSmallFile(path) ?? text, code };
}

/** Also says why an edit was not taken. */
async function edit(context: Context, goal: Goal): Promise<{ goal: Goal; problem?: string }> {
  const { tasks, note } = goal.proposal as Proposal;
  const before = goal.draft ?? HEADER + stringify({ tasks }, { lineWidth: 100 }).replace(/\n(?= {2}- id:)/g, "\n\n");
  const { text, code } = await edited(context, before);
  const kept = text === before ? goal : { ...goal, draft: text };
  if (code !== 0) return { goal: kept, problem: `The editor exited with code ${code}. $VISUAL or $EDITOR names it.` };
  try {
    const proposal = { ...proposalOf(fieldsInYaml(text, "The plan").values), note };
    return { goal: { ...goal, proposal, draft: undefined } };
  } catch (error) {
    return { goal: kept, problem: messageOf(error) };
  }
}

export async function askUser({ context, board, run, means }: FullScope, stored: Goal): Promise<Decision> {
  const { settings } = run;
  let goal = stored;
  for (let problem: string | undefined;;) {
    const proposal = goal.proposal as Proposal;
    const mayMerge = !settings.merges && !settings.remote && means.origin.base !== null;
    const waits = inOrder(proposal.tasks).some(({ depends_on, shares }) => depends_on.length + shares.length > 0);
    await context.show?.(problem ? warningOf(problem) : presentProposal(proposal));
    const isDraft = goal.draft !== undefined;
    const choice = await select<Decision | "edit" | "undo">({
      message: isDraft ? "Your edit is kept, but cannot be run as it is." : "Run this plan?",
      signal: context.signal,
      options: [
        ...isDraft ? [{ value: "edit", label: "Go on editing" }, { value: "undo", label: "Drop the edit" }] as const : [
          {
            value: "run",
            label: "Run it",
            ...(mayMerge &&
              { hint: `finished tasks wait for you to merge them${waits ? ", and so do those after them" : ""}` }),
          },
          ...mayMerge
            ? [{ value: "merge", label: `Run it, and merge what passes into ${means.origin.base}` }] as const
            : [],
          { value: "edit", label: "Edit it" },
        ] as const,
        { value: "later", label: "Not now", hint: "`agentgrid dispatch resume` shows it again" },
        { value: "discard", label: "Discard it" },
      ],
    });
    if (typeof choice === "symbol") return "later";
    if (choice !== "edit" && choice !== "undo") return choice;
    ({ goal, problem } = choice === "edit"
      ? await edit(context, goal)
      : { goal: { ...goal, draft: undefined }, problem: undefined });
    storeGoal(board.store, run.id, goal);
    context.signal.throwIfAborted();
  }
}
