// The grants that hosts have been given, with which they send pushes to this machine's devices.
import type { Context } from "../platform/context.ts";
import { asAgentgridError } from "../platform/errors.ts";
import { readText, replaceFile, unlessMissing } from "../platform/files.ts";
import { parseObject } from "../platform/json_lines.ts";
import { callHost } from "./call.ts";
import type { Host } from "./hosts.ts";

export interface GivenGrant {
  /** Stands for this machine on the host. */
  owner: string;
  /** Of what the grant was made from. */
  digest: string;
  at: number;
}

function pathOf({ state }: Context, { name }: Host): string {
  return `${state.root}/push-grants/given/${name}.json`;
}

export function grantGivenTo(context: Context, host: Host): GivenGrant | undefined {
  return parseObject<GivenGrant>(readText(pathOf(context, host)));
}

function note(context: Context, host: Host, given: GivenGrant | undefined): void {
  if (given) replaceFile(pathOf(context, host), JSON.stringify(given));
  else unlessMissing(() => Deno.removeSync(pathOf(context, host)));
}

/** Replaces the host's grant. With no recipients, that takes it back. */
export async function giveGrant(
  context: Context,
  host: Host,
  { owner, digest, recipients }: Omit<GivenGrant, "at"> & { recipients: readonly object[] },
): Promise<void> {
  const before = grantGivenTo(context, host);
  // The answer may be lost, and a grant that has arrived must still be taken back one day.
  note(context, host, { owner, digest: "", at: Date.now() });
  const call = { operation: "push_grant", input: { owner, recipients }, changes: true, isOneOfMany: true };
  await callHost(context, { ...host, cwd: null }, call).catch((error) => {
    const isInDoubt = context.signal.aborted || asAgentgridError(error).code === "connection_lost";
    if (!isInDoubt) note(context, host, before);
    throw error;
  });
  note(context, host, recipients.length > 0 ? { owner, digest, at: Date.now() } : undefined);
}

export async function takeGrantBack(context: Context, host: Host): Promise<void> {
  const given = grantGivenTo(context, host);
  if (given) await giveGrant(context, host, { ...given, recipients: [] });
}

export function keptGrantWarning(hosts: readonly string[]): string {
  return `${hosts.join(", ")} could not be told, and may go on sending pushes for up to a week.`;
}
