// What the flags about branches and remotes ask for.
import { isLead } from "../../agents/caller.ts";
import { lastIssueFilter } from "../../board/issues.ts";
import { boardOf } from "../../board/items.ts";
import { openRemote } from "../../forge/remote.ts";
import type { Context } from "../../platform/context.ts";
import { requireLimit } from "../../platform/duration.ts";
import { AgentgridError, EXIT, refusal, usageError } from "../../platform/errors.ts";
import { Git } from "../../platform/git/client.ts";
import { checkBranchName, type Origin, originOf } from "../../worktrees/origin.ts";
import { DEFAULT_LIMITS, type Input, type Settings } from "../settings.ts";
import { lastFetched } from "./ground.ts";

type Outgoing = Pick<Settings, "remote" | "watches" | "label" | "startsFrom"> & Partial<Pick<Settings, "base">>;

/** Only a person may start what pushes, or take it up again with the tasks that an agent may have added. */
export function refuseLead(context: Context, what: string): void {
  if (!isLead(context)) return;
  throw new AgentgridError("needs_person", `Only the user may ${what}`, {
    hint: "Ask the user to run this themselves.",
    exitCode: EXIT.needsPerson,
  });
}

export function checkFlags(context: Context, { merge, pr, push, branch, label, ci_limit }: Input): void {
  const mistakes: [unknown, string, string][] = [
    [pr && push, "--pr and --push cannot be used together", "--pr pushes its own branches. Leave out --push."],
    [branch !== undefined && !merge, "--branch needs --merge", "It names the branch that tasks are merged into."],
    [push && !merge, "--push needs --merge", "It pushes what is merged. For a pull request for each task, use --pr."],
    [
      pr && merge && branch === undefined,
      "--merge with --pr needs --branch",
      "Add --branch NAME for one pull request for the whole run, or leave out --merge for one for each task.",
    ],
    [label?.trim() === "", "The label is empty", "For example: --label agent"],
    [ci_limit !== undefined && !pr && !push, "--ci-limit needs --pr or --push", "Leave it out."],
  ];
  const [, message, hint] = mistakes.find(([isMade]) => isMade) ?? [];
  if (message && hint) throw usageError(message, hint);
  if (pr || push) refuseLead(context, "have work pushed");
}

async function checkOwnBranch(context: Context, origin: Origin, branch: string): Promise<void> {
  await checkBranchName(context, origin, branch);
  const names = await new Git(context, origin.root).lines([
    "for-each-ref",
    "--format=%(refname:lstrip=2)",
    "refs/heads",
  ]);
  const clash = [...names, "agentgrid/"].find((name) => name.startsWith(`${branch}/`) || branch.startsWith(`${name}/`));
  if (clash) {
    throw usageError(`A branch ${branch} cannot exist beside ${clash.replace(/\/$/, "/…")}`, "Use another name.");
  }
  if (branch !== origin.base) return;
  throw usageError(
    `--branch ${branch} is the branch that the work starts from`,
    "Use another name, or another --base.",
  );
}

export async function outgoingOf(context: Context, input: Input, origin: Origin): Promise<Outgoing> {
  const { pr, push, branch, watch, ci_limit = DEFAULT_LIMITS.ci } = input;
  const label = input.label?.trim() ?? (watch ? lastIssueFilter(boardOf(context))?.label : undefined);
  if (branch !== undefined) await checkOwnBranch(context, origin, branch);
  const local = {
    watches: watch,
    label,
    ...(branch !== undefined && { base: branch, startsFrom: origin.base ?? input.base ?? origin.base_commit }),
  };
  if (!pr && !push && label === undefined) return local;
  const limitMs = requireLimit("--ci-limit", ci_limit);
  const { name, forge } = await openRemote(context, origin.root, origin.base);
  if (label !== undefined && !forge) {
    throw refusal(
      "no_forge",
      `${name} is on neither GitHub nor Gitea, so it has no issues to take`,
      "Leave out --label.",
    );
  }
  if (!pr && !push) return local;
  const base = origin.base ?? (input.base?.startsWith(`${name}/`) ? input.base.slice(name.length + 1) : undefined);
  if (!base) {
    throw refusal(
      "no_base_branch",
      "The work starts from no branch, so it has none to go into",
      "Name one with --base.",
    );
  }
  const mode = push ? "push" : branch === undefined ? "each" : "gather";
  return {
    ...local,
    ...(branch !== undefined && { startsFrom: base }),
    remote: { mode, name, base, ciLimitMs: limitMs === Infinity ? null : limitMs },
  };
}

/** Where new work would start, as far as is known without asking the remote or making a branch. */
export async function originFor(
  context: Context,
  settings: Pick<Settings, "root" | "base" | "remote" | "startsFrom">,
  known?: Origin,
): Promise<Origin> {
  const { root, base, remote, startsFrom } = settings;
  if (startsFrom === undefined) {
    const origin = known ?? await originOf(context, root, base);
    const tip = remote?.mode === "each" && await lastFetched(context, settings, remote.base);
    return tip ? { ...origin, base_commit: tip } : origin;
  }
  const start = await new Git(context, root).commitOf(`refs/heads/${base}`) ??
    await lastFetched(context, settings, base) ?? await lastFetched(context, settings, startsFrom);
  return { ...await originOf(context, root, start ?? startsFrom), base };
}
