// What a test's repository on a Gitea and on the stand-in for GitHub have in common: git, and a front that can fail.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createServer } from "node:http";
import { findProgram, statOf } from "../../cli/platform/files.ts";
import { put } from "./repository.ts";
import { REPOSITORY } from "./world.ts";

/** `.ci/run` installs them here. */
export function forgeProgram(name) {
  const own = `${REPOSITORY}/.ci/forges/bin/${name}`;
  return statOf(own) ? own : findProgram(name, Deno.env.get("PATH"), "/");
}

export async function output(program, args, { input, ...options } = {}) {
  const streams = { stdin: input === undefined ? "null" : "piped", stdout: "piped", stderr: "piped" };
  const child = new Deno.Command(program, { args, clearEnv: true, ...streams, ...options }).spawn();
  const fed = input !== undefined && new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
  const [{ code, stdout, stderr }] = await Promise.all([child.output(), fed]);
  const decoder = new TextDecoder();
  return { code, bytes: stdout, stdout: decoder.decode(stdout).trimEnd(), stderr: decoder.decode(stderr) };
}

export function json(status, value, headers = {}) {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(value) };
}

export function passwordIn({ headers }) {
  return atob(/^Basic (.*)/.exec(headers.authorization ?? "")?.[1] ?? "").split(":")[1];
}

/** Has git's own server answer a request for a repository in `root`. */
export async function serveGit(root, { method, url, headers, body }) {
  const [path, query = ""] = url.split("?");
  const { bytes } = await output("git", ["http-backend"], {
    cwd: root,
    input: body,
    env: {
      PATH: Deno.env.get("PATH"),
      HOME: root,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "me",
      REQUEST_METHOD: method,
      PATH_INFO: path,
      QUERY_STRING: query,
      CONTENT_TYPE: headers["content-type"] ?? "",
      HTTP_CONTENT_ENCODING: headers["content-encoding"] ?? "",
      GIT_PROTOCOL: headers["git-protocol"] ?? "",
    },
  });
  const all = Buffer.from(bytes);
  const end = all.indexOf("\r\n\r\n");
  const { Status = "200", ...rest } = Object.fromEntries(
    all.subarray(0, end).toString().split("\r\n").map((line) => line.split(": ")),
  );
  return { status: parseInt(Status), headers: rest, body: all.subarray(end + 4) };
}

/** The users are `me`, whose login agentgrid has, `maintainer`, who can push too, and `stranger`. */
export class Hosted {
  root = Deno.realPathSync(Deno.makeTempDirSync({ dir: "/tmp", prefix: "ag-forge-" }));
  /** Each as `METHOD /path?query`. Those of the test's own side are not among them. */
  requests = [];
  /** What went wrong in the server. The test fails with it at its end. */
  violations = [];
  #servers = [];
  #faults = [];

