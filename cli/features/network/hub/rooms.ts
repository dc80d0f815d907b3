// A room's members can read it and invite others. Its keeper, who made it, can also remove them, and close it.
import { newId } from "../../../platform/ids.ts";
import { isoSeconds } from "../../../platform/time.ts";
import { foldName, type Input, MAX_TEXT_LENGTH } from "../protocol.ts";
import { type Hub, type Member, memberNamed, memberWithId, refusal, type Visit } from "./hub.ts";
import { awaitsClaim } from "./members.ts";
import { openTask, storable, type TaskMessage } from "./tasks.ts";

const MAX_ROOMS = 200;
/** A page ends once it holds this much text. */
const PAGE_LENGTH = 2 * MAX_TEXT_LENGTH;

interface Room {
  id: string;
  name: string;
  keeper: string;
  closed_at: number | null;
}

export interface RoomSummary {
  room_id: string;
  name: string;
  keeper: string;
  members: string[];
  closed: boolean;
}

function roomsOf({ store, caller }: Visit): Room[] {
  return store.all<Room>(
    "SELECT rooms.* FROM room_members JOIN rooms ON id = room WHERE member = ? ORDER BY rooms.rowid",
    caller.id,
  );
}

function membersOf({ store }: Hub, room: string): Member[] {
  return store.all<Member>(
    "SELECT members.* FROM room_members JOIN members ON id = member WHERE room = ? ORDER BY room_members.rowid",
    room,
  );
}

function roomOf(visit: Visit, typed: string): Room {
  const named = roomsOf(visit).filter(({ id, name }) => id === typed || foldName(name) === foldName(typed));
  const open = named.filter(({ closed_at }) => closed_at === null);
  const [room, other] = open.length > 0 ? open : named.slice(-1);
  if (!room) throw refusal("unknown_room", `You are in no room "${typed}"`, "See: agentgrid net room list");
  if (!other) return room;
  throw refusal(
    "ambiguous_room",
    `Several rooms are called "${typed}"`,
    `Give an id: ${open.map(({ id }) => id).join(", ")}`,
  );
}

function openRoomOf(visit: Visit, typed: string, { asKeeper = false } = {}): Room {
  const room = roomOf(visit, typed);
  if (room.closed_at !== null) throw refusal("room_closed", `${room.name} is closed`, "It can still be read.");
  if (!asKeeper || room.keeper === visit.caller.id) return room;
  throw refusal(
    "forbidden",
    `Only the keeper of ${room.name} can do that`,
    `Ask ${memberWithId(visit, room.keeper).name}.`,
  );
}

function summarise(hub: Hub, id: string): RoomSummary {
  const { name, keeper, closed_at } = hub.store.get<Room>("SELECT * FROM rooms WHERE id = ?", id) as Room;
  const members = membersOf(hub, id).map(({ name }) => name);
  return { room_id: id, name, keeper: memberWithId(hub, keeper).name, members, closed: closed_at !== null };
}

function seat(visit: Visit, room: string, name: string): void {
  const { id } = memberNamed(visit, name);
  visit.store.run("INSERT OR IGNORE INTO room_members VALUES (?, ?)", room, id);
}

/** A keeper's room passes to the member who has been in it longest. */
export function unseat(hub: Hub, room: string, member: string): void {
  hub.store.run("DELETE FROM room_members WHERE room = ? AND member = ?", room, member);
  const [heir] = membersOf(hub, room);
  hub.store.update("rooms", heir ? { keeper: heir.id } : { closed_at: Date.now() }, { id: room, keeper: member });
}

export function createRoom(visit: Visit, { name, members = [] }: Input<"room_create">): RoomSummary {
  const { store, caller } = visit;
  const kept = roomsOf(visit).filter((room) => room.closed_at === null && room.keeper === caller.id);
  if (kept.some((room) => foldName(room.name) === foldName(name))) {
    throw refusal("name_taken", `You have a room "${name}" already`, "See: agentgrid net room list");
  }
  if (kept.length >= MAX_ROOMS) throw refusal("too_many_rooms", `You keep ${MAX_ROOMS} rooms`, "Close some.");
  const id = `r${newId(11)}`;
  store.insert("rooms", { id, name: name.trim(), keeper: caller.id });
  const names = members.flatMap((list) => list.split(",")).filter((name) => name.trim() !== "");
  for (const member of [caller.name, ...names]) seat(visit, id, member);
  return summarise(visit, id);
}

export function inviteToRoom(visit: Visit, input: Input<"room_invite">): RoomSummary {
  const { id } = openRoomOf(visit, input.room);
  seat(visit, id, input.member);
  return summarise(visit, id);
}

/** An agent that is named as `@name` or `@all` gets the message as a task. Its reply is posted, and wakes nobody. */
export function sendToRoom(
  visit: Visit,
  { room, text }: Input<"room_send">,
): { room_id: string; id: number; tasks: { task_id: string; to: string }[] } {
  const { store, caller } = visit;
  const { id: room_id } = openRoomOf(visit, room);
  const id = store.insert("room_messages", { room: room_id, author: caller.id, at: Date.now(), text: storable(text) });
  const named = new Set(text.match(/(?<![\p{L}\p{N}])@[\p{L}\p{M}\p{N}_-]+/gu)?.map(foldName));
  const tasks = membersOf(visit, room_id)
    .filter((to) => to.kind === "agent" && to.id !== caller.id)
    .filter((to) => named.has(to.name) || (named.has("all") && !awaitsClaim(to)))
    .map((to) => ({ task_id: openTask(visit, { to, text, context: room_id, room: room_id }).id, to: to.name }));
  return { room_id, id, tasks };
}

export function readRoom(
  visit: Visit,
  { room, after, limit }: Input<"room_read">,
): RoomSummary & { messages: { id: number; from: string; text: string; at: string }[] } {
  const { id } = roomOf(visit, room);
  const ids = visit.store.all<{ id: number }>(
    `SELECT id FROM room_messages WHERE room = ? AND id > ? ORDER BY id ${after === undefined ? "DESC" : ""} LIMIT ?`,
    id,
    after ?? 0,
    limit,
  );
  let length = 0;
  const messages = ids.flatMap(({ id }) => {
    if (length >= PAGE_LENGTH) return [];
    const { author, text, at } = visit.store.get("SELECT * FROM room_messages WHERE id = ?", id) as TaskMessage;
    length += text.length;
    return { id, from: memberWithId(visit, author).name, text, at: isoSeconds(at) };
  });
  return { ...summarise(visit, id), messages: messages.sort((a, b) => a.id - b.id) };
}

export function listRooms(visit: Visit): { rooms: RoomSummary[] } {
  return { rooms: roomsOf(visit).map(({ id }) => summarise(visit, id)) };
}

export function leaveRoom(visit: Visit, input: Input<"room_leave">): RoomSummary {
  const { id } = roomOf(visit, input.room);
  unseat(visit, id, visit.caller.id);
  return summarise(visit, id);
}

export function removeFromRoom(visit: Visit, input: Input<"room_remove">): RoomSummary {
  const { id, name } = openRoomOf(visit, input.room, { asKeeper: true });
  const member = membersOf(visit, id).find(({ name }) => name === foldName(input.member));
  if (!member) throw refusal("unknown_member", `${input.member} is not in ${name}`, "See: agentgrid net room list");
  unseat(visit, id, member.id);
  return summarise(visit, id);
}

export function closeRoom(visit: Visit, input: Input<"room_close">): RoomSummary {
  const { id } = openRoomOf(visit, input.room, { asKeeper: true });
  visit.store.update("rooms", { closed_at: Date.now() }, { id });
  return summarise(visit, id);
}
