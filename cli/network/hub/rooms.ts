// A room's members can read it and invite others. Its keeper, who made it, can also remove them, and close it.
// While an agent works for third parties, it sees only those of its rooms that they are in too.
import { refusal } from "../../platform/errors.ts";
import { newId } from "../../platform/ids.ts";
import { isoSeconds } from "../../platform/time.ts";
import { digestOf } from "../../platform/digest.ts";
import { foldName, type Input, MAX_TEXT_LENGTH } from "../protocol.ts";
import { type Hub, type Member, memberNamed, memberWithId, type RequestContext } from "./hub.ts";
import { awaitsClaim } from "./members.ts";
import { currentSenders, currentThirdParties, type HasSenders, isMadeForAll } from "./rights.ts";
import { openTask, storable, type TaskMessage } from "./tasks.ts";

const MAX_ROOMS = 200;
/** A page ends once it holds this much text. */
const PAGE_LENGTH = 2 * MAX_TEXT_LENGTH;

interface Room extends HasSenders {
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

function roomsOf(request: RequestContext): Room[] {
  return request.store.all<Room>(
    `SELECT rooms.* FROM room_members JOIN rooms ON id = room WHERE member = ? AND NOT EXISTS (
       SELECT 1 FROM json_each(?) WHERE value NOT IN (SELECT member FROM room_members WHERE room = rooms.id)
     ) ORDER BY rooms.rowid`,
    request.caller.id,
    JSON.stringify(currentThirdParties(request)),
  );
}

function membersOf({ store }: Hub, room: string): Member[] {
  return store.all<Member>(
    "SELECT members.* FROM room_members JOIN members ON id = member WHERE room = ? ORDER BY room_members.rowid",
    room,
  );
}

function roomOf(request: RequestContext, typed: string): Room {
  const named = roomsOf(request).filter(({ id, name }) => id === typed || foldName(name) === foldName(typed));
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

function openRoomOf(request: RequestContext, typed: string, { asKeeper = false } = {}): Room {
  const room = roomOf(request, typed);
  if (room.closed_at !== null) throw refusal("room_closed", `${room.name} is closed`, "It can still be read.");
  if (!asKeeper || (room.keeper === request.caller.id && isMadeForAll(request, room))) return room;
  throw notKeeper(request, room);
}

function notKeeper(request: RequestContext, { name, keeper }: Room): Error {
  const isOwn = keeper === request.caller.id;
  const hint = isOwn ? "You work for a sender who does not keep it." : `Ask ${memberWithId(request, keeper).name}.`;
  return refusal("forbidden", `Only the keeper of ${name} can do that`, hint);
}

function summarise(hub: Hub, id: string): RoomSummary {
  const { name, keeper, closed_at } = hub.store.get<Room>("SELECT * FROM rooms WHERE id = ?", id) as Room;
  const members = membersOf(hub, id).map(({ name }) => name);
  return { room_id: id, name, keeper: memberWithId(hub, keeper).name, members, closed: closed_at !== null };
}

function addToRoom({ store }: Hub, room: string, member: string): void {
  store.run("INSERT OR IGNORE INTO room_members VALUES (?, ?)", room, member);
}

/** A keeper's room passes to the member who has been in it longest. */
export function dropFromRoom(hub: Hub, room: string, member: string): void {
  hub.store.run("DELETE FROM room_members WHERE room = ? AND member = ?", room, member);
  const [successor] = membersOf(hub, room);
  hub.store.update("rooms", successor ? { keeper: successor.id } : { closed_at: Date.now() }, {
    id: room,
    keeper: member,
  });
}

export function createRoom(request: RequestContext, { name, members = [] }: Input<"room_create">): RoomSummary {
  const { store, caller } = request;
  const kept = roomsOf(request).filter((room) => room.closed_at === null && room.keeper === caller.id);
  if (kept.some((room) => foldName(room.name) === foldName(name))) {
    throw refusal("name_taken", `You have a room "${name}" already`, "See: agentgrid net room list");
  }
  if (store.all("SELECT 1 FROM rooms WHERE keeper = ? AND closed_at IS NULL", caller.id).length >= MAX_ROOMS) {
    throw refusal("too_many_rooms", `You keep ${MAX_ROOMS} rooms`, "Close some.");
  }
  const id = `r${newId(11)}`;
  store.insert("rooms", {
    id,
    name: name.trim(),
    keeper: caller.id,
    senders: JSON.stringify(currentSenders(request)),
  });
  const names = members.flatMap((list) => list.split(",")).filter((name) => name.trim() !== "");
  // Those for whom it is made can read it through the agent, so its other members have to see them.
  for (
    const member of [
      caller.id,
      ...names.map((name) => memberNamed(request, name).id),
      ...currentThirdParties(request),
    ]
  ) {
    addToRoom(request, id, member);
  }
  return summarise(request, id);
}

export function inviteToRoom(request: RequestContext, input: Input<"room_invite">): RoomSummary {
  const { id } = openRoomOf(request, input.room);
  addToRoom(request, id, memberNamed(request, input.member).id);
  return summarise(request, id);
}

/** What an agent says in a room for one sender is another conversation than what it says there for the next. */
function contextIn(request: RequestContext, room: string): string {
  const senders = currentSenders(request).filter((sender) => sender !== request.caller.id).sort();
  return senders.length > 0 ? `${room}-${digestOf(senders.join(), "base64url").slice(0, 16)}` : room;
}

/** An agent that is named as `@name` or `@all` gets the message as a task. Its reply is posted, and wakes nobody. */
export function sendToRoom(
  request: RequestContext,
  { room, text }: Input<"room_send">,
): { room_id: string; id: number; tasks: { task_id: string; to: string }[] } {
  const { store, caller } = request;
  const { id: room_id } = openRoomOf(request, room);
  const id = store.insert("room_messages", { room: room_id, author: caller.id, at: Date.now(), text: storable(text) });
  const named = new Set(text.match(/(?<![\p{L}\p{N}])@[\p{L}\p{M}\p{N}_-]+/gu)?.map(foldName));
  const context = contextIn(request, room_id);
  const tasks = membersOf(request, room_id)
    .filter((to) => to.kind === "agent" && to.id !== caller.id)
    .filter((to) => named.has(to.name) || (named.has("all") && !awaitsClaim(to)))
    .map((to) => ({ task_id: openTask(request, { to, text, context, room: room_id }).id, to: to.name }));
  return { room_id, id, tasks };
}

export function readRoom(
  request: RequestContext,
  { room, after, limit }: Input<"room_read">,
): RoomSummary & { messages: { id: number; from: string; text: string; at: string }[] } {
  const { id } = roomOf(request, room);
  const ids = request.store.all<{ id: number }>(
    `SELECT id FROM room_messages WHERE room = ? AND id > ? ORDER BY id ${after === undefined ? "DESC" : ""} LIMIT ?`,
    id,
    after ?? 0,
    limit,
  );
  let length = 0;
  const messages = ids.flatMap(({ id }) => {
    if (length >= PAGE_LENGTH) return [];
    const { author, text, at } = request.store.get(
      "SELECT * FROM room_messages WHERE id = ?",
      id,
    ) as TaskMessage;
    length += text.length;
    return { id, from: memberWithId(request, author).name, text, at: isoSeconds(at) };
  });
  return { ...summarise(request, id), messages: messages.sort((a, b) => a.id - b.id) };
}

export function listRooms(request: RequestContext): { rooms: RoomSummary[] } {
  return { rooms: roomsOf(request).map(({ id }) => summarise(request, id)) };
}

export function leaveRoom(request: RequestContext, input: Input<"room_leave">): RoomSummary {
  const room = roomOf(request, input.room);
  // For a sender, to have the agent leave is to remove it.
  if (!isMadeForAll(request, room, [room.keeper])) throw notKeeper(request, room);
  dropFromRoom(request, room.id, request.caller.id);
  return summarise(request, room.id);
}

export function removeFromRoom(request: RequestContext, input: Input<"room_remove">): RoomSummary {
  const { id, name } = openRoomOf(request, input.room, { asKeeper: true });
  const member = membersOf(request, id).find(({ name }) => name === foldName(input.member));
  if (!member) throw refusal("unknown_member", `${input.member} is not in ${name}`, "See: agentgrid net room list");
  dropFromRoom(request, id, member.id);
  return summarise(request, id);
}

export function closeRoom(request: RequestContext, input: Input<"room_close">): RoomSummary {
  const { id } = openRoomOf(request, input.room, { asKeeper: true });
  request.store.update("rooms", { closed_at: Date.now() }, { id });
  return summarise(request, id);
}
