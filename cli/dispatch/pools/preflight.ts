// What would waste the night on a run's pools.
import { LOCAL } from "../../hosts/host_status.ts";
import { type Context, derive } from "../../platform/context.ts";
import { readText, statOf } from "../../platform/files.ts";
import { clientFor } from "../../pools/client.ts";
import { limitOf } from "../../pools/jobs.ts";
import { PoolError } from "../../pools/pool.ts";
import { tryPool } from "../../pools/trial.ts";
import type { Finding } from "../preflight/finding.ts";
import type { Settings } from "../settings.ts";
import type { Means } from "../steps/scope.ts";

/** For a job to begin. A cluster may first have to add a node, and pull the image. */
const TRIAL_MS = 3 * 60_000;

export function remotePoolsOf({ pools = [] }: Pick<Settings, "pools">): string[] {
  return pools.map(({ name }) => name).filter((name) => name !== LOCAL);
}

export function allPoolsOf(settings: Settings): string[] {
  return [...new Set([...remotePoolsOf(settings), settings.rules.check_on ?? LOCAL])].filter((name) => name !== LOCAL);
}

async function findingsOn(
  context: Context,
  settings: Settings,
  means: Means,
  pool: string,
  tries: boolean,
): Promise<Finding[]> {
  const { origin: { repository, base_commit: commit }, agentLines, rules } = means;
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), TRIAL_MS);
  try {
    if (!tries) return await clientFor(context, pool, repository).probe().then(() => []);
    context.progress(`Trying ${pool}`);
    // On a pool for checks alone, the check of the base tries the set-up.
    const hasWorkers = remotePoolsOf(settings).includes(pool);
    const agents = hasWorkers ? [...agentLines?.values() ?? []] : [];
    const setUp = hasWorkers ? rules.project : undefined;
    const limited = derive(context, { signal: AbortSignal.any([context.signal, limit.signal]) });
    const { findings } = await tryPool(limited, pool, {
      repository,
      commit,
      agents,
      setUp,
      onBegin: () => clearTimeout(timer),
    });
    return findings.map((finding) => ({ ...finding, message: `On ${pool}, ${finding.message}` }));
  } catch (error) {
    if (error instanceof PoolError) {
      return [{
        level: "unknown",
        code: error.code,
        message: `${pool} is down: ${error.message}`,
        // More sentences follow it.
        hint: error.hint?.replace(/[^.]$/, "$&.") ?? "",
      }];
    }
    if (context.signal.aborted || !limit.signal.aborted) throw error;
    const message = `A job on ${pool} did not begin within ${TRIAL_MS / 60_000} minutes`;
    return [{ level: "unknown", code: "pool_slow", message, hint: `See: agentgrid hosts check ${pool}` }];
  } finally {
    clearTimeout(timer);
  }
}

/** With `tries`, each pool runs a job. A pool that is down is passed over, unless the run cannot do without it. */
export async function checkPools(
  context: Context,
  settings: Settings,
  means: Means,
  { tries }: { tries: boolean },
): Promise<Finding[]> {
  const pools = allPoolsOf(settings);
  const found = await Promise.all(pools.map((pool) => findingsOn(context, settings, means, pool, tries)));
  const down = pools.filter((_, at) => found[at]?.some(({ code }) => code === "pool_down"));
  const hasNone = settings.pools?.every(({ name }) => down.includes(name));
  return pools.flatMap((pool, at) => {
    const isNeeded = down.includes(pool) && (hasNone || pool === settings.rules.check_on);
    return found[at]?.map((finding): Finding => isNeeded ? { ...finding, level: "refuse" } : finding) ?? [];
  });
}

/** What a worktree here has, and one on a pool does not. */
export function warningsOfPools(settings: Settings, { origin: { checkout }, rules: { project } }: Means): string[] {
  if (allPoolsOf(settings).length === 0) return [];
  const lacks = [
    project.copy.length > 0 && "the files of `worktree.copy`",
    statOf(`${checkout}/.gitmodules`) && "the contents of submodules",
    /\bfilter=lfs\b/.test(readText(`${checkout}/.gitattributes`) ?? "") && "the contents of Git LFS files",
  ].filter(Boolean);
  return lacks.length > 0 ? [`A pool is not sent ${lacks.join(", or ")}. \`worktree.setup\` can get them there.`] : [];
}

/** What each pool that has such a thing would create for a task. */
export async function manifestsOf(
  context: Context,
  settings: Settings,
  { origin, rules: { project } }: Means,
): Promise<object[]> {
  const limitMs = limitOf({ kind: "turn", turnLimitMs: settings.turnLimitMs, ...project });
  const commit = origin.base_commit;
  const job = {
    id: "example23456",
    request: commit,
    base: commit,
    createdAt: Date.now(),
    limitMs,
    labels: { task: "T1" },
  };
  const pools = await Promise.all(
    allPoolsOf(settings).map((name) => clientFor(context, name, origin.repository).open()),
  );
  return pools.flatMap((pool) => pool.manifest?.(job) ?? []);
}
