// The web app imports this file, so it must use no system API.
import type { Tone } from "../platform/view.ts";

export const STATES = ["todo", "doing", "review", "done", "blocked"] as const;
/** The most pressing first. A priority is stored as its place here. */
export const PRIORITIES = ["urgent", "high", "medium", "low"] as const;

export const MAX_TITLE_LENGTH = 500;

export type TaskState = typeof STATES[number];

export const TONES: Readonly<Record<TaskState, Tone>> = {
  todo: "plain",
  doing: "busy",
  review: "attention",
  done: "good",
  blocked: "bad",
};
