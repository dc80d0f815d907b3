// What a dispatch was told. It is stored with the run, so that `dispatch resume` needs no flags.
import * as z from "zod/mini";
import { type Allowance, ALLOWANCES } from "../agents/allowance.ts";
import { commandLineOnly, described, optionalText, toggle } from "../platform/operation.ts";
import type { Environment } from "../platform/state_folder.ts";
import { MAX_SLOTS } from "../pools/names.ts";
import { BASE, CHECK, CHECK_LIMIT, CHECK_ON, NO_VERIFY, ON, SANDBOX, TRUST } from "../worktrees/inputs.ts";
import type { RuleInputs } from "../worktrees/rules.ts";
import type { Member, Terms } from "./policy/state.ts";

export const DEFAULT_LIMITS = { turn: "2h", stall: "15m", ci: "1h" } as const;

export const BUDGET = {
  max_tokens: described(z.optional(z.int().check(z.positive())), "Stop once this run's agents have used so many"),
  max_cost: described(z.optional(z.number().check(z.positive())), "Stop once they have cost so many US dollars"),
};

export const RUN_ID = optionalText("A dispatch's id (default: this project's latest)");
export const DETACH = toggle("Return at once, and let the run outlive the terminal");
export const NO_PREFLIGHT = toggle("Start although the checks before a run find a fault");

export const YES = toggle("Run a goal's plan without showing it first");

export const INPUT = z.object({
  agents: described(
    z._default(z.array(z.string()), []),
    "A comma list of agents or command lines; repeatable. --goal and --plan have a default",
  ),
  parallel: described(
    z.optional(z.int().check(z.positive(), z.maximum(MAX_SLOTS))),
    "How many agents work at once (default: one for each of --agents)",
  ),
  on: ON,
  goal: optionalText("Have a planner turn this into tasks, and compare the result with it at the end"),
  goal_file: optionalText("Read the goal from this file"),
  planner: optionalText("The agent or command that plans the goal (default: the first of --agents that can)"),
  yes: YES,
  plan: optionalText("First import this file or folder, as `board import` does"),
  check: CHECK,
  check_on: CHECK_ON,
  merge: toggle("Merge each task that passes, instead of leaving it in `review`"),
  squash: toggle("With --merge, make one commit of each"),
  branch: optionalText("With --merge, merge into this branch, and leave the checkout alone"),
  pr: commandLineOnly(toggle("Open a pull request for each task that passes, or one for --branch, and follow it")),
  push: commandLineOnly(toggle("With --merge, push the base after each batch")),
  watch: commandLineOnly(toggle("Go on following pull requests, and taking tasks and issues, until stopped")),
  label: commandLineOnly(optionalText("Take the open issues that have this label")),
  ci_limit: commandLineOnly(
    optionalText(`Without --watch, the longest wait for CI or for the remote (default ${DEFAULT_LIMITS.ci})`),
  ),
  reviewer: optionalText("An agent or command that reads each task's diff, and approves it or asks for changes"),
  allow: commandLineOnly(
    described(z.optional(z.enum(ALLOWANCES)), "Let agents edit their worktrees, or run anything inside the sandbox"),
  ),
  allow_protected: commandLineOnly(toggle("Let tasks change existing tests and other protected files")),
  retries: described(
    z._default(z.int().check(z.minimum(0)), 2),
    "How often a failure goes back to the agent (default 2)",
  ),
  turn_limit: optionalText(
    `The longest that a turn may take, in seconds or like 90s, 10m, 2h (default ${DEFAULT_LIMITS.turn})`,
  ),
  stall_limit: optionalText(`The longest with no sign of progress (default ${DEFAULT_LIMITS.stall})`),
  check_limit: CHECK_LIMIT,
  ...BUDGET,
  headless: toggle("Run the agents without panes"),
  detach: DETACH,
  dry_run: toggle("Change nothing, and show the order of work and who would take what"),
  no_preflight: NO_PREFLIGHT,
  sandbox: SANDBOX,
  no_sandbox: commandLineOnly(toggle("With --allow all, run the check outside the local sandbox")),
  no_verify: NO_VERIFY,
  base: BASE,
  trust: TRUST,
});

export type Input = z.output<typeof INPUT>;

export interface StoredMember extends Member {
  /** As it was given, but with secrets masked. */
  line: string;
  /** The variables that say where its files are. */
  settings: Environment;
}

/** It is stored as JSON, so its keys must not change. */
export interface Settings extends Terms {
  agents: StoredMember[];
  reviewer: StoredMember | null;
  /** The work tree that it was started in. */
  root: string;
  /** As it was given, or else the branch that was checked out, or the commit of a detached HEAD. */
  base: string;
  /** With `--branch`, that is the `base`, and is made from this. */
  startsFrom?: string | undefined;
  /** Of the tmux server that its panes are on. */
  socket: string;
  rules: Omit<RuleInputs, "trust">;
  /** An agent started it, and so its rights are those of a lead, whoever resumes it. */
  isByLead: boolean;
  squash: boolean;
  allow: Allowance | null;
  isHeadless: boolean;
  skipsPreflight: boolean;
  /** What the run had used when it was last given a budget. */
  spentBefore: { tokens: number; cost: number };
}
