import { askAll, fromOutside, merged } from "../../hosts/all_hosts.ts";
import type { HostStatus } from "../../hosts/host_status.ts";
import type { Context } from "../../platform/context.ts";
import type { Agent } from "./describe.ts";

/** Runs an operation that lists panes on every machine. `here` is how it runs on this one. */
export async function panesOfAllHosts<Result extends { panes: Agent[] }>(
  context: Context,
  call: { operation: string; input: Record<string, unknown> },
  here: (context: Context) => Promise<Result>,
): Promise<{ panes: Result["panes"]; hosts: HostStatus[]; answers: { host: string; result: Result }[] }> {
  const gathered = await askAll(context, { ...call, changes: false }, () => here(fromOutside(context)));
  return { ...gathered, panes: merged(gathered, ({ panes }) => panes, ({ id }) => id) };
}
