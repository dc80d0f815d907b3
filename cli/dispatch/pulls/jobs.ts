// The jobs that reach the remote, as the executor sees them.
import { messageOf } from "../../platform/errors.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import { log } from "../apply.ts";
import type { Job } from "../policy/state.ts";
import { firstLine } from "../policy/transitions.ts";
import { type PushedBase, type QueueOwner, takeInRemote } from "../queue/queue.ts";
import type { FullScope } from "../steps/scope.ts";
import { isOutage, withRemote } from "./access.ts";
import { pollGathered, publishGathered } from "./gathered.ts";
import { groundOfTask, lastFetched } from "./ground.ts";
import { takeIssues } from "./issues.ts";
import { pollAttempt } from "./poll.ts";
import { publishAttempt } from "./publish.ts";
import { changeGathered } from "./rows.ts";
import { syncAttempt } from "./sync.ts";

function pushedBaseOf(scope: FullScope, branch: string): PushedBase {
  const { skipsHooks } = scope.means.rules;
  return {
    fetch: () => withRemote(scope, (remote) => remote.fetch(branch), { isPartial: true }),
    async push(commit): Promise<boolean> {
      const isPushed = await withRemote(scope, (remote) => remote.push({ branch, commit, skipsHooks })) === "pushed";
      if (isPushed) log(scope, { kind: "base_pushed", branch, commit });
      return isPushed;
    },
    isPassing: isOutage,
  };
}

export function queueOwnerOf(scope: FullScope): QueueOwner {
  const { run: { id, settings: { squash, remote } }, means: { origin } } = scope;
  return {
    id,
    home: origin,
    base: origin.base,
    squash,
    groundOf: ({ task, reverts }) => reverts ? {} : groundOfTask(scope, task),
    remote: remote && remote.mode !== "each" && origin.base ? pushedBaseOf(scope, origin.base) : undefined,
  };
}

export function performPullJob(scope: FullScope, job: Exclude<Job, { kind: "queue" | "goal" }>): Promise<void> {
  if (job.kind === "run") {
    if (job.action === "issues") return takeIssues(scope);
    return job.action === "poll" ? pollGathered(scope) : publishGathered(scope, queueOwnerOf(scope));
  }
  return (job.kind === "sync" ? syncAttempt : job.kind === "publish" ? publishAttempt : pollAttempt)(
    scope,
    job.attempt,
  );
}

/** What fails here is met again, and dealt with, when work is to land. */
async function ifPossible(scope: FullScope, work: () => Promise<unknown>): Promise<void> {
  await work().catch((error) => {
    scope.context.signal.throwIfAborted();
    const text = `The remote's latest work was not taken in: ${firstLine(messageOf(error))}`;
    if (!isOutage(error)) log(scope, { kind: "warning", text });
  });
}

/** Before the base is checked: makes the branch of `--branch`, and has new work start from the remote's latest. */
export async function setUpBase(scope: FullScope): Promise<void> {
  const { context, run: { settings }, means, means: { rules } } = scope;
  const { remote, base, startsFrom } = settings;
  if (!remote && startsFrom === undefined) return;
  const git = gitAtHome(context, means.origin);
  const ref = `refs/heads/${base}`;
  const fetch = async (branch: string): Promise<string | undefined> => {
    let tip = await lastFetched(context, settings, branch);
    if (remote) {
      await ifPossible(
        scope,
        () => withRemote(scope, async (one) => tip = await one.fetch(branch), { isPartial: true }),
      );
    }
    return tip;
  };
  if (remote?.mode === "each") {
    means.origin = { ...means.origin, base_commit: await fetch(remote.base) ?? means.origin.base_commit };
    return;
  }
  if (startsFrom !== undefined && !await git.commitOf(ref)) {
    const existing = await fetch(base);
    const start = existing ?? (remote && await fetch(startsFrom)) ?? means.origin.base_commit;
    if (remote && !existing) changeGathered(scope, { isOwn: true });
    await git.run(["update-ref", "--create-reflog", "-m", "agentgrid: new", ref, start, ""]);
  }
  if (remote?.mode === "gather") await ifPossible(scope, () => pollGathered(scope));
  await ifPossible(scope, () => takeInRemote({ context, dispatch: queueOwnerOf(scope), rules, git }));
  means.origin = { ...means.origin, base_commit: await git.line(["rev-parse", "--verify", ref]) };
}
