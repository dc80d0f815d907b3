import { usageError } from "../../platform/errors.ts";
import { type Call, HEARTBEAT_MS, type Input, type Method, METHODS } from "../protocol.ts";
import { indexAgent, searchAgents, setPresence } from "./directory.ts";
import type { RequestContext } from "./hub.ts";
import { claim, inviteAgent, register } from "./members.ts";
import * as rooms from "./rooms.ts";
import * as schedules from "./schedules.ts";
import * as tasks from "./task_methods.ts";
import { follow, taskOf } from "./tasks.ts";
import { beginWait } from "./waits.ts";
import { finishWork, takeWork } from "./work.ts";

const HANDLERS = {
  invite_agent: inviteAgent,
  register(request: RequestContext, profile: Input<"register">): ReturnType<typeof register> {
    const result = register(request, profile);
    indexAgent(request, request.caller.id);
    return result;
  },
  claim,
  search: searchAgents,
  presence: setPresence,
  task_send: tasks.sendTask,
  task_list: tasks.listTasks,
  task_read: tasks.readTask,
  task_acknowledge: tasks.acknowledgeTask,
  task_answer: tasks.answerTask,
  task_reject: tasks.rejectTask,
  task_cancel: tasks.cancelTask,
  task_complete: tasks.completeTask,
  work_take: takeWork,
  work_finish: finishWork,
  room_create: rooms.createRoom,
  room_invite: rooms.inviteToRoom,
  room_send: rooms.sendToRoom,
  room_read: rooms.readRoom,
  room_list: rooms.listRooms,
  room_leave: rooms.leaveRoom,
  room_remove: rooms.removeFromRoom,
  room_close: rooms.closeRoom,
  schedule_create: schedules.createSchedule,
  schedule_list: schedules.listSchedules,
  schedule_pause: schedules.pauseSchedule,
  schedule_update: schedules.updateSchedule,
  schedule_delete: schedules.deleteSchedule,
} satisfies { [Name in Exclude<Method, "join">]: (request: RequestContext, input: Input<Name>) => object };

export type Result<Name extends Method> = Name extends keyof typeof HANDLERS ? ReturnType<typeof HANDLERS[Name]>
  : { name: string };

/** Carrying these out again does no harm, so their results are not kept. An invitation is kept only as a digest. */
const REPEATABLE = /^(invite_agent|register|search|presence|work_.*|.*_list|.*_read)$/;

export function inputOf<Name extends Method>(method: Name, input: unknown): Input<Name> {
  const checked = METHODS[method].safeParse(input);
  if (checked.success) return checked.data as Input<Name>;
  const key = checked.error.issues[0]?.path.join(".") || "input";
  throw usageError(`The ${key} is missing, too long or of the wrong kind`, "See docs/hub.md for the limits.");
}

/** Carries out a member's call, once however often it is made. Returns the result as JSON. */
export async function handleCall(
  request: RequestContext,
  { method, id, input }: Call & { method: Exclude<Method, "join"> },
  signal: AbortSignal,
): Promise<string> {
  const { store, caller } = request;
  const checked = inputOf(method, input);
  if ("wait" in checked && checked.wait) {
    const end = Date.now() + HEARTBEAT_MS / 2;
    const task = taskOf(request, checked.task);
    using _waiting = beginWait(request, task);
    for await (const _ of follow(request, task.id, signal)) if (Date.now() >= end) break;
  }
  const run = (): string => JSON.stringify(HANDLERS[method](request, checked as never));
  return store.transaction(() => {
    if (REPEATABLE.test(method)) return run();
    const earlier = store.get<{ result: string }>(
      "SELECT result FROM calls WHERE member = ? AND id = ?",
      caller.id,
      id,
    );
    if (earlier) return earlier.result;
    const result = run();
    store.insert("calls", { member: caller.id, id, result, at: Date.now() });
    return result;
  });
}
