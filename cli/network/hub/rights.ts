// A model does what it is asked. So an agent that works on a task may do only what it may itself, and what each of the
// task's senders may: the one who sent it, and those for whom that one was working.
import type { Member, RequestContext } from "./hub.ts";

/** Something that was made on behalf of some members. */
export interface Made {
  /** Their ids, as a JSON list. */
  senders: string;
}

export function sendersOf({ senders }: Made): string[] {
  return JSON.parse(senders);
}

/** The senders of the task that the caller is working on. */
export function currentSenders({ store, caller, parent }: RequestContext): string[] {
  const sql = "SELECT senders FROM tasks WHERE id = ? AND recipient = ?";
  const task = parent === undefined ? undefined : store.get<Made>(sql, parent, caller.id);
  return task ? sendersOf(task) : [];
}

/** Those who limit an agent. It has no rights beyond its owner's. */
export function strangersAmong(senders: readonly string[], { id, owner }: Member): string[] {
  return senders.filter((sender) => sender !== id && sender !== owner);
}

export function currentStrangers(requestContext: RequestContext): string[] {
  return strangersAmong(currentSenders(requestContext), requestContext.caller);
}

/** Whether it was made for everyone who limits the caller now. `others` have a right to it in any case. */
export function isMadeForAll(requestContext: RequestContext, made: Made, others: readonly string[] = []): boolean {
  const entitled = [...sendersOf(made), ...others];
  return currentStrangers(requestContext).every((stranger) => entitled.includes(stranger));
}
