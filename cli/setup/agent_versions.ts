import type { Context } from "../platform/context.ts";
import { outputOf } from "../platform/programs.ts";
import type { KnownAgent } from "./known_agents.ts";
import { compareVersions, parseVersion } from "./update/versions.ts";

const VERSION_MS = 15_000;

export async function versionAt({ env }: Context, path: string): Promise<string | null> {
  const printed = await outputOf([path, "--version"], { env, limitMs: VERSION_MS });
  return /\d+(\.\d+)+[\w.+-]*(?<!\.)/.exec(printed ?? "")?.[0] ?? null;
}

/** Only known agents are asked, each program once, since a user's own might take `--version` for a task. */
export function versionsOf(context: Context, agents: readonly KnownAgent[]): Promise<(string | null)[]> {
  const asked = new Map<string, Promise<string | null>>();
  return Promise.all(
    agents.map(({ path, custom, tested }) =>
      path && (tested || !custom) ? asked.getOrInsertComputed(path, () => versionAt(context, path)) : null
    ),
  );
}

export function isNewer(version: string | null, tested: string | null | undefined): boolean {
  const [own, other] = [version, tested].map((text) => parseVersion(text?.replace(/\+.*/, "") ?? ""));
  return own !== undefined && other !== undefined && compareVersions(own, other) > 0;
}
