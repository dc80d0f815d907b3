// A model does what it is asked. So an agent that works on a task may do only what it may itself, and what each of the
// task's senders may: the one who sent it, and those for whom that one was working.
import type { Member, RequestContext } from "./hub.ts";

/** Something that was made on behalf of some members. */
export interface HasSenders {
  /** Their ids, as a JSON list. */
  senders: string;
}

export function sendersOf({ senders }: HasSenders): string[] {
  return JSON.parse(senders);
}

/** The senders of the task that the caller is working on. */
export function currentSenders({ store, caller, parent }: RequestContext): string[] {
  const sql = "SELECT senders FROM tasks WHERE id = ? AND recipient = ?";
  const task = parent === undefined ? undefined : store.get<HasSenders>(sql, parent, caller.id);
  return task ? sendersOf(task) : [];
}

/** The senders other than the agent and its owner. Only these narrow its rights, which never exceed its owner's. */
export function thirdPartiesAmong(senders: readonly string[], { id, owner }: Member): string[] {
  return senders.filter((sender) => sender !== id && sender !== owner);
}

export function currentThirdParties(request: RequestContext): string[] {
  return thirdPartiesAmong(currentSenders(request), request.caller);
}

/** Whether each of the caller's current third parties is among the item's senders, or among `others`. */
export function isMadeForAll(request: RequestContext, made: HasSenders, others: readonly string[] = []): boolean {
  const entitled = [...sendersOf(made), ...others];
  return currentThirdParties(request).every((party) => entitled.includes(party));
}
