// A test's repository on a real Gitea. agentgrid reaches it through a proxy, which logs calls and can fail them.
import assert from "node:assert/strict";
import { giteaServer, PASSWORD } from "./gitea_server.ts";
import { Hosted, json } from "./hosted.ts";
import { until } from "./world.ts";

const OF_ONE_CONNECTION = /^(host|connection|transfer-encoding|content-length|accept-encoding|expect)$/;

function passedOn(headers) {
  return Object.fromEntries(headers.filter(([name]) => !OF_ONE_CONNECTION.test(name)));
}

export class OnGitea extends Hosted {
  kind = "gitea";
  #labels = new Map();

  /** With `organisation`, that owns it, and `maintainer` owns that. */
  static async make({ organisation } = {}) {
    const server = await giteaServer();
    const hosted = new OnGitea();
    const name = `project-${crypto.randomUUID().slice(0, 8)}`;
    const owner = organisation ?? "maintainer";
    if (organisation) await server.call("POST", "orgs", { username: organisation }, "maintainer");
    await server.call(
      "POST",
      organisation ? `orgs/${owner}/repos` : "user/repos",
      { name, default_branch: "main" },
      "maintainer",
    );
    const origin = await hosted.listen();
    const path = `${owner}/${name}`;
    Object.assign(hosted, { server, origin, path, token: server.token, url: `${origin}/${path}.git` });
    hosted.page = `${server.origin}/${path}`;
    hosted.bare = `${server.root}/repositories/${path}.git`;
    hosted.maintainersUrl = `${server.origin.replace("//", `//maintainer:${PASSWORD}@`)}/${path}.git`;
    hosted.env = { GITEA_URL: origin, GITEA_TOKEN: server.token, ...hosted.gitLogin(origin) };
    await hosted.call("PUT", "collaborators/me", { permission: "write" });
    return hosted;
  }

  async answer({ method, url, headers, body }) {
    const response = await fetch(`${this.server.origin}${url}`, {
      method,
      headers: passedOn(Object.entries(headers)),
      body: body.length > 0 ? body : undefined,
      redirect: "manual",
    });
    return { status: response.status, headers: passedOn([...response.headers]), body: await response.bytes() };
  }

  /** Gitea has no limit of its own, so this is the answer of a proxy in front of it. */
  rateLimit(seconds) {
    return json(429, { message: "Too Many Requests" }, { "retry-after": `${seconds}` });
  }

  call(method, path, body, by = "maintainer") {
    return this.server.call(method, `repos/${this.path}/${path}`.replace(/\/$/, ""), body, by);
  }

  /** It takes a push in only afterwards. */
  async afterPush(branch) {
    const tip = await this.tipOf(branch);
    await until(`Gitea has seen the push to ${branch}`, async () => {
      const { value } = await this.server.attempt("GET", `repos/${this.path}/branches/${branch}`);
      return value?.commit?.id === tip && !(await this.call("GET", "")).empty;
    });
  }

  /** Only `maintainer` can then push to it. */
  protect(branch) {
    const pushing = { enable_push: true, enable_push_whitelist: true, push_whitelist_usernames: ["maintainer"] };
    return this.call("POST", "branch_protections", { rule_name: branch, ...pushing });
  }

  /** Its labels are put on by `maintainer`. */
  async addIssue({ title, body = "", by = "maintainer", labels = [] }) {
    const { number } = await this.call("POST", "issues", { title, body }, by);
    for (const label of labels) await this.label(number, label);
    return number;
  }

