// A test's repository on a stand-in for a GitHub Enterprise server, with real git behind it. The real `gh` sends all its
// calls to the stand-in's socket, whatever host it is asked for.
import assert from "node:assert/strict";
import { isoSeconds } from "../../cli/platform/time.ts";
import { answerApi, rateLimitAnswer } from "./github_api.ts";
import { forgeProgram, Hosted, json, passwordIn, serveGit } from "./hosted.ts";
import { put, putHook } from "./repository.ts";

const CLOSING = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+#(\d+)/gi;

const PRE_RECEIVE = `while read -r _ _ ref; do
  if [ -n "$REMOTE_USER" ] && grep -qxF "$ref" protected; then
    echo "error: GH006: Protected branch update failed for $ref." >&2
    exit 1
  fi
done`;

export class OnGitHub extends Hosted {
  kind = "github";
  path = "acme/project";
  token = `ghp_${crypto.randomUUID().replaceAll("-", "")}0000`;
  /** Issues and pull requests, in the order of their numbers. */
  items = [];
  checks = [];
  /** Such a token cannot read check runs. */
  isTokenFineGrained = false;
  protectedBranches = new Set();
  #lastId = 0;
  /** The API is not asked half-way through a change. */
  #turn = Promise.resolve();

  static async make() {
    const hosted = new OnGitHub();
    const { root, path } = hosted;
    const origin = await hosted.listen();
    Object.assign(hosted, { origin, url: `${origin}/${path}.git`, page: `${origin}/${path}` });
    hosted.maintainersUrl = hosted.bare = `${root}/${path}.git`;
    await hosted.git(root, ["init", "-q", "--bare", "-b", "main", hosted.bare]);
    putHook(`${hosted.bare}/hooks`, "pre-receive", PRE_RECEIVE);
    put(root, {
      [`${path}.git/protected`]: "",
      "gh/config.yml": `version: "1"\nhttp_unix_socket: ${await hosted.listen(`${root}/api`)}\n`,
      "gh/hosts.yml": "127.0.0.1:\n    user: me\n",
    });
    Deno.mkdirSync(`${root}/bin`);
    Deno.symlinkSync(forgeProgram("gh"), `${root}/bin/gh`);
    hosted.bin = `${root}/bin`;
    hosted.env = {
      GH_CONFIG_DIR: `${root}/gh`,
      GH_ENTERPRISE_TOKEN: hosted.token,
      GH_TELEMETRY: "false",
      DO_NOT_TRACK: "1",
      ...hosted.gitLogin(origin),
    };
    return hosted;
  }

