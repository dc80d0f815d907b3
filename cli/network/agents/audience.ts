// Whom a task is done for. That decides which lessons, notes and folder the agent may use.
import type { Assignment } from "../hub/work.ts";
import { digestOf } from "../../platform/digest.ts";
import type { WorkerContext } from "./worker_context.ts";

/** In `kb_shared_with`. */
export const EVERYONE = "all";

export interface Audience {
  /** Names the folders of its lessons and its work. Null for the owner. */
  key: string | null;
  mayReadKb: boolean;
}

/** The agents that run beside this one are its owner's, so it is they for whom they work that count. */
export function audienceOf({ agent: { kbReaders }, teammates }: WorkerContext, { strangers }: Assignment): Audience {
  if (!strangers) throw new Error("The hub does not say for whom a task is. Update agentgrid on the hub's machine");
  const others = strangers.filter(({ name }) => !teammates.includes(name)).toSorted((a, b) => a.id < b.id ? -1 : 1);
  const label = others[0]?.name.replace(/[^\w-]/g, "_");
  return {
    key: label === undefined
      ? null
      : `${label}-${digestOf(others.map(({ id }) => id).join(), "base64url").slice(0, 16)}`,
    mayReadKb: kbReaders.includes(EVERYONE) || others.every(({ name }) => kbReaders.includes(name)),
  };
}
