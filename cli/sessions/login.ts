import { digestOf } from "../platform/digest.ts";
import type { Program } from "../terminal/windows/program.ts";

const DIGEST_LENGTH = 8;

/**
 * Equal for programs that share a quota, whatever their models and worktrees. It holds no secret. In doubt two differ,
 * which costs one start that is limited, where the opposite mistake would pause a login that works.
 */
export function loginOf({ adapter, record, argv, env, ownEnv }: Program): string {
  const assigned = new Set(record.traits.variables);
  const variables = Object.entries(env).filter(([name]) => adapter?.loginVariables.test(name) || assigned.has(name));
  const parts = adapter ? adapter.loginAt(record, argv.slice(1)) : [record.command, ownEnv];
  return `${record.name}:${digestOf(JSON.stringify([parts, variables.sort()])).slice(0, DIGEST_LENGTH)}`;
}
