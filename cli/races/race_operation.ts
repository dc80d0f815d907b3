import * as z from "zod/mini";
import { LOCAL } from "../hosts/host_status.ts";
import { openGrid } from "../launch/open_grid.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError, type ErrorReport, EXIT, usageError } from "../platform/errors.ts";
import { defineOperation, described, toggle } from "../platform/operation.ts";
import { shellQuote } from "../platform/shell.ts";
import { type View, warningOf, withWarnings } from "../platform/view.ts";
import { clientFor } from "../pools/client.ts";
import { poolsIn, requirePoolName } from "../pools/names.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { listAgents } from "../terminal/registry/agents.ts";
import { agentsIn, requireHeadless, resolveAgents } from "../terminal/windows/agent_lists.ts";
import { gridOfPanes, shapeFor } from "../terminal/windows/layout.ts";
import { BASE, CHECK, CHECK_LIMIT, CHECK_ON, NO_VERIFY, ON, SANDBOX, TRUST } from "../worktrees/inputs.ts";
import { isolate } from "../worktrees/isolate.ts";
import { mergeWorktree } from "../worktrees/merge.ts";
import { errorFor } from "../worktrees/merge_problems.ts";
import { originOf } from "../worktrees/origin.ts";
import { checksOf, rulesFor } from "../worktrees/rules.ts";
import { type Attempt, awaitFinishes, byMerit, judgeAttempt, type Judged } from "./attempts.ts";
import { type Entrant, type Raced, raceOnPools, type Racing } from "./on_pools.ts";
import { rememberRace } from "./past_races.ts";

const MAX_ATTEMPTS = 16;
const LONGEST_LIMIT_SECONDS = 604_800;

interface Race {
  winner: string | null;
  /** The best first. */
  attempts: Attempt[];
  /** Null with --on. */
  grid: string | null;
  merged: boolean;
  /** The base's new tip, after --merge. */
  commit: string | null;
  warning?: string;
  error?: ErrorReport;
}

/** Each has a label that no agent in a worktree has yet. */
async function entrantsFor(
  context: Context,
  lists: readonly string[],
  isElsewhere: boolean,
): Promise<Entrant[]> {
  const agents = agentsIn(lists);
  if (agents.length === 0 || agents.length > MAX_ATTEMPTS) {
    throw usageError(`A race takes 1 to ${MAX_ATTEMPTS} agents`, "For example: --agents claude,codex");
  }
  const taken = (await listAgents(context)).filter(({ worktree }) => worktree).map(({ label }) => label);
  const found = await resolveAgents(context, agents, { cwd: context.cwd, taken, isElsewhere: () => isElsewhere });
  return found.map((entrant, at) => ({ ...entrant, line: agents[at] as string }));
}

async function raceInPanes(
  context: Context,
  entrants: readonly Entrant[],
  racing: Omit<Racing, "pools" | "repository">,
): Promise<Raced & { grid: string }> {
  const { grid, panes, warning } = await openGrid(context, {
    layout: gridOfPanes(shapeFor(entrants.length), entrants.length),
    panes: entrants.map(({ label, program }) => ({ label, program, prompt: racing.prompt })),
    stem: "race",
    isolate: (programs) => isolate(context, programs, racing),
    leavesPrompts: true,
  });
  const startedAt = Date.now();
  context.notice?.(`the race is on in the grid ${grid}; \`agentgrid dash\` shows it`);
  const finishes = await awaitFinishes(context, panes, racing.limitMs);
  return { grid, agents: panes, startedAt, finishes, warnings: warning ? [warning] : [] };
}

function present({ winner, attempts, merged, commit, warning }: Race): View {
  const rows = attempts.map((attempt) => [
    attempt.label,
    attempt.passed
      ? { text: attempt.label === winner ? "WINNER" : "passed", tone: "good" as const }
      : { text: "failed", tone: "bad" as const },
    String(attempt.files_changed),
    String(attempt.lines_changed),
    `${Math.round(attempt.duration_ms / 1000)}s`,
    attempt.reason ?? "",
  ]);
  const next = merged
    ? `Merged ${winner} as ${commit?.slice(0, 7)}.`
    : winner && `To take it: agentgrid merge ${shellQuote(winner)}`;
  return [
    { columns: ["Label", "Result", "Files", "Lines", "Time", "Reason"], rows },
    "",
    ...(next ? [next] : []),
    "Each attempt stays in its worktree: read one with `agentgrid diff`, and remove it with `agentgrid rm -f`.",
    ...warningOf(warning),
  ];
}

