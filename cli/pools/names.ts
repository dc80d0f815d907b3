// The pools that a command line names.
import { LOCAL } from "../hosts/host_status.ts";
import { readHosts } from "../hosts/hosts.ts";
import { isLead } from "../agents/caller.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError, EXIT, usageError } from "../platform/errors.ts";

export const SERVICES = ["kubernetes", "e2b"] as const;
export const MAX_SLOTS = 1000;

export interface PoolSlots {
  name: string;
  /** How many workers it has at once. */
  slots: number;
}

export function requirePoolName(context: Context, typed: string): string {
  const name = typed.trim().toLowerCase();
  // A pool costs money, and has keys that an agent here has not been given.
  if (name !== LOCAL && isLead(context)) {
    throw new AgentgridError("needs_person", "Only the user may send work to a pool", {
      hint: "Leave out --on and --check-on, or ask the user to run this themselves.",
      exitCode: EXIT.needsPerson,
    });
  }
  const known = [...new Set([LOCAL, ...readHosts(context).map(({ name }) => name), ...SERVICES])];
  if (known.includes(name)) return name;
  throw new AgentgridError("unknown_pool", `There is no pool named "${typed.trim().slice(0, 50)}"`, {
    hint: `Pools: ${known.join(", ")}. To add a machine: agentgrid hosts add NAME SSH_TARGET`,
  });
}

/** Reads lists of `POOL[:SLOTS]`. The names are not looked up. */
export function parsePools(lists: readonly string[], defaultSlots: number): PoolSlots[] {
  const hint = "For example: --on local:2,build:8";
  const pools = lists.flatMap((list) => list.split(",")).map((one) => one.trim()).filter(Boolean).map((one) => {
    const [, name, count] = /^([^:\s]+)(?:\s*:\s*(\d{1,9}))?$/.exec(one) ?? [];
    if (!name) throw usageError(`--on cannot be "${one.slice(0, 50)}"`, hint);
    const slots = count === undefined ? defaultSlots : Number(count);
    if (slots < 1 || slots > MAX_SLOTS) throw usageError(`${name} takes 1 to ${MAX_SLOTS} slots`, hint);
    return { name: name.toLowerCase(), slots };
  });
  const twice = pools.find(({ name }, at) => pools.findIndex((other) => other.name === name) < at);
  if (twice) throw usageError(`--on names ${twice.name} twice`, hint);
  if (pools.length === 0) throw usageError("--on names no pool", hint);
  return pools;
}

export function poolsIn(context: Context, lists: readonly string[], defaultSlots: number): PoolSlots[] {
  return parsePools(lists, defaultSlots).map(({ name, slots }) => ({ name: requirePoolName(context, name), slots }));
}
