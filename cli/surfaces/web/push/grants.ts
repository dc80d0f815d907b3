// Lets hosts send their own pushes, so that those need nothing of this machine to be running. A host gets each
// subscription, and signatures for the coming week. It never gets the key, so what cannot be taken back runs out.
import { callHost } from "../../../hosts/call.ts";
import { DOWN_CODES } from "../../../hosts/failures.ts";
import { type Host, readHosts } from "../../../hosts/hosts.ts";
import { giveGrant, grantGivenTo, takeGrantBack } from "../../../hosts/push_grants.ts";
import type { Context } from "../../../platform/context.ts";
import { digestOf } from "../../../platform/digest.ts";
import { asAgentgridError, messageOf } from "../../../platform/errors.ts";
import { lock } from "../../../platform/locks.ts";
import { readDeviceFile } from "../../../terminal/alerts/devices.ts";
import { ownRecipients, type Recipient } from "../../../terminal/alerts/recipients.ts";

const GRANT_MS = 7 * 86_400_000;
const RENEW_MS = 86_400_000;
/** A host counts the user as there for a minute after it was last told so. */
const PRESENCE_MS = 30_000;
/** Servers ban an address that keeps failing to log in. */
const UNREACHED_MS = 600_000;

async function renew(context: Context, host: Host): Promise<void> {
  if (!grantGivenTo(context, host) && ownRecipients(context).length === 0) return;
  // Of two at once, the one that read the devices last must arrive last.
  using _lock = await lock(context.state.lockFile(`grant-${host.name}`), context.signal);
  const own = ownRecipients(context);
  const keys = own.length > 0 && readDeviceFile(context).keys;
  if (!keys) return await takeGrantBack(context, host);
  const [given, digest] = [grantGivenTo(context, host), digestOf(JSON.stringify([host.target, own]))];
  if (given?.digest === digest && Math.abs(Date.now() - given.at) < RENEW_MS) return;

  const { sign, SIGNATURE_MS } = await import("./signature.ts");
  const ends = Array.from({ length: GRANT_MS / SIGNATURE_MS }, (_, at) => Date.now() + (at + 1) * SIGNATURE_MS);
  const recipients = await Array.fromAsync(own, async (one): Promise<Recipient> => (
    { ...one, grant: { host: host.name, signatures: await Promise.all(ends.map((end) => sign(keys, one.push, end))) } }
  ));
  await giveGrant(context, host, { owner: given?.owner ?? digestOf(keys.publicKey).slice(0, 16), digest, recipients });
}

/** Calls the host only if its grant is a day old, or the devices have changed. It never throws, and is false if it failed. */
export function renewGrant(context: Context, host: Host): Promise<boolean> {
  return renew(context, host).then(() => true, (error) => {
    const isPlain = context.signal.aborted || DOWN_CODES.includes(asAgentgridError(error).code);
    if (!isPlain) context.notice?.(`${host.name} was not told where pushes go: ${messageOf(error)}`);
    return false;
  });
}

/** None, if hosts.json cannot be read. The page and `hosts` report that. */
function knownHosts(context: Context): Host[] {
  try {
    return readHosts(context);
  } catch {
    return [];
  }
}

/** Returns the names of the hosts that keep an earlier grant, since they could not be told. */
export async function renewGrants(context: Context): Promise<string[]> {
  const missed = await Promise.all(
    knownHosts(context).map(async (host) =>
      await renewGrant(context, host) || !grantGivenTo(context, host) ? [] : [host.name]
    ),
  );
  return missed.flat();
}

/** Tells the hosts that send pushes whether the user is at the page, so that theirs wait too. */
export function presenceRelay(context: Context): (here: boolean) => void {
  const calls = new Map<string, { last: Promise<void>; toldHereAt: number; failedAt: number }>();
  return (here) => {
    for (const host of knownHosts(context).filter((host) => grantGivenTo(context, host)?.digest)) {
      const known = calls.getOrInsert(host.name, { last: Promise.resolve(), toldHereAt: 0, failedAt: 0 });
      if (here && Date.now() - known.toldHereAt < PRESENCE_MS) continue;
      known.toldHereAt = here ? Date.now() : 0;
      known.last = known.last.then(async () => {
        if (Date.now() - known.failedAt < UNREACHED_MS) return;
        const call = { operation: "presence", input: { here }, changes: true, isOneOfMany: true };
        await callHost(context, { ...host, cwd: null }, call).catch(() => known.failedAt = Date.now());
      });
    }
  };
}
