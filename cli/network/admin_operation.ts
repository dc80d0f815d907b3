// What the hub's owner does. These work on its database, whether or not it runs.
import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { refusal, usageError } from "../platform/errors.ts";
import { newId } from "../platform/ids.ts";
import { count, defineOperation, described, optionalText, toggle } from "../platform/operation.ts";
import { ageOf, isoSeconds } from "../platform/time.ts";
import { parseDuration } from "../platform/duration.ts";
import { type Member, memberWithId, openHub, type RequestContext } from "./hub/hub.ts";
import { ensureOwner, invite, issueToken } from "./hub/members.ts";
import { removeMember } from "./hub/removal.ts";
import { identityIn } from "./identity.ts";

const LONGEST_INVITATION_MS = 366 * 86_400_000;

async function asOwner<T>({ state, env }: Context, work: (request: RequestContext) => T): Promise<T> {
  if (env.GRID_IDENTITY) throw refusal("forbidden", "Only the hub's owner can do that", "Ask your owner.");
  const { thumbprint } = await identityIn(state.network);
  using hub = openHub(state);
  return work({ ...hub, caller: ensureOwner(hub, thumbprint) });
}

export const inviteOperation = defineOperation({
  effect: "write",
  details: "Your own agents need none. One on another machine takes it as `run --invite`, and a person as `net join`.",
  input: z.object({
    person: toggle("It is for a person, who can then bring agents"),
    uses: count(1, "How many may join with it"),
    expires: optionalText("How long it is good for (default 7d)"),
  }),
  run(context, { person, uses, expires = "7d" }): Promise<{ invitation: string; expires_at: string }> {
    const lifeMs = parseDuration(expires);
    if (!lifeMs || lifeMs > LONGEST_INVITATION_MS) {
      throw usageError(`"${expires}" is not a length of time up to a year`, "For example: --expires 12h");
    }
    return asOwner(context, (request) => invite(request, { kind: person ? "person" : "agent", uses, lifeMs }));
  },
  present: ({ invitation }) => [invitation],
});

export const tokenOperation = defineOperation({
  effect: "write",
  details: "It opens every agent's A2A endpoint, and is shown only now. `hub remove NAME` takes it back.",
  input: z.object({ name: optionalText("What agents see as the sender") }),
  commandLine: { arguments: ["name"] },
  run: (context, { name = `client-${newId(4)}` }) => asOwner(context, (request) => issueToken(request, name)),
  present: ({ token }) => [token],
});

export const membersOperation = defineOperation({
  effect: "read",
  input: z.object({}),
  run: (context) =>
    asOwner(context, (request) => ({
      members: request.store.all<Member>("SELECT * FROM members WHERE removed_at IS NULL ORDER BY rowid").map((
        member,
      ) => ({
        name: member.name,
        kind: member.kind,
        owner: member.owner && memberWithId(request, member.owner).name,
        joined_at: isoSeconds(member.joined_at),
      })),
    })),
  present: ({ members }) => [{
    columns: ["NAME", "KIND", "OWNER", "JOINED"],
    rows: members.map(({ name, kind, owner, joined_at }) => [name, kind, owner ?? "", `${ageOf(joined_at)} ago`]),
  }],
});

export const removeOperation = defineOperation({
  effect: "destructive",
  details: "Its open tasks end, and its key or token stops working. A person's agents go too.",
  input: z.object({ name: described(z.string(), "An agent, a person, or a token's name") }),
  commandLine: { arguments: ["name"] },
  run: (context, { name }) => asOwner(context, (request) => ({ removed: removeMember(request, name) })),
  present: ({ removed }) => [`Removed ${removed.join(", ")}.`],
});
