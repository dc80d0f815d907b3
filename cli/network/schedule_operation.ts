import { defineOperation } from "../platform/operation.ts";
import type { View } from "../platform/view.ts";
import { connect } from "./connect.ts";
import type { ScheduleSummary } from "./hub/schedules.ts";
import { hubCall } from "./hub_call.ts";
import { METHODS } from "./protocol.ts";

function table(schedules: readonly ScheduleSummary[]): View {
  const nextOf = ({ paused, next_at, time_zone }: ScheduleSummary): string =>
    paused
      ? "paused"
      : next_at === null
      ? "done"
      : Temporal.Instant.from(next_at).toZonedDateTimeISO(time_zone).toPlainDateTime().toString();
  return [{
    columns: ["SCHEDULE", "AGENT", "WHEN", "NEXT", "ZONE", "LAST", "TEXT"],
    rows: schedules.map((
      one,
    ) => [
      one.schedule_id,
      one.agent,
      one.cron ?? "once",
      nextOf(one),
      one.time_zone,
      one.last_error ?? one.last_task ?? "",
      one.text,
    ]),
  }];
}

const present = (schedule: ScheduleSummary): View => table([schedule]);

export const createOperation = defineOperation({
  effect: "write",
  details: "Give cron or at. The replies are among your tasks. A run is left out while the last is unanswered.",
  input: METHODS.schedule_create,
  commandLine: {
    arguments: ["agent"],
    text: "text",
    examples: ['net schedule create writer "sum up the week" --cron "0 16 * * FRI"'],
  },
  run: async (context, { time_zone = Temporal.Now.timeZoneId(), ...input }) =>
    (await connect(context)).call("schedule_create", { ...input, time_zone }),
  present,
});

export const listOperation = hubCall("schedule_list", {
  effect: "read",
  present: ({ schedules }) => schedules.length > 0 ? table(schedules) : ["No schedules."],
});

export const pauseOperation = hubCall("schedule_pause", {
  effect: "write",
  commandLine: { arguments: ["schedule"] },
  present,
});

export const updateOperation = hubCall("schedule_update", {
  effect: "write",
  commandLine: { arguments: ["schedule"] },
  present,
});

export const deleteOperation = hubCall("schedule_delete", {
  effect: "destructive",
  commandLine: { arguments: ["schedule"] },
  present: ({ schedule_id }) => [`Deleted ${schedule_id}.`],
});
