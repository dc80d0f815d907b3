// What a hub and its members say to each other, beside A2A. A call is `POST /rpc/METHOD` with a signed JSON body.
import * as z from "zod/mini";
import { described, toggle } from "../platform/operation.ts";

export const MAX_TEXT_LENGTH = 1024 * 1024;
export const MAX_BODY_BYTES = 4 * 1024 * 1024;
/** A task that an agent sends while it works on another is one hop further. */
export const MAX_HOPS = 8;
/** The hub answers a wait, or sends a sign of life, at least this often. */
export const HEARTBEAT_MS = 20_000;

/** A2A's states, as people write them. */
const OPEN_STATES = ["submitted", "working", "input-required"] as const;
const TASK_STATES = [...OPEN_STATES, "completed", "failed", "canceled", "rejected"] as const;
export type TaskState = typeof TASK_STATES[number];

export function isOpen(state: TaskState): boolean {
  return (OPEN_STATES as readonly string[]).includes(state);
}

/** Its recipient has nothing more to do, for now. */
export function isSettled(state: TaskState): boolean {
  return state !== "submitted" && state !== "working";
}

/** A name is part of an address, and so is in lower case and has no character that means something there. */
export const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,63}$/u;

/** The person whose state folder holds the hub. To an agent, it is its own owner. */
export const OWNER = "owner";

export function foldName(typed: string): string {
  return typed.trim().replace(/^@/, "").normalize().toLowerCase();
}

const short = z.string().check(z.minLength(1), z.maxLength(200));
const prose = z.string().check(z.maxLength(10_000));
const text = z.string().check(z.minLength(1), z.maxLength(MAX_TEXT_LENGTH));
const limit = (fallback: number, description: string): z.ZodMiniDefault<z.ZodMiniNumberFormat> =>
  described(z._default(z.int().check(z.positive(), z.maximum(1000)), fallback), `${description} (default ${fallback})`);

const task = described(short, "The task's id");
const room = described(short, "The room's name or id");
const schedule = described(short, "The schedule's id");
const timing = {
  cron: described(z.optional(short), 'A cron pattern, such as "0 9 * * MON-FRI"'),
  at: described(z.optional(short), "One time, such as 2027-03-01T09:00, or a delay, such as 90m"),
  time_zone: described(z.optional(short), "Such as Europe/Paris (default: this machine's)"),
};

const PROFILE = z.object({
  title: short,
  description: prose,
  skills: z.array(z.object({ id: short, name: short, description: prose })).check(z.maxLength(100)),
  autonomous: z.boolean(),
  may_ask_owner: z.boolean(),
});
export type Profile = z.output<typeof PROFILE>;

/** The input of each method. Operations that only pass a call on take theirs from here. */
export const METHODS = {
  join: z.object({ invitation: z.optional(short), name: short, kind: z.enum(["agent", "person"]) }),
  invite_agent: z.object({}),
  register: PROFILE,
  claim: z.object({ code: described(short, "What `agentgrid run` printed") }),
  search: z.object({
    query: described(z.optional(prose), "What you need done; with none, all agents are listed"),
    limit: limit(20, "How many"),
  }),
  presence: z.object({
    presence: described(z.enum(["available", "busy", "away"]), "What others see"),
    note: described(z.optional(short), "A few words on it"),
  }),

  task_send: z.object({ to: short, text, task: z.optional(short) }),
  task_list: z.object({
    box: described(z.optional(z.enum(["received", "sent"])), "Only these"),
    state: described(z.optional(z.enum(["open", ...TASK_STATES])), "Only in this state"),
    limit: limit(50, "How many of the latest"),
  }),
  task_read: z.object({ task, wait: z.optional(z.boolean()) }),
  task_acknowledge: z.object({ task }),
  task_answer: z.object({ task, text, ask: toggle("It is a question to the sender, so the task stays open") }),
  task_reject: z.object({ task, reason: z.optional(text) }),
  task_cancel: z.object({ task }),
  task_complete: z.object({ task, text: z.optional(text) }),

  work_take: z.object({ running: z.array(short).check(z.maxLength(1000)), room: z.int().check(z.minimum(0)) }),
  work_finish: z.object({
    task,
    round: z.int(),
    state: z.enum(["completed", "failed"]),
    text: z.string().check(z.maxLength(MAX_TEXT_LENGTH)),
  }),

  room_create: z.object({
    name: described(short, "Its name"),
    members: described(z.optional(z.array(prose).check(z.maxLength(1000))), "Whom to invite, with commas between"),
  }),
  room_invite: z.object({ room, member: described(short, "An agent or a person") }),
  room_send: z.object({ room, text }),
  room_read: z.object({
    room,
    after: described(z.optional(z.int()), "Only messages after the one with this id"),
    limit: limit(50, "How many"),
  }),
  room_list: z.object({}),
  room_leave: z.object({ room }),
  room_remove: z.object({ room, member: described(short, "Who is to go") }),
  room_close: z.object({ room }),

  schedule_create: z.object({ agent: described(short, "Who gets the task"), text, ...timing }),
  schedule_list: z.object({}),
  schedule_pause: z.object({ schedule, resume: toggle("Let it run again") }),
  schedule_update: z.object({
    schedule,
    agent: described(z.optional(short), "Who gets the task"),
    text: described(z.optional(text), "The task"),
    ...timing,
  }),
  schedule_delete: z.object({ schedule }),
};

export type Method = keyof typeof METHODS;
export type Input<Name extends Method> = z.output<typeof METHODS[Name]>;

export interface Call {
  /** The same in every attempt at one call, so that it is carried out once. */
  id: string;
  /** The task that the caller is working on. */
  parent?: string | undefined;
  input: unknown;
}