  #inTurn(work) {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => {});
    return result;
  }

  answer(request) {
    if (request.url.startsWith("/api/v1/")) return json(404, { message: "Not Found" });
    return this.#inTurn(() => /\.git\//.test(request.url) ? this.#serveGit(request) : answerApi(this, request));
  }

  rateLimit(seconds, { url }) {
    return /\.git\//.test(url) ? json(429, {}) : rateLimitAnswer(seconds);
  }

  async #serveGit(request) {
    if (passwordIn(request) !== this.token) return json(401, {}, { "www-authenticate": 'Basic realm="GitHub"' });
    const answer = await serveGit(this.root, request);
    if (request.url.endsWith("git-receive-pack")) await this.afterPush();
    return answer;
  }

  async afterPush() {
    for (const pull of this.items.filter(({ branch, state }) => branch && state === "open")) {
      const head = await this.tipOf(pull.branch);
      Object.assign(pull, head && await this.tipOf(pull.base) ? { head } : { state: "closed" });
    }
  }

  item(number) {
    return this.items[number - 1];
  }

  add(item) {
    const lists = { labels: [], blockers: [], events: [], comments: [], reviews: [], inline: [] };
    this.items.push({ number: this.items.length + 1, state: "open", ...lists, ...item });
    return this.items.at(-1);
  }

  #stamp(by) {
    return { id: ++this.#lastId, by, at: isoSeconds(Date.now()) };
  }

  protect(branch) {
    this.protectedBranches.add(branch);
    Deno.writeTextFileSync(`${this.bare}/protected`, `refs/heads/${branch}\n`, { append: true });
  }

  addIssue({ title, body = "", by = "maintainer", labels = [] }) {
    const { number } = this.add({ title, body, by });
    for (const label of labels) this.label(number, label);
    return number;
  }

  label(number, name, by = "maintainer") {
    const item = this.item(number);
    item.labels = [...new Set([...item.labels, name])];
    item.events.push({ event: "labeled", label: { name }, ...this.#stamp(by) });
  }

  editIssue(number, change, by = "maintainer") {
    const item = this.item(number);
    if (change.title) {
      item.events.push({ event: "renamed", rename: { from: item.title, to: change.title }, ...this.#stamp(by) });
    }
    Object.assign(item, change, change.body && { edit: this.#stamp(by) });
  }

  editPull(number, change) {
    Object.assign(this.item(number), change);
  }

  block(number, blocker) {
    this.item(number).blockers.push(blocker);
  }

  issue(number) {
    return { state: this.item(number).state };
  }

  pulls() {
    return this.#inTurn(() =>
      this.items.filter(({ branch }) => branch).map(({ number, title, body, branch, base, head, state, isDraft }) => (
        { number, title, body, branch, base, head, state, isDraft }
      ))
    );
  }

  /** With a log it is a job of Actions, in that run of that workflow, and otherwise a commit status. */
  setStatus(commit, state, { name = "ci", log, run = 1, workflow = 1 } = {}) {
    this.checks.push({ id: ++this.#lastId, commit, name, state, log, run, workflow });
  }

  /** The latest of each name in each run. */
  checksOf(commit) {
    return [
      ...new Map(this.checks.filter((one) => one.commit === commit).map((one) => [`${one.run} ${one.name}`, one]))
        .values(),
    ];
  }

  comment(number, body, { by = "maintainer", path, line = 1, review } = {}) {
    const item = this.item(number);
    const comment = { ...this.#stamp(by), body };
    if (!path && !review) return item.comments.push(comment), comment;
    const state = { changes: "CHANGES_REQUESTED", approve: "APPROVED", pending: "PENDING" }[review] ?? "COMMENTED";
    item.reviews.push({ ...comment, state, body: path ? "" : body });
    if (path) item.inline.push({ ...this.#stamp(by), body, path, line, review: comment.id });
  }

  /** Undefined if they conflict. */
  async mergedTree({ base, head }) {
    const { code, stdout } = await this.gitAttempt(this.bare, [
      "merge-tree",
      "--write-tree",
      `refs/heads/${base}`,
      head,
    ]);
    return code === 0 ? stdout : undefined;
  }

  async #rebased({ base, head }) {
    const folder = Deno.makeTempDirSync({ dir: this.root });
    await this.git(folder, ["clone", "-q", this.bare, "."]);
    await this.git(folder, ["rebase", "-q", "--force-rebase", `origin/${base}`, head]);
    await this.git(this.bare, ["fetch", "-q", folder, "HEAD"]);
    return await this.git(folder, ["rev-parse", "HEAD"]);
  }

  merge(number, how = "merge", { deleteBranch = false } = {}) {
    return this.#inTurn(async () => {
      const pull = this.item(number);
      const { title, body, branch, base, head, state } = pull;
      assert.equal(state, "open");
      const [tree, tip] = [await this.mergedTree(pull), await this.tipOf(base)];
      assert(tree, `#${number} conflicts with ${base}`);
      const messages = await this.look("log", "--format=%B", `${tip}..${head}`);
      const parents = ["-p", tip, ...how === "merge" ? ["-p", head] : []];
      const mergedAs = how === "rebase"
        ? await this.#rebased(pull)
        : await this.look("commit-tree", tree, ...parents, "-m", `${title} (#${number})`);
      await this.look("update-ref", `refs/heads/${base}`, mergedAs, tip);
      await this.look("update-ref", `refs/pull/${number}/head`, head);
      Object.assign(pull, { state: "merged", mergedAs });
      // Only a merge into the default branch closes issues.
      for (const [, closed] of base === "main" ? [title, body, messages].join("\n").matchAll(CLOSING) : []) {
        if (this.item(closed)?.state === "open") this.close(closed);
      }
      if (!deleteBranch) return;
      for (const child of this.items) if (child.base === branch && child.state === "open") child.base = base;
      await this.look("update-ref", "-d", `refs/heads/${branch}`);
    });
  }

  close(number) {
    this.item(number).state = "closed";
  }

  reopen(number) {
    this.item(number).state = "open";
    return this.afterPush();
  }
}
