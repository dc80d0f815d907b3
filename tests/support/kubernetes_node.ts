// A stand-in for a node. It runs the command of each pod that is bound to it as a local process, and reports the pod's
// status as a kubelet would. It isolates nothing, and enforces no user or limit.
import { delay } from "../../cli/platform/time.ts";
import { signalAllOn } from "./pools.ts";

const NAME = "stand-in";
const POLL_MS = 100;

export const pathOf = ({ metadata: { namespace, name } }) => `/api/v1/namespaces/${namespace}/pods/${name}`;

export class StandInNode {
  /** By an image's name: the `folder` for its pods' volumes, and the `env` that stands for what is installed in it. */
  images = new Map();
  /** By a pod's uid. */
  #runs = new Map();
  #plane;

  constructor(plane) {
    this.#plane = plane;
  }

  static async join(plane) {
    const room = { cpu: "500", memory: "1000Gi", pods: "500" };
    const status = { capacity: room, allocatable: room, conditions: [{ type: "Ready", status: "True" }] };
    await plane.call("POST", "/api/v1/nodes", { metadata: { name: NAME }, status });
    await plane.call("PATCH", `/api/v1/nodes/${NAME}`, { spec: { taints: null } });
    const node = new StandInNode(plane);
    node.#keepSyncing();
    return node;
  }

  /** The pods whose commands run. */
  get running() {
    return [...this.#runs.values()].filter(({ ended }) => !ended).map(({ pod }) => pod);
  }

  /** Kills a pod's processes, as the kernel does for `OOMKilled`, or the kubelet with `status`. */
  kill(pod, { reason, status } = {}) {
    const run = Object.assign(this.#runs.get(pod.metadata.uid), { reason, status });
    signalAllOn(run, "SIGKILL");
  }

  async #keepSyncing() {
    while (true) {
      // The API server may be down, or a pod may have gone. The next round makes up for it.
      const pods = await this.#plane.call("GET", `/api/v1/pods?fieldSelector=spec.nodeName=${NAME}`).catch(() => {});
      await Promise.allSettled(pods?.items.map((pod) => this.#sync(pod)) ?? []);
      await delay(POLL_MS);
    }
  }

  async #sync(pod) {
    const run = this.#runs.get(pod.metadata.uid);
    const { deletionTimestamp } = pod.metadata;
    if (/Succeeded|Failed/.test(pod.status.phase)) {
      const isHeld = deletionTimestamp && pod.metadata.deletionGracePeriodSeconds > 0;
      return isHeld && await this.#plane.call("DELETE", pathOf(pod), { gracePeriodSeconds: 0 });
    }
    if (run?.ended) {
      const phase = run.ended.exitCode === 0 ? "Succeeded" : "Failed";
      return await this.#report(pod, { phase, ...run.status }, { terminated: run.ended });
    }
    if (!run) return await (deletionTimestamp ? this.#report(pod, { phase: "Failed" }) : this.#start(pod));
    if (pod.status.phase === "Pending") await this.#report(pod, { phase: "Running" }, { running: {} });
    if (!deletionTimestamp) return;
    if (Date.now() > Date.parse(deletionTimestamp)) return signalAllOn(run, "SIGKILL");
    if (!run.isStopping) run.child.kill("SIGTERM");
    run.isStopping = true;
  }

  async #start(pod) {
    const [{ image, command: [program, ...args], env, envFrom = [], volumeMounts, workingDir }] = pod.spec.containers;
    const wait = (reason, message, more) =>
      !pod.status.containerStatuses &&
      this.#report(pod, { phase: "Pending", ...more }, { waiting: { reason, message } });
    const installed = this.images.get(image);
    // It has tried for some minutes, so that no test has to wait for them.
    const startTime = new Date(Date.now() - 300_000).toISOString();
    if (!installed) return await wait("ImagePullBackOff", `Back-off pulling image "${image}"`, { startTime });
    const variables = { ...installed.env };
    for (const { secretRef: { name } } of envFrom) {
      const secret = await this.#plane.call("GET", `/api/v1/namespaces/${pod.metadata.namespace}/secrets/${name}`)
        .catch((error) => error.status === 404 ? undefined : Promise.reject(error));
      if (!secret) return await wait("CreateContainerConfigError", `secret "${name}" not found`);
      for (const [key, value] of Object.entries(secret.data)) variables[key] = atob(value);
    }
    const home = Deno.makeTempDirSync({ dir: installed.folder, prefix: "pod-" });
    const mounted = (path) => path === volumeMounts[0].mountPath ? home : path;
    for (const { name, value } of env) variables[name] = mounted(value);
    const child = new Deno.Command("/usr/bin/env", {
      args: [program, ...args],
      cwd: mounted(workingDir),
      clearEnv: true,
      env: variables,
      detached: true,
      stdin: "null",
      stdout: "null",
      stderr: "piped",
    }).spawn();
    const run = { pod, child, home };
    this.#runs.set(pod.metadata.uid, run);
    const said = new Response(child.stderr).text();
    child.status.then(async ({ code }) => {
      signalAllOn(run, "SIGKILL");
      const message = code === 0 ? undefined : (await said).slice(-2048);
      run.ended = { exitCode: code, reason: run.reason ?? (code === 0 ? "Completed" : "Error"), message };
    });
  }

  #report(pod, status, state) {
    const [{ name, image }] = pod.spec.containers;
    const containerStatuses = state &&
      [{ name, image, imageID: "", ready: "running" in state, restartCount: 0, state }];
    return this.#plane.call("PATCH", `${pathOf(pod)}/status`, { status: { ...status, containerStatuses } });
  }
}
