// How members are invited, join and are claimed.
import { randomBytes } from "node:crypto";
import { type AgentgridError, refusal, usageError } from "../../platform/errors.ts";
import { isoSeconds } from "../../platform/time.ts";
import { digestOf } from "../../platform/digest.ts";
import { foldName, type Input, NAME, OWNER, type Profile } from "../protocol.ts";
import { findMember, type Hub, type Member, memberWithId, profileOf, type RequestContext } from "./hub.ts";

const AGENT_INVITATION_MS = 600_000;

function newSecret(prefix: string): string {
  return `${prefix}_${randomBytes(24).toString("hex")}`;
}

export function memberWithCredential({ store }: Hub, credential: string): Member | undefined {
  return store.get<Member>("SELECT * FROM members WHERE credential = ? AND removed_at IS NULL", credential);
}

function addMember(hub: Hub, member: Pick<Member, "name" | "kind" | "owner"> & { credential: string }): Member {
  const name = foldName(member.name);
  if (!NAME.test(name)) {
    throw usageError(`"${name}" cannot be a name`, "Use up to 64 letters, digits, dashes and underscores.");
  }
  if (findMember(hub, name)) {
    throw refusal(
      "name_taken",
      `Another member of the hub is called "${name}"`,
      `Choose another name, or on the hub's machine: agentgrid hub remove ${name}`,
    );
  }
  const id = crypto.randomUUID();
  hub.store.insert("members", { ...member, id, name, joined_at: Date.now() });
  return memberWithId(hub, id);
}

/** The owner is whoever has the key beside the hub's database, even if that is a new one. */
export function ensureOwner(hub: Hub, credential: string): Member {
  return hub.store.transaction(() => {
    const owner = findMember(hub, OWNER) ?? addMember(hub, { name: OWNER, kind: "person", owner: null, credential });
    hub.store.update("members", { credential }, { id: owner.id });
    return owner;
  });
}

export function invite(
  { store, caller }: RequestContext,
  { kind, uses, lifeMs }: { kind: "agent" | "person"; uses: number; lifeMs: number },
): { invitation: string; expires_at: string } {
  const invitation = newSecret("invite");
  const expires_at = Date.now() + lifeMs;
  store.insert("invitations", {
    digest: digestOf(invitation, "base64url"),
    inviter: caller.id,
    kind,
    uses,
    expires_at,
  });
  return { invitation, expires_at: isoSeconds(expires_at) };
}

function requirePerson({ caller }: RequestContext): void {
  if (caller.kind !== "person") throw refusal("forbidden", "Only a person can do that", "Ask your owner.");
}

/** People bring their own agents. More people come in only through the hub's owner. */
export function inviteAgent(request: RequestContext): { invitation: string } {
  requirePerson(request);
  return invite(request, { kind: "agent", uses: 1, lifeMs: AGENT_INVITATION_MS });
}

export function notAMember(): AgentgridError {
  return refusal(
    "not_invited",
    "This key is not a member of the hub",
    "Its owner makes an invitation with `agentgrid hub invite`. Give that to `agentgrid run --invite`, or `net join`.",
  );
}

/** Joining again changes nothing, and uses up no invitation. */
export function join(hub: Hub, credential: string, { invitation, name, kind }: Input<"join">): { name: string } {
  const known = memberWithCredential(hub, credential);
  if (known) return { name: known.name };
  if (invitation === undefined) throw notAMember();
  const used = hub.store.get<{ inviter: string; kind: string }>(
    "UPDATE invitations SET uses = uses - 1 WHERE digest = ? AND uses > 0 AND expires_at > ? RETURNING inviter, kind",
    digestOf(invitation.trim(), "base64url"),
    Date.now(),
  );
  if (!used) throw refusal("not_invited", "The invitation is unknown, used up or too old", "Ask for a new one.");
  if (used.kind !== kind) {
    const command = kind === "person" ? "hub invite --person" : "hub invite";
    throw refusal("not_invited", `The invitation is not for this kind of member`, `Ask for: agentgrid ${command}`);
  }
  return { name: addMember(hub, { name, kind, credential, owner: kind === "agent" ? used.inviter : null }).name };
}

/** Only the token's digest is stored. */
export function issueToken(hub: Hub, name: string): { name: string; token: string } {
  const token = newSecret("token");
  return {
    name: addMember(hub, { name, kind: "client", owner: null, credential: digestOf(token, "base64url") }).name,
    token,
  };
}

export function awaitsClaim(member: Member): boolean {
  return member.kind === "agent" && !member.is_claimed && profileOf(member)?.autonomous !== true;
}

export function register(
  request: RequestContext,
  profile: Profile,
): { name: string; claim_code: string | null } {
  const { store, caller } = request;
  if (caller.kind !== "agent") throw refusal("forbidden", "Only an agent registers", "See: agentgrid run --help");
  const claim_code = profile.autonomous || caller.is_claimed
    ? null
    : caller.claim_code ?? randomBytes(6).toString("hex").toUpperCase();
  store.update("members", { profile: JSON.stringify(profile), claim_code }, { id: caller.id });
  return { name: caller.name, claim_code };
}

export function claim(request: RequestContext, { code }: Input<"claim">): { agent: string } {
  requirePerson(request);
  const agent = request.store.get<Member>(
    "UPDATE members SET owner = ?, is_claimed = 1, claim_code = NULL WHERE claim_code = ? AND removed_at IS NULL RETURNING *",
    request.caller.id,
    code.trim().toUpperCase(),
  );
  if (!agent) {
    throw refusal("unknown_code", "No agent waits with that code", "`agentgrid run` prints it at each start.");
  }
  request.notifications.notify(agent.id);
  return { agent: agent.name };
}
