// A world's own namespace and git server, on the one cluster that the tests of a file share.
import assert from "node:assert/strict";
import { Hosted, json, passwordIn, serveGit } from "./hosted.ts";
import { ControlPlane, PROGRAMS } from "./kubernetes_control_plane.ts";
import { StandInNode } from "./kubernetes_node.ts";
import { leftoversOf } from "./pools.ts";
import { put } from "./repository.ts";
import { REPOSITORY, until } from "./world.ts";

export const AGENT_KEY = "a-key-from-a-secret";

let cluster;

async function startCluster() {
  const plane = await ControlPlane.start();
  return { plane, node: await StandInNode.join(plane) };
}

class GitServer extends Hosted {
  token = crypto.randomUUID();
  bare = `${this.root}/jobs.git`;
  /** A login that can only read. */
  readToken = crypto.randomUUID();

  answer(request) {
    const password = passwordIn(request);
    if (password === this.readToken && request.url.includes("git-receive-pack")) return json(403, {});
    return password === this.token || password === this.readToken
      ? serveGit(this.root, request)
      : json(401, {}, { "www-authenticate": 'Basic realm="jobs"' });
  }
}

/** It enforces the `restricted` level, and the world's user has only the Role that we ship. */
export class Namespace {
  name = `test-${crypto.randomUUID().slice(0, 8)}`;
  server = new GitServer();
  #world;

  static async open(world, settings = {}) {
    const namespace = Object.assign(new Namespace(), await (cluster ??= startCluster()));
    await namespace.#open(world, settings);
    return namespace;
  }

  async #open(world, settings) {
    const { name, server, plane, node } = this;
    this.#world = world;
    await server.git(server.root, ["init", "-q", "--bare", server.bare]);
    const origin = await server.listen();
    this.remote = `${origin}/jobs.git`;
    Deno.symlinkSync(`${PROGRAMS}/kubectl`, `${world.bin}/kubectl`);
    Object.assign(world.env, server.gitLogin(origin));
    put(world.home, { ".kube/config": plane.kubeconfig("me", { work: name, other: "default" }) });
    const kubernetes = { remote: this.remote, image: name, secrets: ["keys"], ...settings };
    put(world.state, { "config.json": { kubernetes } });
    node.images.set(name, { folder: world.root, env: { PATH: world.env.PATH, DENO_DIR: `${world.home}/.cache/deno` } });

    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    await plane.call("POST", "/api/v1/namespaces", { metadata: { name, labels } });
    await this.kubectl(["create", "--validate=false", "-f", `${REPOSITORY}/kubernetes/role.yaml`]);
    await plane.call("POST", `/apis/rbac.authorization.k8s.io/v1/namespaces/${name}/rolebindings`, {
      metadata: { name: "me" },
      roleRef: { kind: "Role", name: "agentgrid" },
      subjects: [{ kind: "User", name: "me" }],
    });
    const stringData = { AGENTGRID_GIT_PASSWORD: server.token, AGENT_API_KEY: AGENT_KEY };
    await this.call("POST", "secrets", { metadata: { name: "keys" }, stringData });
    await until("it has its service account", async () => (await this.list("serviceaccounts")).length > 0, 120_000);
  }

  /** As the admin. */
  async kubectl(args, options) {
    const where = [`--kubeconfig=${this.plane.root}/admin`, `--namespace=${this.name}`];
    const { code, stdout, stderr } = await this.#world.spawn("kubectl", [...where, ...args], options).finished;
    assert.equal(code, 0, stderr);
    return stdout + stderr;
  }

  call(method, path, body) {
    const group = path.startsWith("jobs") ? "apis/batch/v1" : "api/v1";
    return this.plane.call(method, `/${group}/namespaces/${this.name}/${path}`, body);
  }

  async list(kind) {
    return (await this.call("GET", kind)).items;
  }

  async setQuota(hard) {
    await this.call("POST", "resourcequotas", { metadata: { name: "quota" }, spec: { hard } });
    await until("the quota counts", async () => (await this.list("resourcequotas"))[0].status.used, 120_000);
  }

  get running() {
    return this.node.running.filter(({ metadata }) => metadata.namespace === this.name);
  }

  podOf(task) {
    return this.running.find(({ metadata }) => metadata.labels["agentgrid/task"] === task);
  }

  /** All that is left of any job: Jobs, pods that run, refs on the remote, and what the world has. */
  async leftovers() {
    const refs = await this.server.look("for-each-ref", "--format=%(refname)", "refs/agentgrid/jobs");
    const objects = [...await this.list("jobs"), ...this.running].map(({ metadata }) => metadata.name);
    return [...objects, ...refs.split("\n").filter(Boolean), ...await leftoversOf(this.#world)];
  }

  async [Symbol.asyncDispose]() {
    this.node.images.delete(this.name);
    for (const pod of this.running) this.node.kill(pod);
    await this.server[Symbol.asyncDispose]();
  }
}
