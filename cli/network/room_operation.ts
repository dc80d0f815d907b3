import { ageOf } from "../platform/time.ts";
import type { View } from "../platform/view.ts";
import type { RoomSummary } from "./hub/rooms.ts";
import { hubCall } from "./hub_call.ts";

function present({ name, room_id, members, closed }: RoomSummary): View {
  return [`${name} (${room_id})${closed ? ", closed" : ""}: ${members.join(", ") || "nobody"}`];
}

export const createOperation = hubCall("room_create", {
  effect: "write",
  commandLine: { arguments: ["name"], examples: ["net room create launch --members writer,reviewer"] },
  present,
});

export const inviteOperation = hubCall("room_invite", {
  effect: "write",
  details: "The new member can read all that has been said.",
  commandLine: { arguments: ["room", "member"] },
  present,
});

export const sendOperation = hubCall("room_send", {
  effect: "write",
  details: "An agent that it names as @name, or by @all, is woken, and its reply is posted.",
  commandLine: { arguments: ["room"], text: "text", examples: ['net room send launch "@writer draft the notes"'] },
  present: ({ tasks }) => [tasks.length > 0 ? `Posted. Woke ${tasks.map(({ to }) => to).join(", ")}.` : "Posted."],
});

export const readOperation = hubCall("room_read", {
  effect: "read",
  commandLine: { arguments: ["room"], shortFlags: { n: "limit" } },
  present: (room) => [
    ...present(room),
    ...room.messages.flatMap((
      { id, from, text, at },
    ): View => ["", { text: `${id}. ${from}, ${ageOf(at)} ago:`, tone: "quiet" }, text]),
  ],
});

export const listOperation = hubCall("room_list", {
  effect: "read",
  present: ({ rooms }) => rooms.length > 0 ? rooms.flatMap(present) : ["You are in no room."],
});

export const leaveOperation = hubCall("room_leave", {
  effect: "destructive",
  commandLine: { arguments: ["room"] },
  present,
});

export const removeOperation = hubCall("room_remove", {
  effect: "destructive",
  details: "Only the room's keeper can.",
  commandLine: { arguments: ["room", "member"] },
  present,
});

export const closeOperation = hubCall("room_close", {
  effect: "destructive",
  details: "Only its keeper can. It can still be read.",
  commandLine: { arguments: ["room"] },
  present,
});