export default defineOperation({
  effect: "write",
  details:
    "Each agent gets a worktree and the same prompt. Of the attempts that change something, leave protected files " +
    "alone and pass the check, the smallest wins. With none, the exit code is 1. An agent at a dialog is waited for.",
  input: z.object({
    prompt: described(z.string(), "The task. A plain command finds it in AGENTGRID_PROMPT, and is done when it exits"),
    agents: described(z.array(z.string()), "A comma list of agents or command lines; repeatable"),
    check: CHECK,
    check_limit: CHECK_LIMIT,
    on: ON,
    check_on: CHECK_ON,
    merge: toggle("Merge the winner"),
    squash: toggle("With --merge, make one commit of it"),
    sandbox: SANDBOX,
    no_verify: NO_VERIFY,
    base: BASE,
    time_limit: described(
      z.optional(z.number().check(z.positive(), z.maximum(LONGEST_LIMIT_SECONDS))),
      "Judge after this many seconds, without those that are not done. Each check gets as long",
    ),
    trust: TRUST,
  }),
  needsCleanUp: true,
  commandLine: {
    text: "prompt",
    examples: ['race "fix the parser" --agents claude,codex --check "npm test"'],
  },
  tool: { omits: ["trust", "no_verify", "on", "check_on"], blocks: true },

  async run(context, input): Promise<Race> {
    const prompt = cleanText(input.prompt);
    const origin = await originOf(context, context.cwd, input.base);
    const pools = input.on ? poolsIn(context, input.on, MAX_ATTEMPTS) : [];
    const isRemote = pools.some(({ name }) => name !== LOCAL);
    const entrants = await entrantsFor(context, input.agents, isRemote && !pools.some(({ name }) => name === LOCAL));
    if (isRemote) requireHeadless(entrants, "Leave out --on");
    const check_on = input.check_on === undefined ? undefined : requirePoolName(context, input.check_on);
    const rules = await rulesFor(context, origin, { ...input, check_on });
    const { checkPool } = rules.project;
    if (checkPool) await clientFor(context, checkPool, origin.repository).probe();
    const hasCheck = checksOf(rules).length > 0;
    if (input.merge && !origin.base) {
      throw new AgentgridError(
        "no_base_branch",
        "The race starts from a detached HEAD or a tag, and so has no branch to merge into",
        {
          hint: "Give --base BRANCH, or leave out --merge.",
        },
      );
    }
    if (input.merge && !hasCheck) {
      throw usageError("--merge needs a check", "Give --check CMD, or set `check` in .agentgrid.json.");
    }

    const limitMs = input.time_limit && input.time_limit * 1000;
    const racing = { ...input, prompt, rules, limitMs };
    const { grid, agents, startedAt, finishes, warnings } = isRemote
      ? { grid: null, ...await raceOnPools(context, entrants, { ...racing, pools, repository: origin.repository }) }
      : await raceInPanes(context, entrants, racing);
    const endedAt = Date.now();
    const judged: Judged[] = [];
    for (const agent of agents) {
      const { at, failure } = finishes.get(agent.id) ?? { at: endedAt, failure: "it did not finish in time" };
      const timing = { durationMs: at - startedAt, failure };
      judged.push(await judgeAttempt(context, agent, { rules, squash: input.squash, limitMs, ...timing }));
    }
    const [{ attempt: best, snapshot, verification }] = judged.sort(byMerit) as [Judged];
    const attempts = judged.map(({ attempt }) => attempt);
    const unchecked = hasCheck ? undefined : "No check was given, so any change passes.";
    const race = withWarnings<Race>({
      winner: best.passed ? best.label : null,
      attempts,
      grid,
      merged: false,
      commit: null,
    }, [...warnings, unchecked]);
    rememberRace(context.store, prompt, race.winner, attempts);
    if (!race.winner || !snapshot || !input.merge) return race;

    try {
      const merging = { label: best.label, rules, squash: input.squash, snapshot, earlier: verification };
      const merge = await mergeWorktree(context, snapshot.worktree, merging);
      const error = merge.problem && errorFor(best.label, merge, merge.problem);
      return withWarnings<Race>({
        ...race,
        merged: merge.commit !== null,
        commit: merge.commit,
        ...(error && { error }),
      }, [merge.warning]);
    } catch (error) {
      if (!(error instanceof AgentgridError) || context.signal.aborted) throw error;
      return { ...race, error: error.toJSON() };
    }
  },
  present,
  exitCode: ({ winner, error }) => winner && !error ? EXIT.ok : EXIT.failed,
});
