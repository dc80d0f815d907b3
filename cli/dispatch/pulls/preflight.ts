// Looks for what would keep a run from pushing, and says what it would push.
import { ForgeError } from "../../forge/forge.ts";
import { openNamedRemote } from "../../forge/remote.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { Git } from "../../platform/git/client.ts";
import type { Finding } from "../preflight/finding.ts";
import type { Settings } from "../settings.ts";
import type { RemoteTerms } from "./state.ts";

async function findObstacles(
  context: Context,
  settings: Settings,
  { name, base, mode }: RemoteTerms,
): Promise<Finding[]> {
  const refuse = (code: string, message: string, hint: string): Finding[] => [{ level: "refuse", code, message, hint }];
  const remote = await openNamedRemote(context, settings.root, name);
  const { forge } = remote;
  if (forge && mode !== "push") {
    const user = await forge.user();
    if (!await forge.canPush(user)) {
      return refuse(
        "cannot_push",
        `${user} may not push to ${name}`,
        "Log in as somebody who may, or ask for the right.",
      );
    }
  }
  const tip = await remote.tipOf(base);
  if (!tip && mode !== "push") {
    return refuse(
      "unknown_base",
      `${name} has no branch ${base} to start from`,
      "Push it, or name another with --base.",
    );
  }
  await remote.checkPush();
  // Pushing the base needs git's login alone.
  if (mode === "each" || !await forge?.isProtected(settings.base).catch(() => false)) return [];
  return [{
    level: "unknown",
    code: "protected_branch",
    message: `${name}/${settings.base} is protected, and may refuse the push`,
    hint: "If it does, the tasks are blocked with their work kept. --pr opens pull requests instead.",
  }];
}

export async function checkRemote(context: Context, settings: Settings): Promise<Finding[]> {
  if (!settings.remote) return [];
  return await findObstacles(context, settings, settings.remote).catch((error) => {
    if (context.signal.aborted || !(error instanceof AgentgridError)) throw error;
    const level = error instanceof ForgeError && error.fault === "rate_limited" ? "unknown" : "refuse";
    return [{ level, code: error.code, message: error.message, hint: error.hint }];
  });
}

async function unpushedOn(git: Git, branch: string, { name }: RemoteTerms): Promise<string | undefined> {
  const { stdout } = await git.attempt([
    "rev-list",
    "--count",
    `refs/heads/${branch}`,
    "--not",
    `--remotes=${name}`,
    "--",
  ]);
  const count = Number(stdout);
  return count > 0 ? `${branch} has ${count} ${count === 1 ? "commit" : "commits"} that ${name} lacks` : undefined;
}

/** What becomes of the user's own commits. */
export async function warningsOfPushes(context: Context, { root, remote, base }: Settings): Promise<string[]> {
  if (!remote) return [];
  const git = new Git(context, root);
  const pushed = remote.mode !== "each" && await unpushedOn(git, base, remote);
  const left = (remote.mode === "each" || base !== remote.base) && await unpushedOn(git, remote.base, remote);
  return [
    pushed && `${pushed}, which will be pushed with the first batch.`,
    left && `${left}. The work starts from ${remote.name}/${remote.base}, without them.`,
  ].filter((warning) => typeof warning === "string");
}

/** For `--dry-run`. Null if nothing would be pushed. */
export function pushesOf({ remote, base }: Settings): string | null {
  if (!remote) return null;
  const { name } = remote;
  return {
    each: `A branch agentgrid/… would be pushed to ${name} for each task that passes, for a pull request into ` +
      `${remote.base}, or into the branch of the task that it depends on.`,
    push: `${base} would be pushed to ${name} after each batch that passes.`,
    gather:
      `${base} would be pushed to ${name} after each batch that passes, for one pull request into ${remote.base}.`,
  }[remote.mode];
}
