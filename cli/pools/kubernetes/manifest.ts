// The Kubernetes Job that runs one of our jobs.
import type { KubernetesSettings } from "../../settings/pool_settings.ts";
import type { Job } from "../pool.ts";

export const JOB_LABEL = "agentgrid/job";
const MANAGER_LABEL = "app.kubernetes.io/managed-by";
export const OURS = `--selector=${MANAGER_LABEL}=agentgrid`;
/** The time between SIGTERM and SIGKILL, in which a worker sends its last report. */
export const GRACE_SECONDS = 40;
/** An empty volume, which hides nothing that the image has in a home folder. */
const HOME = "/agentgrid";

export interface Target {
  namespace: string | undefined;
  /** The git remote, as a pod reaches it. */
  remote: string;
  /** Git's name for the repository's hash. */
  format: string;
}

export function nameOf({ id }: Pick<Job, "id">): string {
  return `agentgrid-${id}`;
}

export function labelValue(text: string): string {
  return text.replace(/[^\w.-]+/g, "-").slice(0, 63).replace(/^[\W_]+|[\W_]+$/g, "");
}

export function manifestOf(job: Job, settings: KubernetesSettings, { namespace, remote, format }: Target): object {
  const own = Object.entries(job.labels).map(([key, value]) => [`agentgrid/${key}`, labelValue(value)]);
  const labels = { ...Object.fromEntries(own), [JOB_LABEL]: job.id, [MANAGER_LABEL]: "agentgrid" };
  const container = {
    name: "worker",
    image: settings.image,
    // Kubernetes expands `$(NAME)` in a command, and reads `$$` as one dollar sign.
    command: ["agentgrid", "_work", job.id, "--from", remote.replaceAll("$", () => "$$"), "--format", format],
    workingDir: HOME,
    env: [{ name: "HOME", value: HOME }],
    envFrom: settings.secrets.map((name) => ({ secretRef: { name } })),
    resources: settings.resources,
    volumeMounts: [{ name: "home", mountPath: HOME }],
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
    // So a worker's last words are in its pod's status, and the Role needs no access to logs.
    terminationMessagePolicy: "FallbackToLogsOnError",
  };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name: nameOf(job), namespace, labels },
    spec: {
      backoffLimit: 0,
      activeDeadlineSeconds: Math.ceil(job.limitMs / 1000),
      ttlSecondsAfterFinished: Math.ceil(settings.ttlMs / 1000),
      // An evicted pod is soon gone. With this, its Job still says what became of it.
      podFailurePolicy: {
        rules: [{ action: "FailJob", onPodConditions: [{ type: "DisruptionTarget", status: "True" }] }],
      },
      template: {
        metadata: { labels },
        spec: {
          restartPolicy: "Never",
          serviceAccountName: settings.serviceAccount,
          automountServiceAccountToken: false,
          enableServiceLinks: false,
          // The pod's own first process then reaps what an agent's commands leave behind.
          shareProcessNamespace: true,
          terminationGracePeriodSeconds: GRACE_SECONDS,
          securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
          imagePullSecrets: settings.imagePullSecrets.map((name) => ({ name })),
          containers: [container],
          volumes: [{ name: "home", emptyDir: {} }],
        },
      },
    },
  };
}
