// A schedule sends a task in its owner's name. Only its owner sees it: an agent working for third parties, only if it
// was made for them. Its tasks have the rights of those for whom it was made.
import { asAgentgridError, messageOf, refusal, usageError } from "../../platform/errors.ts";
import { newId } from "../../platform/ids.ts";
import { isoSeconds } from "../../platform/time.ts";
import { type Input, isSettled } from "../protocol.ts";
import { type Hub, memberNamed, memberWithId, type RequestContext } from "./hub.ts";
import { currentSenders, type HasSenders, isMadeForAll, sendersOf } from "./rights.ts";
import { findTask, hopsOf, openTask, requireReachable, storable } from "./tasks.ts";
import { checkTimeZone, nextRun, oneOffTime } from "./timing.ts";

const MAX_SCHEDULES = 100;
const SCHEDULES_CHANGED = "schedules";
/** A timer stands still while the machine sleeps. */
const LONGEST_SLEEP_MS = 30_000;

interface Schedule extends HasSenders {
  id: string;
  owner: string;
  recipient: string;
  cron: string | null;
  time_zone: string;
  next_at: number | null;
  is_paused: number;
  hops: number;
  last_task: string | null;
  last_error: string | null;
  text: string;
}

export interface ScheduleSummary extends Pick<Schedule, "cron" | "time_zone" | "last_task" | "last_error" | "text"> {
  schedule_id: string;
  agent: string;
  next_at: string | null;
  paused: boolean;
}

function summarise(hub: Hub, schedule: Schedule): ScheduleSummary {
  const { id, recipient, text, cron, time_zone, next_at, is_paused, last_task, last_error } = schedule;
  return {
    schedule_id: id,
    agent: memberWithId(hub, recipient).name,
    text,
    cron,
    time_zone,
    next_at: next_at === null ? null : isoSeconds(next_at),
    paused: is_paused === 1,
    last_task,
    last_error,
  };
}

function schedulesOf({ store, caller }: RequestContext): Schedule[] {
  return store.all<Schedule>("SELECT * FROM schedules WHERE owner = ? ORDER BY rowid", caller.id);
}

function scheduleOf(request: RequestContext, id: string): Schedule {
  const { store, caller } = request;
  const schedule = store.get<Schedule>("SELECT * FROM schedules WHERE id = ? AND owner = ?", id.trim(), caller.id);
  if (schedule && isMadeForAll(request, schedule)) return schedule;
  throw refusal("unknown_schedule", `You have no schedule "${id}"`, "See: agentgrid net schedule list");
}

function save(request: RequestContext, { id }: Schedule, change: Partial<Schedule>): ScheduleSummary {
  request.store.update("schedules", change, { id });
  request.notifications.notify(SCHEDULES_CHANGED);
  return summarise(request, scheduleOf(request, id));
}

function timingOf(
  { cron, at, time_zone = "UTC" }: Pick<Input<"schedule_create">, "cron" | "at" | "time_zone">,
): Pick<Schedule, "cron" | "time_zone" | "next_at"> {
  const zone = checkTimeZone(time_zone);
  if (at !== undefined && cron === undefined) return { cron: null, time_zone: zone, next_at: oneOffTime(at, zone) };
  if (at !== undefined || cron === undefined) {
    throw usageError("Give either cron or at", 'For example: --cron "0 9 * * *"');
  }
  const next_at = nextRun(cron, zone, Date.now());
  if (next_at === null) throw usageError(`"${cron}" never comes`, "Check its day and month.");
  return { cron, time_zone: zone, next_at };
}

function recipientNamed(request: RequestContext, name: string): string {
  const to = memberNamed(request, name);
  requireReachable(request, to);
  return to.id;
}