  /** Serves `answer` on a port of loopback, whose origin it returns, or on a socket. */
  async listen(socket) {
    const server = createServer(async (request, response) => {
      const body = Buffer.concat(await Array.fromAsync(request).catch(() => []));
      const answer = await this.#answerOrFail({
        method: request.method,
        url: request.url,
        headers: request.headers,
        body,
      })
        .catch((error) => (this.violations.push(`${request.method} ${request.url}: ${error.stack}`), json(500, {})));
      if (answer) response.writeHead(answer.status, answer.headers).end(answer.body);
      else request.socket.destroy();
    });
    this.#servers.push(server);
    await new Promise((resolve) => server.listen(socket ? { path: socket } : { host: "127.0.0.1", port: 0 }, resolve));
    return socket ?? `http://127.0.0.1:${server.address().port}`;
  }

  async #answerOrFail(request) {
    const line = `${request.method} ${request.url}`;
    this.requests.push(line);
    const fault = this.#faults.find(({ match, times }) => times > 0 && match.test(line));
    if (!fault) return await this.answer(request);
    const { kind } = fault;
    fault.times--;
    if (fault.kind === "drop_from") Object.assign(fault, { kind: "drop_before", match: /./, times: Infinity });
    if (kind === "drop_after" || kind === "drop_from") await this.answer(request);
    if (fault.kind.startsWith("drop")) return undefined;
    if (fault.kind === "down") return json(503, { message: "Service Unavailable" });
    if (fault.kind === "rate_limit") return this.rateLimit(fault.seconds, request);
    assert.equal(fault.kind, "logged_out");
    return await this.answer({ ...request, headers: { ...request.headers, authorization: "token expired" } });
  }

  /**
   * Has the next calls that match fail: `rate_limit`, `logged_out`, `down`, `drop_before`; `drop_after`, which is
   * carried out and not answered; or `drop_from`, after which no call at all is answered. Git's calls match /\.git\//.
   * Returns a function that ends the fault.
   */
  fail({ kind, match = /^\w+ (?!\S*\.git\/)/, times = 1, seconds = 1 }) {
    const fault = { kind, match, times, seconds };
    this.#faults.push(fault);
    return () => void (fault.times = 0);
  }

  /** The variables with which git logs in as `me`. The token is in none of them. */
  gitLogin(origin) {
    put(this.root, { credentials: `username=me\npassword=${this.token}\n` });
    return {
      GIT_CONFIG_COUNT: "1",
      GIT_CONFIG_KEY_0: `credential.${origin}.helper`,
      GIT_CONFIG_VALUE_0: `!f() { cat ${this.root}/credentials; }; f`,
    };
  }

  gitAttempt(folder, args, { env, by = "maintainer", ...options } = {}) {
    const identity = ["-c", `user.name=${by}`, "-c", `user.email=${by}@example.com`];
    const own = { PATH: Deno.env.get("PATH"), HOME: this.root, GIT_TERMINAL_PROMPT: "0", ...env };
    return output("git", [...identity, ...args], { cwd: folder, env: own, ...options });
  }

  async git(folder, args, options) {
    const { code, stdout, stderr } = await this.gitAttempt(folder, args, options);
    assert.equal(code, 0, `git ${args.join(" ")}: ${stderr}`);
    return stdout;
  }

  /** Makes this the `origin` of a repository, and gives it that one's `main`. */
  async connect(folder) {
    await this.git(folder, ["push", "-q", this.maintainersUrl, "main"]);
    await this.git(folder, ["remote", "add", "origin", this.url]);
    await this.git(folder, ["update-ref", "refs/remotes/origin/main", "main"]);
    await this.git(folder, ["branch", "-q", "--set-upstream-to=origin/main", "main"]);
    await this.afterPush("main");
  }

  async #checkOut(branch) {
    const folder = Deno.makeTempDirSync({ dir: this.root });
    await this.git(folder, ["clone", "-q", "--branch", branch, this.maintainersUrl, "."]);
    return folder;
  }

  /** Another's push, to a new branch from `main` if need be. It returns the commit. */
  async commitTo(branch, files, by = "maintainer") {
    const folder = await this.#checkOut(await this.tipOf(branch) ? branch : "main");
    put(folder, files);
    await this.git(folder, ["add", "-A"]);
    await this.git(folder, ["commit", "-q", "--allow-empty", "-m", `A change by ${by}`], { by });
    await this.git(folder, ["push", "-q", "origin", `HEAD:refs/heads/${branch}`]);
    await this.afterPush(branch);
    return await this.git(folder, ["rev-parse", "HEAD"]);
  }

  /** As `git push --delete` does, which closes the pull requests from it and into it. */
  async deleteBranch(branch) {
    await this.git(await this.#checkOut("main"), ["push", "-q", "origin", `:refs/heads/${branch}`]);
    await this.afterPush(branch);
  }

  /** Git in the server's own repository, for reading. */
  look(...args) {
    return this.git(this.root, [`--git-dir=${this.bare}`, ...args]);
  }

  async tipOf(branch) {
    return await this.look("for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`) || undefined;
  }

  async branches() {
    return (await this.look("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")).split("\n");
  }

  /** Undefined if it has no such file. */
  async fileAt(branch, path) {
    const args = [`--git-dir=${this.bare}`, "cat-file", "blob", `refs/heads/${branch}:${path}`];
    const { code, bytes } = await this.gitAttempt(this.root, args);
    return code === 0 ? new TextDecoder().decode(bytes) : undefined;
  }

  async [Symbol.asyncDispose]() {
    await Promise.all(
      this.#servers.map((server) => new Promise((resolve) => server.close(resolve).closeAllConnections())),
    );
    Deno.removeSync(this.root, { recursive: true });
    assert.deepEqual(this.violations, []);
  }
}
