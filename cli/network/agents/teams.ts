import { foldName, OWNER } from "../protocol.ts";
import type { WorkerContext } from "./worker_context.ts";

/** Gives a team a room with its members, their owner, and no other agent of the project. Guests may stay. */
export async function syncTeamRoom(
  workers: readonly WorkerContext[],
  name: string,
  members: readonly string[],
): Promise<void> {
  for (const { hub, agent } of workers) {
    const { rooms } = await hub.call("room_list", {});
    const room = rooms.find((room) =>
      !room.closed && room.keeper === agent.name && foldName(room.name) === foldName(name)
    );
    if (!room) continue;
    for (const member of members) await hub.call("room_invite", { room: room.room_id, member });
    const gone = workers.map(({ agent }) => agent.name).filter((one) =>
      room.members.includes(one) && !members.includes(one)
    );
    // The member who runs the team's room is removed last, since only it can remove the others.
    for (const member of gone.sort((a, b) => Number(a === agent.name) - Number(b === agent.name))) {
      await hub.call("room_remove", { room: room.room_id, member });
    }
    return;
  }
  await workers.find(({ agent }) => agent.name === members[0])?.hub.call("room_create", {
    name,
    members: [...members, OWNER],
  });
}