export function createSchedule(request: RequestContext, input: Input<"schedule_create">): ScheduleSummary {
  if (schedulesOf(request).filter(({ next_at }) => next_at !== null).length >= MAX_SCHEDULES) {
    throw refusal("too_many_schedules", `You have ${MAX_SCHEDULES} schedules`, "Remove some.");
  }
  const id = `s${newId(7)}`;
  request.store.insert("schedules", {
    id,
    owner: request.caller.id,
    senders: JSON.stringify(currentSenders(request)),
    recipient: recipientNamed(request, input.agent),
    text: storable(input.text),
    hops: hopsOf(request),
    ...timingOf(input),
  });
  request.notifications.notify(SCHEDULES_CHANGED);
  return summarise(request, scheduleOf(request, id));
}

export function listSchedules(request: RequestContext): { schedules: ScheduleSummary[] } {
  const visible = schedulesOf(request).filter((schedule) => isMadeForAll(request, schedule));
  return { schedules: visible.map((schedule) => summarise(request, schedule)) };
}

/** What a cron pattern missed while it was paused is not made up. */
export function pauseSchedule(request: RequestContext, input: Input<"schedule_pause">): ScheduleSummary {
  const schedule = scheduleOf(request, input.schedule);
  const { cron, time_zone, is_paused, next_at } = schedule;
  return save(request, schedule, {
    is_paused: input.resume ? 0 : 1,
    next_at: cron && is_paused ? nextRun(cron, time_zone, Date.now()) : next_at,
  });
}

export function updateSchedule(request: RequestContext, input: Input<"schedule_update">): ScheduleSummary {
  const schedule = scheduleOf(request, input.schedule);
  const { at, time_zone = schedule.time_zone } = input;
  const cron = input.cron ?? (at === undefined ? schedule.cron ?? undefined : undefined);
  return save(request, schedule, {
    recipient: input.agent === undefined ? schedule.recipient : recipientNamed(request, input.agent),
    text: storable(input.text ?? schedule.text),
    hops: hopsOf(request),
    ...((input.cron ?? at ?? input.time_zone) !== undefined && timingOf({ cron, at, time_zone })),
  });
}

export function deleteSchedule(request: RequestContext, input: Input<"schedule_delete">): ScheduleSummary {
  const schedule = scheduleOf(request, input.schedule);
  request.store.run("DELETE FROM schedules WHERE id = ?", schedule.id);
  return summarise(request, schedule);
}

/** Tasks do not pile up: a run is left out while the last is still to be done. */
function fire(hub: Hub, schedule: Schedule): void {
  const { id, cron, time_zone, text, hops } = schedule;
  const change: Partial<Schedule> = { next_at: cron ? nextRun(cron, time_zone, Date.now()) : null };
  const last = findTask(hub, schedule.last_task ?? "");
  try {
    if (!cron || !last || isSettled(last.state)) {
      const request = { ...hub, caller: memberWithId(hub, schedule.owner) };
      const to = memberWithId(hub, schedule.recipient);
      change.last_task = openTask(request, { to, text, hops, senders: sendersOf(schedule) }).id;
      change.last_error = null;
    }
  } catch (error) {
    if (asAgentgridError(error).code === "state_unusable") throw error;
    change.last_error = messageOf(error);
  }
  hub.store.update("schedules", change, { id });
}

/** Sends what is due, until `signal` aborts. Runs that were missed while the hub was down become one. */
export async function runScheduler(hub: Hub, signal: AbortSignal, warn: (message: string) => void): Promise<void> {
  const { store } = hub;
  using changes = hub.notifications.listen(SCHEDULES_CHANGED);
  while (!signal.aborted) {
    let sleepMs = LONGEST_SLEEP_MS;
    try {
      for (
        const due of store.all<Schedule>("SELECT * FROM schedules WHERE NOT is_paused AND next_at <= ?", Date.now())
      ) {
        store.transaction(() => fire(hub, due));
      }
      const next = store.get<{ at: number | null }>("SELECT min(next_at) AS at FROM schedules WHERE NOT is_paused");
      sleepMs = Math.min((next?.at ?? Infinity) - Date.now(), sleepMs);
    } catch (error) {
      warn(messageOf(error));
    }
    await changes.next(sleepMs, signal);
  }
}
