// A real etcd, API server, controller manager and scheduler on loopback. They end with the process of their tests.
import assert from "node:assert/strict";
import { readText, statOf } from "../../cli/platform/files.ts";
import { output } from "./hosted.ts";
import { REPOSITORY, until } from "./world.ts";

/** `.ci/run` installs them here. */
export const PROGRAMS = `${REPOSITORY}/.ci/kubernetes/bin`;
export const HAS_KUBERNETES = Deno.build.os === "linux" && Boolean(statOf(`${PROGRAMS}/kube-apiserver`));

function freePorts(count) {
  const listeners = Array.from({ length: count }, () => Deno.listen({ hostname: "127.0.0.1", port: 0 }));
  const ports = listeners.map(({ addr }) => addr.port);
  for (const listener of listeners) listener.close();
  return ports;
}

/** Its users are `admin`, and `me`, who has no rights until a Role is bound. */
export class ControlPlane {
  root = Deno.realPathSync(Deno.makeTempDirSync({ dir: "/tmp", prefix: "ag-kube-" }));
  #tokens = { admin: crypto.randomUUID(), me: crypto.randomUUID() };
  #ports = freePorts(3);
  #origin = `https://127.0.0.1:${this.#ports[0]}`;
  #apiServer;
  #client;

  static async start() {
    const plane = new ControlPlane();
    await plane.#start();
    return plane;
  }

  async #start() {
    const { root } = this;
    const [etcd, peer] = this.#ports.slice(1).map((port) => `http://127.0.0.1:${port}`);
    const openssl = async (line) => {
      const { code, stderr } = await output("openssl", line.split(" "), {
        cwd: root,
        env: { PATH: Deno.env.get("PATH") },
      });
      assert.equal(code, 0, stderr);
    };
    await openssl(
      "req -x509 -newkey rsa:2048 -nodes -keyout key -out certificate -subj /CN=test -addext subjectAltName=IP:127.0.0.1 " +
        "-addext basicConstraints=critical,CA:FALSE",
    );
    this.#client = Deno.createHttpClient({ caCerts: [readText(`${root}/certificate`)] });
    Deno.writeTextFileSync(`${root}/tokens`, `${this.#tokens.admin},admin,1,system:masters\n${this.#tokens.me},me,2\n`);
    Deno.writeTextFileSync(`${root}/admin`, JSON.stringify(this.kubeconfig("admin", { admin: "default" })));
    this.#spawn("etcd", [
      `--listen-client-urls=${etcd}`,
      `--advertise-client-urls=${etcd}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
    ], 'sleep 1; rm -rf "$PWD"');
    await this.startApiServer();
    const shared = ["--kubeconfig=admin", "--leader-elect=false", "--secure-port=0"];
    const controllers = "--controllers=job,serviceaccount,garbagecollector,resourcequota,ttl-after-finished";
    this.#spawn("kube-controller-manager", [...shared, controllers]);
    this.#spawn("kube-scheduler", shared);
  }

  /** The shell waits for its stdin to close, so the server goes even if the tests are killed. */
  #spawn(name, args, afterwards = "") {
    const child = new Deno.Command("/bin/sh", {
      args: [
        "-c",
        `"$@" >>${name}.log 2>&1 & read -r _; kill -9 $!; wait; ${afterwards}`,
        "sh",
        `${PROGRAMS}/${name}`,
        ...args,
      ],
      cwd: this.root,
      clearEnv: true,
      env: { PATH: Deno.env.get("PATH") },
      detached: true,
      stdin: "piped",
      stdout: "null",
      stderr: "null",
    }).spawn();
    child.unref();
    addEventListener("unload", () => void child.stdin.close().catch(() => {}));
    return child;
  }

  async startApiServer() {
    this.#apiServer = this.#spawn("kube-apiserver", [
      `--etcd-servers=http://127.0.0.1:${this.#ports[1]}`,
      `--secure-port=${this.#ports[0]}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
      "--service-cluster-ip-range=10.0.0.0/24",
      "--tls-cert-file=certificate",
      "--tls-private-key-file=key",
      "--service-account-key-file=key",
      "--service-account-signing-key-file=key",
      "--service-account-issuer=test",
      "--token-auth-file=tokens",
      "--authorization-mode=RBAC",
    ]);
    await until("the API server is ready", () => this.call("GET", "/readyz").then(() => true, () => false), 180_000)
      .catch(() => assert.fail(readText(`${this.root}/kube-apiserver.log`).slice(-2000)));
  }

  async killApiServer() {
    this.#apiServer.ref();
    await this.#apiServer.stdin.close();
    await this.#apiServer.status;
  }

  /** `contexts` gives the namespace of each by its name. The first is the current one. */
  kubeconfig(user, contexts) {
    // Like the users of most hosted clusters, these log in through a plugin.
    const apiVersion = "client.authentication.k8s.io/v1";
    const login = JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token: this.#tokens[user] } });
    const exec = { apiVersion, command: "/bin/echo", args: [login], interactiveMode: "Never" };
    return {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{
        name: "test",
        cluster: { server: this.#origin, "certificate-authority": `${this.root}/certificate` },
      }],
      users: [{ name: user, user: { exec } }],
      contexts: Object.entries(contexts).map(([name, namespace]) => ({
        name,
        context: { cluster: "test", user, namespace },
      })),
      "current-context": Object.keys(contexts)[0],
    };
  }

  /** A request of the admin's. Its error has the `status`. */
  async call(method, path, body) {
    const type = method === "PATCH" ? "application/strategic-merge-patch+json" : "application/json";
    const response = await fetch(`${this.#origin}${path}`, {
      method,
      client: this.#client,
      headers: { authorization: `Bearer ${this.#tokens.admin}`, "content-type": type },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (response.ok) return text.startsWith("{") ? JSON.parse(text) : text;
    throw Object.assign(new Error(`${method} ${path}: ${text}`), { status: response.status });
  }
}
