import { refusal } from "../../platform/errors.ts";
import { OWNER } from "../protocol.ts";
import { findMember, type Hub, type Member } from "./hub.ts";
import { dropFromRoom } from "./rooms.ts";
import { cancel, settle, type Task } from "./tasks.ts";

const IS_SENDER = "?1 IN (SELECT value FROM json_each(senders))";

function remove(hub: Hub, member: Member): string[] {
  const { store } = hub;
  store.update("members", { removed_at: Date.now(), claim_code: null }, { id: member.id });
  store.run("DELETE FROM invitations WHERE inviter = ?", member.id);
  store.run(`DELETE FROM schedules WHERE owner = ?1 OR ${IS_SENDER}`, member.id);
  for (const { room } of store.all<{ room: string }>("SELECT room FROM room_members WHERE member = ?", member.id)) {
    dropFromRoom(hub, room, member.id);
  }
  for (
    const task of store.all<Task>(`SELECT * FROM tasks WHERE is_open AND (recipient = ?1 OR ${IS_SENDER})`, member.id)
  ) {
    if (task.sender === member.id || task.recipient !== member.id) cancel(hub, task);
    else settle(hub, task, "failed", `${member.name} was removed from the hub.`);
  }
  const agents = store.all<Member>("SELECT * FROM members WHERE owner = ? AND removed_at IS NULL", member.id);
  return [member.name, ...agents.flatMap((agent) => remove(hub, agent))];
}

/** Removes a member and, for a person, their agents too. Returns their names. */
export function removeMember(hub: Hub, name: string): string[] {
  const member = findMember(hub, name);
  if (!member) throw refusal("unknown_member", `There is no member "${name}"`, "See: agentgrid hub members");
  if (member.name === OWNER) throw refusal("forbidden", "The hub's owner cannot be removed", "Name another member.");
  return hub.store.transaction(() => remove(hub, member));
}
