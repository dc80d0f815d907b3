// The merge queue, as the rest of a dispatch sees it.
export { checkBase } from "./checks.ts";
export {
  enqueue,
  enqueueRevert,
  isAnyLeft,
  isLanding,
  type QueueResult,
  type Rejected,
  resultOf,
  withdraw,
} from "./entries.ts";
export { type Demand, nextInQueue, type QueueStep } from "./policy.ts";
export { type Queue, readQueue } from "./state.ts";
export type { QueueOwner } from "./scope.ts";
export { performQueueStep } from "./steps.ts";
