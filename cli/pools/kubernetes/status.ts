// What the cluster's objects say about a job, in words that tell each kind of trouble from the others.
import { formatDuration } from "../../platform/duration.ts";
import { oneLine } from "../pool.ts";

/** A registry that is asked by many nodes at once may refuse for a moment. */
const PULL_RETRY_MS = 60_000;
/** A pod that is still there so long after its grace period is on a node that does not answer. */
const OVERDUE_MS = 30_000;
const STARTING = "its pod is starting";
/** Every pod takes a while to start, which is no news. */
const USUAL_START_MS = 30_000;
/** The last two pass by themselves: the quota is new, or two requests have changed it at once. */
const QUOTA = /exceeded quota: .*|status unknown for quota.*|Operation cannot be fulfilled on resourcequotas.*/;

interface Said {
  reason?: string;
  message?: string;
}

/** The parts that are read of a Job or a pod. */
export interface Resource {
  kind: string;
  metadata: { labels: Record<string, string>; creationTimestamp: string; deletionTimestamp?: string };
  status: Said & {
    phase?: string;
    active?: number;
    terminating?: number;
    startTime?: string;
    conditions?: (Said & { type: string; status: string })[];
    containerStatuses?: { state: { waiting?: Said; terminated?: Said & { exitCode: number } } }[];
  };
}

export interface Seen {
  job?: Resource | undefined;
  pod?: Resource | undefined;
  /** Why the cluster has not created its Job, or that Job's pod. */
  refusal?: string | undefined;
  hasReported: boolean;
}

export type Status =
  | { kind: "waiting"; reason: string }
  | { kind: "running" }
  | { kind: "ended"; reason: string; isPoolAtFault?: boolean };

const waiting = (reason: string): Status => ({ kind: "waiting", reason });
const ended = (reason: string): Status => ({ kind: "ended", reason });
const unable = (reason: string): Status => ({ kind: "ended", reason, isPoolAtFault: true });

function withDetail(words: string, detail: string | undefined): string {
  return detail?.trim() ? `${words}: ${oneLine(detail)}` : words;
}

function conditionOf(resource: Resource | undefined, types: RegExp, status = "True"): Said | undefined {
  return resource?.status.conditions?.find((one) => types.test(one.type) && one.status === status);
}

export function isOverQuota(message: string): boolean {
  return QUOTA.test(message);
}

/** Whether its worker may yet send a report. */
export function isLive({ metadata: { deletionTimestamp }, status: { phase } }: Resource, now: number): boolean {
  const isOverdue = deletionTimestamp !== undefined && now > Date.parse(deletionTimestamp) + OVERDUE_MS;
  return phase !== "Succeeded" && phase !== "Failed" && !isOverdue;
}

export function isFinished(job: Resource): boolean {
  return conditionOf(job, /^(Complete|SuccessCriteriaMet|Failed|FailureTarget)$/) !== undefined;
}

function whilePending(pod: Resource, now: number): Status {
  const unscheduled = conditionOf(pod, /^PodScheduled$/, "False");
  if (unscheduled) return waiting(withDetail("its pod is pending, since no node can take it", unscheduled.message));
  const { reason = "", message = "" } = pod.status.containerStatuses?.[0]?.state.waiting ?? {};
  if (/Image|RegistryUnavailable/.test(reason)) {
    const isFinal = /Invalid|Never/.test(reason) || now - Date.parse(pod.status.startTime ?? "") > PULL_RETRY_MS;
    return (isFinal ? unable : waiting)(withDetail("its image cannot be pulled", message || reason));
  }
  if (!/Error$/.test(reason)) return waiting(STARTING);
  const secret = /secret "(.+)" not found/.exec(message)?.[1];
  if (secret) return unable(`the Secret ${oneLine(secret)} is missing`);
  return (/timed out|deadline exceeded/.test(message) ? waiting : unable)(
    withDetail("its container cannot be created", message || reason),
  );
}

function withoutPod({ job, refusal = "" }: Seen): Status {
  // Its pod has gone a moment ago, and the next look will say why.
  if (job?.status.active || job?.status.terminating) return { kind: "running" };
  const quota = QUOTA.exec(refusal)?.[0];
  if (quota) return waiting(withDetail(`its ${job ? "pod" : "Job"} is over quota`, quota));
  if (!refusal) return waiting(STARTING);
  const cause = /is forbidden: (.*)/.exec(refusal)?.[1];
  return (cause ? unable : waiting)(withDetail("its pod cannot be created", cause ?? refusal));
}

function endOf({ job, pod, hasReported }: Seen): Status {
  const failure = conditionOf(job, /^(Failed|FailureTarget)$/);
  const { reason, exitCode = 0, message } = pod?.status.containerStatuses?.[0]?.state.terminated ?? {};
  const eviction = pod?.status.reason === "Evicted" ? pod.status : conditionOf(pod, /^DisruptionTarget$/);
  if (reason === "OOMKilled") return ended("its pod ran out of memory");
  if (failure?.reason === "DeadlineExceeded") return ended("its Job reached its deadline");
  if (eviction || failure?.reason === "PodFailurePolicy") {
    return ended(withDetail("its pod was evicted", eviction?.message));
  }
  if (!job) return ended("the cluster does not have its Job");
  if (!pod || pod.metadata.deletionTimestamp) return ended("its pod was deleted");
  if (pod.status.reason) return ended(withDetail("its node ended its pod", pod.status.message ?? pod.status.reason));
  // A worker that fails by itself with nothing to show cannot reach the remote, or the image has no agentgrid.
  const isBroken = !hasReported && exitCode > 0 && exitCode <= 128;
  return (isBroken ? unable : ended)(withDetail(`its worker ended with code ${exitCode}`, message));
}

export function statusOf(seen: Seen, now: number): Status {
  const { job, pod, refusal } = seen;
  if (pod && isLive(pod, now)) return pod.status.phase === "Pending" ? whilePending(pod, now) : { kind: "running" };
  return !pod && (job ? !isFinished(job) : refusal) ? withoutPod(seen) : endOf(seen);
}

/** Gives up on a job that has waited too long. */
export function withinLimit(status: Status, waitedMs: number, limitMs: number): Status {
  if (status.kind !== "waiting") return status;
  if (waitedMs < limitMs) return status.reason === STARTING && waitedMs < USUAL_START_MS ? { kind: "running" } : status;
  return unable(`it did not begin within ${formatDuration(limitMs)}: ${status.reason}`);
}
