// Shows the plan to the person at the terminal, who may edit it. Each edit is stored at once, valid or not.
import { type Option, select } from "@clack/prompts";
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
import { type Proposal, proposalOf } from "./proposal.ts";
import { refuseProtected } from "./protected.ts";
import { presentProposal } from "./views.ts";

const HEADER = `# Change, add or remove tasks, then save and quit. Nothing runs before you have
# seen the plan again. Each task needs an id, a title, acceptance criteria and
# its files. Tasks that share a file do not run at once.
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

interface Edited {
  goal: Goal;
  /** Why the edit was not taken. */
  problem?: string | undefined;
}

async function edit({ context, means }: FullScope, goal: Goal): Promise<Edited> {
  const { tasks, note } = goal.proposal as Proposal;
  const before = goal.draft ?? HEADER + stringify({ tasks }, { lineWidth: 76 }).replace(/\n(?= {2}- id:)/g, "\n\n");
  const { text, code } = await edited(context, before);
  const kept = text === before ? goal : { ...goal, draft: text };
  if (code !== 0) return { goal: kept, problem: `The editor exited with code ${code}. $VISUAL or $EDITOR names it.` };
  try {
    const proposal = { ...proposalOf(fieldsInYaml(text, "The plan").values), note };
    await refuseProtected(context, means, proposal);
    return { goal: { ...goal, proposal, draft: undefined } };
  } catch (error) {
    return { goal: kept, problem: messageOf(error) };
  }
}

type Choice = Decision | "edit" | "undo";

function optionsFor({ run: { settings }, means: { origin } }: FullScope, { draft }: Goal): Option<Choice>[] {
  const endings: Option<Choice>[] = [
    { value: "later", label: "Not now", hint: "`agentgrid dispatch resume` shows it again" },
    { value: "discard", label: "Discard it" },
  ];
  if (draft !== undefined) {
    return [{ value: "edit", label: "Go on editing" }, { value: "undo", label: "Drop the edit" }, ...endings];
  }
  const runs: Option<Choice>[] = settings.merges || settings.remote || origin.base === null
    ? [{ value: "run", label: "Run it" }]
    : [
      { value: "run", label: "Run it", hint: "each finished task waits for you to merge it" },
      { value: "merge", label: `Run it, and merge what passes into ${origin.base}` },
    ];
  return [...runs, { value: "edit", label: "Edit it" }, ...endings];
}

export async function askUser(scope: FullScope, stored: Goal): Promise<Decision> {
  const { context, board, run } = scope;
  for (let { goal, problem }: Edited = { goal: stored };;) {
    await context.show?.(problem ? warningOf(problem) : presentProposal(goal.proposal as Proposal));
    const choice = await select({
      message: goal.draft === undefined ? "Run this plan?" : "Your edit is kept, but cannot be run as it is.",
      options: optionsFor(scope, goal),
      signal: context.signal,
    });
    if (typeof choice === "symbol") return "later";
    if (choice !== "edit" && choice !== "undo") return choice;
    ({ goal, problem } = choice === "edit" ? await edit(scope, goal) : { goal: { ...goal, draft: undefined } });
    storeGoal(board.store, run.id, goal);
    context.signal.throwIfAborted();
  }
}
