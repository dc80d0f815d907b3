// Our states and texts in A2A's terms, and back.
import { type Part, TaskState as A2aState } from "@a2a-js/sdk";
import type { TaskState } from "./protocol.ts";

export const A2A_STATES: Readonly<Record<TaskState, A2aState>> = {
  "submitted": A2aState.TASK_STATE_SUBMITTED,
  "working": A2aState.TASK_STATE_WORKING,
  "input-required": A2aState.TASK_STATE_INPUT_REQUIRED,
  "completed": A2aState.TASK_STATE_COMPLETED,
  "failed": A2aState.TASK_STATE_FAILED,
  "canceled": A2aState.TASK_STATE_CANCELED,
  "rejected": A2aState.TASK_STATE_REJECTED,
};

export function stateFrom(state: A2aState | undefined): TaskState {
  if (state === A2aState.TASK_STATE_AUTH_REQUIRED) return "input-required";
  return (Object.keys(A2A_STATES) as TaskState[]).find((ours) => A2A_STATES[ours] === state) ?? "submitted";
}

export function textPart(text: string): Part {
  return { content: { $case: "text", value: text }, metadata: undefined, filename: "", mediaType: "text/plain" };
}

/** Data becomes JSON, and a file only its address or name. */
export function textIn(parts: readonly Part[]): string {
  return parts.map(({ content, filename }) => {
    if (content?.$case === "data") return JSON.stringify(content.value);
    return content?.$case === "text" || content?.$case === "url" ? content.value : `[file ${filename}]`;
  }).join("\n");
}