  /** One that it has already is taken off first. */
  async label(number, name, by = "maintainer") {
    const { id } = await this.#labels.getOrInsertComputed(
      name,
      () => this.call("POST", "labels", { name, color: "#336699" }),
    );
    await this.call("DELETE", `issues/${number}/labels/${id}`, undefined, by);
    await this.call("POST", `issues/${number}/labels`, { labels: [id] }, by);
  }

  editIssue(number, change, by = "maintainer") {
    return this.call("PATCH", `issues/${number}`, change, by);
  }

  editPull(number, change) {
    return this.call("PATCH", `pulls/${number}`, change);
  }

  block(number, blocker) {
    const [owner, repo] = this.path.split("/");
    return this.call("POST", `issues/${number}/dependencies`, { owner, repo, index: blocker });
  }

  async issue(number) {
    return { state: (await this.call("GET", `issues/${number}`)).state };
  }

  /** Oldest first. */
  async pulls() {
    const all = [];
    for (let page = 1, found; page === 1 || found.length === 10; page++) {
      all.push(...found = await this.call("GET", `pulls?state=all&sort=oldest&limit=10&page=${page}`));
    }
    return all.map(({ number, title, body, head, base, state, merged, draft }) => ({
      number,
      title: title.replace(/^WIP: /, ""),
      body,
      branch: head.label,
      base: base.label,
      head: head.sha,
      state: merged ? "merged" : state,
      isDraft: draft,
    }));
  }

  /** With no runner there is no job, so the log is the status's description. */
  setStatus(commit, state, { name = "ci", log } = {}) {
    return this.call("POST", `statuses/${commit}`, { state, context: name, description: log ?? state });
  }

  /** Plays a runner of Gitea's Actions, which takes so many jobs. `resultOf` gives each one's log and whether it passes. */
  async runJobs(count, resultOf) {
    const headers = { "content-type": "application/json" };
    const ask = async (name, body) => {
      const url = `${this.server.origin}/api/actions/runner.v1.RunnerService/${name}`;
      const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
      assert(response.ok, `${name}: ${await response.clone().text()}`);
      return await response.json();
    };
    const { token } = await this.call("POST", "actions/runners/registration-token");
    const { runner } = await ask("Register", { name: "scripted", token, labels: ["linux"] });
    Object.assign(headers, { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token });
    for (let left = count; left > 0; left--) {
      const { id, context } = await until("a job waits", async () => (await ask("FetchTask", {})).task);
      const { log, passes } = resultOf(context.job);
      const time = new Date().toISOString();
      await ask("UpdateLog", { taskId: id, rows: log.map((content) => ({ time, content })), noMore: true });
      await ask("UpdateTask", { state: { id, result: passes ? "RESULT_SUCCESS" : "RESULT_FAILURE", stoppedAt: time } });
    }
  }

  /** A conversation's comment, or with `path` one on a line, or with `review` a review's own text. */
  comment(number, body, { by = "maintainer", path, line = 1, review } = {}) {
    if (!path && !review) return this.call("POST", `issues/${number}/comments`, { body }, by);
    const event = { changes: "REQUEST_CHANGES", approve: "APPROVED", pending: "PENDING" }[review] ?? "COMMENT";
    const content = path ? { comments: [{ path, new_position: line, body }] } : { body };
    return this.call("POST", `pulls/${number}/reviews`, { event, ...content }, by);
  }

  /** `how` is `merge`, `squash` or `rebase`. It waits until the server will do it. */
  async merge(number, how = "merge", { deleteBranch = false } = {}) {
    const request = { Do: how, delete_branch_after_merge: deleteBranch };
    let last;
    await until(`#${number} is merged`, async () => {
      const { head, merged } = await this.call("GET", `pulls/${number}`);
      if (merged || await this.look("rev-parse", `refs/pull/${number}/head`) !== await this.tipOf(head.label)) {
        return merged;
      }
      last = await this.server.attempt("POST", `repos/${this.path}/pulls/${number}/merge`, request, "maintainer");
      return last.status === 200;
    }, 60_000).catch((error) => Promise.reject(new Error(`${error.message}: ${last?.text}`)));
  }

  /** An issue or a pull request. */
  close(number) {
    return this.editIssue(number, { state: "closed" });
  }

  reopen(number) {
    return this.editIssue(number, { state: "open" });
  }
}
