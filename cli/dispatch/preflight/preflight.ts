// Looks for what would waste the night, before any agent starts.
import type { Context } from "../../platform/context.ts";
import { freeBytesIn } from "../../platform/disk_space.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { SANDBOXED } from "../../platform/worktree_records.ts";
import { upstreamWarning } from "../../worktrees/base_branch.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import { warningOfNoProjectFile } from "../../worktrees/project_proposal.ts";
import { checksOf } from "../../worktrees/rules.ts";
import { warningsOfPools } from "../pools/preflight.ts";
import { checkRemote, warningsOfPushes } from "../pulls/preflight.ts";
import { checkBase } from "../queue/queue.ts";
import type { Settings } from "../settings.ts";
import type { Means } from "../steps/scope.ts";
import { worksHere } from "../team.ts";
import { checkAgent, checkReader } from "./agents.ts";
import type { Finding } from "./finding.ts";
import { warningOfUncommitted } from "./uncommitted.ts";

const MEGABYTE = 1024 * 1024;
/** For logs, transcripts and git's objects. */
const SPARE_BYTES = 100 * MEGABYTE;
const BLOCK_BYTES = 4096;
const OUTPUT_LENGTH = 1000;

async function checkDisk(context: Context, { origin }: Means, worktrees: number): Promise<Finding[]> {
  const listing = await gitAtHome(context, origin).fields(["ls-tree", "-r", "-l", "-z", origin.base_commit]);
  const checkout = listing.reduce((sum, line) => sum + (Number(line.split(/\s+/, 4)[3]) || 0) + BLOCK_BYTES, 0);
  // One more is for the check.
  const needs = [[context.state.root, SPARE_BYTES + (worktrees + 1) * checkout], [
    origin.repository,
    SPARE_BYTES,
  ]] as const;
  const short = needs.find(([folder, bytes]) => freeBytesIn(folder) < bytes);
  if (!short) return [];
  const [free, needed] = [freeBytesIn(short[0]), short[1]].map((bytes) => Math.ceil(bytes / MEGABYTE));
  return [{
    level: "refuse",
    code: "disk_full",
    message: `The disk of ${short[0]} has ${free} MB free, and the run needs at least ${needed} MB`,
    hint: "Make room on it. `agentgrid gc` removes old worktrees, and a lower --parallel needs fewer.",
  }];
}

/** A plain command has no transcript to count from. */
function checkBudget({ maxCost, maxTokens }: Settings, { team }: Means): Finding[] {
  const uncounted = [...team].filter(([, { adapter }]) => !adapter?.history).map(([label]) => label);
  if ((maxCost === null && maxTokens === null) || uncounted.length === 0) return [];
  const message = `What ${uncounted.join(", ")} uses cannot be known, and so does not count against the budget`;
  return [{ level: "unknown", code: "uncounted", message, hint: "Set a limit with its provider." }];
}

/** All but the check of the base, which can take long. `tasks` is how many there are to do. */
export async function checkSetUp(
  context: Context,
  settings: Settings,
  means: Means,
  tasks: number,
): Promise<Finding[]> {
  const { root, allow, isHeadless, reviewer, parallel, merges } = settings;
  const ofAgents = [...means.team].map(([label, program]) =>
    label === reviewer?.label
      ? checkReader(context, program, root)
      : worksHere(settings)
      ? checkAgent(context, program, { root, allow: allow ?? undefined, isHeadless })
      : []
  );
  const findings = [
    ...(await Promise.all(ofAgents)).flat(),
    // Work that is not merged keeps its worktree.
    ...await checkDisk(context, means, merges ? Math.min(tasks, 2 * parallel) : tasks),
    ...checkBudget(settings, means),
    ...await checkRemote(context, settings),
  ];
  return [...new Map(findings.map((finding) => [finding.message, finding])).values()];
}

/** With `dispatch`, the result is remembered for that run. */
export async function checkOnBase(context: Context, { origin, rules }: Means, dispatch?: string): Promise<Finding[]> {
  context.progress(`Checking ${origin.base ?? "the base"} before any agent starts`);
  const check = await checkBase(context, { home: origin, commit: origin.base_commit, rules, dispatch });
  if (!check || check.passed) return [];
  const output = check.output.slice(-OUTPUT_LENGTH).toWellFormed();
  const [code, what] = check.command === rules.project.setup
    ? ["setup_failed", "set-up"]
    : ["base_check_failed", "check"];
  const uncommitted = await warningOfUncommitted(context, origin);
  return [{
    level: "refuse",
    code,
    message: `The ${what} already fails on ${
      origin.base ?? "the base"
    }, so no task could pass: ${check.command}\n${output}`.trim(),
    hint:
      "Mend that first. It runs in a fresh worktree, which has only what is committed and what .agentgrid.json sets up." +
      (uncommitted ? ` ${uncommitted}` : "") +
      (rules.sandboxed === SANDBOXED.local
        ? " With --allow all it also runs in the local sandbox. --no-sandbox runs it, and so the agents' code, with your rights."
        : ""),
  }];
}

export function refuseFor(findings: readonly Finding[]): void {
  const [first, ...others] = findings.filter(({ level }) => level === "refuse");
  if (!first) return;
  throw new AgentgridError(first.code, [first, ...others].map(({ message }) => message).join("\n"), {
    hint: `${
      [...new Set([first, ...others].map(({ hint }) => hint))].join(" ")
    } Nothing was started. --no-preflight starts all the same.`,
  });
}

export function sentencesOf(findings: readonly Finding[]): string[] {
  return findings.map(({ message, hint }) => `${message.split("\n", 1)[0]?.replace(/\.$/, "")}. ${hint}`);
}

/** What is worth knowing, and stops nothing. */
export async function warningsFor(context: Context, settings: Settings, means: Means): Promise<string[]> {
  const { origin, rules } = means;
  const { remote, startsFrom } = settings;
  const start = remote ? undefined : startsFrom ?? origin.base;
  return [
    warningOfNoProjectFile(origin),
    await warningOfUncommitted(context, origin),
    checksOf(rules).length === 0 && "No check was given, so all work that changes something passes.",
    start && await upstreamWarning(gitAtHome(context, origin), start),
    ...await warningsOfPushes(context, settings),
    ...warningsOfPools(settings, means),
  ].filter((warning) => typeof warning === "string");
}
