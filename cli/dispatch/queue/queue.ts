// The merge queue, as the rest of a dispatch sees it.
export { mergeBaseInto } from "./catch_up.ts";
export { checkBase, checkForCertain } from "./checks.ts";
export {
  enqueue,
  enqueueRevert,
  isAnyLeft,
  isLanding,
  type Publishable,
  type QueueResult,
  type Rejected,
  resultOf,
  withdraw,
} from "./entries.ts";
export { type Demand, nextInQueue, type QueueStep } from "./policy.ts";
export { type Queue, readQueue } from "./state.ts";
export { promptToResolve } from "./rejections.ts";
export { takeInRemote } from "./remote_base.ts";
export type { Ground, PushedBase, QueueOwner } from "./scope.ts";
export { performQueueStep } from "./steps.ts";
