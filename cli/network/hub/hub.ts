import { refusal } from "../../platform/errors.ts";
import { makeFolder } from "../../platform/files.ts";
import { Notifications } from "../../platform/notifications.ts";
import type { StateFolder } from "../../platform/state_folder.ts";
import { Store } from "../../platform/store/store.ts";
import { foldName, OWNER, type Profile } from "../protocol.ts";
import { hubDatabase, hubFolder } from "./migrations.ts";

export interface Member {
  id: string;
  name: string;
  /** A client is an outsider with a token, which opens the A2A endpoints and nothing else. */
  kind: "person" | "agent" | "client";
  /** For an agent, the person who claimed it, or else the one who invited it. */
  owner: string | null;
  is_claimed: number;
  claim_code: string | null;
  profile: string | null;
  presence: string;
  note: string | null;
  joined_at: number;
  removed_at: number | null;
}

export interface Hub {
  store: Store;
  /** The key is a member's id when its work changes, and a task's id when that task changes. */
  notifications: Notifications;
  /** When each member last showed that it is listening. */
  seenAt: Map<string, number>;
  /** How many tasks each agent runs at once. */
  capacities: Map<string, number>;
  /** The tasks whose agents are waiting for another task's reply. */
  waits: Set<{ waiter: string; awaited: string }>;
}

/** One call, by a member. */
export interface RequestContext extends Hub {
  caller: Member;
  /** The task that the caller is working on. */
  parent?: string | undefined;
}

export function openHub(state: StateFolder): Hub & Disposable {
  makeFolder(hubFolder(state));
  const store = new Store(state, hubDatabase(state));
  return {
    store,
    notifications: new Notifications(),
    seenAt: new Map(),
    capacities: new Map(),
    waits: new Set(),
    [Symbol.dispose]: () => store.close(),
  };
}

export function memberWithId({ store }: Hub, id: string): Member {
  return store.get<Member>("SELECT * FROM members WHERE id = ?", id) as Member;
}

export function findMember({ store }: Hub, name: string): Member | undefined {
  return store.get<Member>("SELECT * FROM members WHERE name = ? AND removed_at IS NULL", foldName(name));
}

/** Finds an agent or a person. When an agent calls, the name `owner` means that agent's owner. */
export function memberNamed(request: RequestContext, name: string): Member {
  const { owner } = request.caller;
  const member = owner !== null && foldName(name) === OWNER ? memberWithId(request, owner) : findMember(request, name);
  if (member && member.kind !== "client") return member;
  throw refusal("unknown_agent", `There is no "${name}" on this hub`, "See: agentgrid net search");
}

export function profileOf({ profile }: Member): Profile | undefined {
  return profile === null ? undefined : JSON.parse(profile);
}
