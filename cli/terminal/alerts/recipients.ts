// Who gets this machine's pushes: its own devices, and those of the machines that have it as a host.
import type { Context } from "../../platform/context.ts";
import { namesIn, readText, replaceFile, unlessMissing } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { pairedDevices, type PushSettings } from "./devices.ts";

/** A signature that is about to expire may do so on its way, or by the service's clock. */
const MARGIN_MS = 3_600_000;

/** An Authorization header. A push service takes it only in the 24 hours before it expires. */
export interface Signature {
  header: string;
  expires_at: number;
}

export interface Recipient {
  id: string;
  push: PushSettings;
  /** For another machine's device: that machine's name for this one, and the signatures for its coming days. */
  grant?: { host: string; signatures: Signature[] };
}

function folderOf({ state }: Context): string {
  return `${state.root}/push-grants/held`;
}

export function currentSignature({ grant }: Recipient): Signature | undefined {
  return grant?.signatures.find(({ expires_at }) => expires_at > Date.now() + MARGIN_MS);
}

export function ownRecipients(context: Context): Recipient[] {
  return pairedDevices(context).flatMap(({ id, push }) => push ? { id, push } : []);
}

/** Each once, since a machine can be a host of its own. */
export function recipientsOf(context: Context): Recipient[] {
  const granted = namesIn(folderOf(context)).filter((name) => name.endsWith(".json")).flatMap((name) =>
    parseObject<{ recipients: Recipient[] }>(readText(`${folderOf(context)}/${name}`))?.recipients ?? []
  );
  return [
    ...new Map([...granted.filter(currentSignature), ...ownRecipients(context)].map((one) => [one.id, one])).values(),
  ];
}

export function holdGrant(context: Context, owner: string, recipients: readonly Recipient[]): void {
  const path = `${folderOf(context)}/${owner}.json`;
  if (recipients.length > 0) replaceFile(path, JSON.stringify({ recipients }));
  else unlessMissing(() => Deno.removeSync(path));
}
