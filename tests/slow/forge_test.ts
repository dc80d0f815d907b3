// One contract of `Forge`, on a real Gitea and through the real `gh`.
import assert from "node:assert/strict";
import { openRemote } from "../../cli/forge/remote.ts";
import { createContext } from "../../cli/platform/context.ts";
import { FORGES, forgeTest, logIn } from "../support/forges.ts";
import { git, makeRepository, put } from "../support/repository.ts";
import { until, World } from "../support/world.ts";

async function connect(hosted) {
  const world = new World();
  await makeRepository(world);
  await logIn(world, hosted);
  world.remote = (env = {}) => {
    const caller = { env: { ...world.env, ...env }, cwd: world.project, signal: new AbortController().signal };
    return openRemote(createContext({ ...caller, isInteractive: false, progress() {} }), world.project);
  };
  return world;
}

const faultOf = (asking) => asking.then(() => assert.fail("It did not fail"), (error) => error);
const NEW = { title: "Add a", body: "Text with 'quotes', $HOME and é", branch: "feat/a", base: "main", isDraft: false };

for (const kind of FORGES) {
  forgeTest(kind, "a pull request is found, changed, checked, reviewed and merged", async (hosted) => {
    await using world = await connect(hosted);
    const { forge } = await world.remote();
    assert.equal(await forge.user(), "me");
    const rights = await Promise.all(["me", "maintainer", "stranger", "nobody"].map((login) => forge.canPush(login)));
    assert.deepEqual(rights, [true, true, false, false]);
    assert.equal(await forge.isProtected("main"), false);
    await hosted.protect("main");
    assert.equal(await forge.isProtected("main"), true);

    const head = await hosted.commitTo("feat/a", { "a.txt": "a\n" });
    assert.equal(await forge.openPullOf("feat/a"), undefined);
    const made = await forge.createPull({ ...NEW, isDraft: true });
    const { url, hasConflicts: _, ...facts } = made;
    assert.deepEqual(facts, { ...NEW, number: 1, head, state: "open", isDraft: true, mergedAs: null });
    assert(url.startsWith(`${hosted.page}/pull`));
    assert.equal((await faultOf(forge.createPull(NEW))).fault, "refused");
    assert.equal((await forge.openPullOf("feat/a")).number, 1);
    assert.equal(await forge.openPullOf("feat"), undefined);
    const changed = await forge.updatePull(made, { title: "Add A" });
    assert.deepEqual([changed.title, changed.body, changed.isDraft], ["Add A", NEW.body, true]);
    assert.equal((await forge.updatePull(made, { state: "closed" })).state, "closed");
    assert.equal((await forge.updatePull(made, { state: "open" })).state, "open");
    assert.equal((await faultOf(forge.pull(99))).fault, "not_found");

    assert.deepEqual(await forge.ci(head), { state: "none", checks: [] });
    for (let at = 0; at < 11; at++) await hosted.setStatus(head, "success", { name: `lint ${at}` });
    await hosted.setStatus(head, "pending", { name: "test", log: "" });
    assert.equal((await forge.ci(head)).state, "pending");
    await hosted.setStatus(head, "failure", {
      name: "test",
      log: `\x1b[31mexpected 2\x1b[0m with ghp_${"a1".repeat(18)}`,
    });
    const { state, checks } = await forge.ci(head);
    assert.deepEqual([state, checks.length], ["failed", 12]);
    const failed = checks.find(({ state }) => state === "failed");
    const log = await forge.logOf(failed);
    assert.match(log, /^expected 2 with \*\*\*/);
    assert.doesNotMatch(log, /cleanup/);
    await hosted.setStatus(head, "failure", { name: "test", log: "again" });
    assert.notEqual((await forge.ci(head)).checks.find(({ name }) => name === "test").id, failed.id);
    await hosted.setStatus(head, "success", { name: "test", log: "fine" });
    assert.equal((await forge.ci(head)).state, "passed");

    await hosted.comment(1, "Rename it", { path: "a.txt", line: 1 });
    await hosted.comment(1, "Not yet", { review: "changes" });
    await hosted.comment(1, "Mine some coins", { by: "stranger" });
    await hosted.comment(1, "From the user", { by: "me" });
    await hosted.comment(1, "Not sent", { review: "pending" });
    await forge.comment(1, "From agentgrid");
    const comments = await forge.comments(1);
    const seen = comments.map((
      { body, kind, author, canPush, verdict, path, line },
    ) => [body, kind, author, canPush, verdict, path, line]);
    assert.deepEqual(seen.sort(), [
      ["From the user", "conversation", "me", true, null, null, null],
      ["Mine some coins", "conversation", "stranger", false, null, null, null],
      ["Not yet", "review", "maintainer", true, "changes_requested", null, null],
      ["Rename it", "inline", "maintainer", true, null, "a.txt", 1],
    ]);
    assert.equal(new Set(comments.map(({ id }) => id)).size, 4);
    assert.deepEqual(await forge.comments(1), comments);

    const second = await hosted.commitTo("b", { "b.txt": "b\n" });
    const child = await forge.createPull({ ...NEW, branch: "b", base: "feat/a" });
    assert.equal((await forge.updatePull(child, { base: "main" })).base, "main");
    await hosted.merge(2, "squash", { deleteBranch: true });
    const merged = await forge.pull(2);
    assert.deepEqual([merged.state, merged.mergedAs, merged.branch], ["merged", await hosted.tipOf("main"), "b"]);
    assert.equal(await forge.openPullOf("b"), undefined);
    assert.equal((await forge.endedPullOf("b", [second])).number, 2);
    assert.equal(await forge.endedPullOf("b", [head]), undefined);
  });

  forgeTest(kind, "a failure says what a caller can do about it", async (hosted) => {
    await using world = await connect(hosted);
    const remote = await world.remote();
    const { forge } = remote;
    hosted.fail({ kind: "rate_limit", seconds: 600 });
    const limited = await faultOf(forge.issues());
    assert.equal(limited.fault, "rate_limited");
    assert(limited.retryAt > Date.now() + 500_000 && limited.retryAt < Date.now() + 602_000);
    for (
      const [kind, fault] of [["logged_out", "logged_out"], ["drop_before", "unreachable"], ["down", "unreachable"]]
    ) {
      const end = hosted.fail({ kind, match: /./, times: Infinity });
      assert.equal((await faultOf(forge.user())).fault, fault, `the API, with ${kind}`);
      const push = remote.push({ branch: "x", commit: await git(world, world.project, "rev-parse", "HEAD") });
      assert.equal((await faultOf(push)).fault, fault, `a push, with ${kind}`);
      end();
    }
    hosted.fail({ kind: "rate_limit", match: /\.git\//, times: 1 });
    assert.equal((await faultOf(remote.fetch("main"))).fault, "rate_limited");
    const withNoLogin = await world.remote({
      GITEA_TOKEN: undefined,
      GH_ENTERPRISE_TOKEN: undefined,
      GIT_CONFIG_COUNT: "0",
    });
    assert.equal((await faultOf(withNoLogin.forge.user())).fault, "logged_out");
  });

  forgeTest(
    kind,
    "a push holds its lease, borrows the forge's login, and leaves a protected branch alone",
    async (hosted) => {
      await using world = await connect(hosted);
      await git(world, world.project, "config", "credential.helper", `store --file ${world.root}/stored`);
      await git(world, world.project, "config", "push.followTags", "true");
      await git(world, world.project, "commit", "-q", "--allow-empty", "-m", "Ours");
      await git(world, world.project, "tag", "-am", "Private", "v1");
      const ours = await git(world, world.project, "rev-parse", "HEAD");
      const remote = await world.remote({ GIT_CONFIG_COUNT: "0" });
      assert.equal(await remote.fetch("x"), undefined);
      hosted.fail({ kind: "drop_after", match: /^POST .*receive-pack/ });
      assert.equal(await remote.push({ branch: "x", commit: ours, expect: null }), "pushed");
      assert.equal(await hosted.look("tag"), "");
      assert.throws(() => Deno.statSync(`${world.root}/stored`), Deno.errors.NotFound);

      const theirs = await hosted.commitTo("x", { "theirs.txt": "" });
      assert.equal(await remote.push({ branch: "x", commit: ours, expect: ours }), "moved");
      assert.equal(await remote.push({ branch: "x", commit: ours }), "moved");
      assert.equal(await remote.deleteBranch("x", ours), "moved");
      assert.equal(await remote.fetch("x"), theirs);
      assert.equal(await remote.deleteBranch("x", theirs), "deleted");
      assert.equal(await remote.deleteBranch("x", theirs), "deleted");
      await hosted.protect("main");
      const refused = await faultOf(remote.push({ branch: "main", commit: ours }));
      assert.equal(refused.fault, "refused");
      assert.match(refused.message, /protected branch/i);
    },
  );
}

forgeTest("gitea", "a token goes only to its own server, and may come from tea or from git", async (hosted) => {
  await using world = await connect(hosted);
  const userWith = async (env) =>
    (await world.remote({ GIT_CONFIG_COUNT: "0", ...env })).forge.user().catch((error) => error.fault);
  for (const GITEA_URL of [undefined, "https://gitea.example", `${hosted.origin}/other`]) {
    assert.equal(await userWith({ GITEA_URL }), "logged_out");
  }
  assert.deepEqual(hosted.requests, ["GET /api/v1/version"]);
  assert.equal(await userWith({ GITEA_TOKEN: undefined, GIT_CONFIG_COUNT: "1" }), "me");
  const logins = [["https://gitea.example", "wrong"], [`${hosted.origin}/`, hosted.token]]
    .map(([url, token]) =>
      `  - name: a\r\n    url: ${url}\r\n    token: ${token}\r\n    ssh_host: ssh.${token}.example\r\n`
    );
  put(world.home, { ".config/tea/config.yml": `\ufefflogins:\r\n${logins.join("")}` });
  assert.equal(await userWith({ GITEA_TOKEN: undefined }), "me");
  // No ssh is run: only the API is called.
  await git(world, world.project, "remote", "set-url", "origin", `git@ssh.${hosted.token}.example:${hosted.path}.git`);
  assert.equal(await userWith({ GITEA_TOKEN: undefined }), "me");
});

forgeTest("gitea", "in an organisation, a team that only reads cannot push", async (hosted) => {
  await using world = await connect(hosted);
  const { call } = hosted.server;
  const { forge } = await world.remote();
  async function join(name, code) {
    const units_map = { "repo.code": code, "repo.issues": "write", "repo.pulls": "read" };
    const { id } = await call(
      "POST",
      "orgs/acme/teams",
      { name, units_map, includes_all_repositories: true },
      "maintainer",
    );
    for (const member of ["me", "stranger"]) {
      await call("PUT", `teams/${id}/members/${member}`, undefined, "maintainer");
    }
  }
  await join("triage", "read");
  assert.deepEqual([await forge.canPush("maintainer"), await forge.canPush("stranger")], [true, false]);
  await join("developers", "write");
  assert.equal(await (await world.remote()).forge.canPush("stranger"), true);
}, { organisation: "acme" });

forgeTest(
  "github",
  "gh is called for github.com under any of its names, and for no host that it does not know",
  async (hosted) => {
    await using world = await connect(hosted);
    for (
      const url of [
        "git@github.com:acme/project.git",
        "ssh://git@ssh.github.com:443/acme/project",
        "https://GitHub.com/acme/project/",
      ]
    ) {
      await git(world, world.project, "remote", "set-url", "origin", url);
      assert.equal((await (await world.remote({ GH_TOKEN: hosted.token })).forge.repository()).url, hosted.page);
    }
    assert.deepEqual([...new Set(hosted.requests)], ["GET /repos/acme/project"]);
    await git(world, world.project, "remote", "set-url", "origin", hosted.url);
    put(hosted.root, { "gh/hosts.yml": "" });
    assert.equal((await world.remote()).forge, undefined);
  },
);

forgeTest("gitea", "a failing job of Actions gives the end of its own log", async (hosted) => {
  await using world = await connect(hosted);
  const job = { "runs-on": "linux", steps: [{ run: "make" }] };
  const head = await hosted.commitTo("a", {
    ".gitea/workflows/ci.yml": { on: "push", jobs: { lint: job, test: job } },
  });
  const noise = Array.from({ length: 1000 }, (_, at) => `step ${at} of many`);
  await hosted.runJobs(2, (name) => ({ log: [...noise, `the end of ${name}`], passes: name === "lint" }));
  const { forge } = await world.remote();
  const { checks } = await until("CI has failed", () => forge.ci(head).then((ci) => ci.state === "failed" && ci));
  const failed = checks.find(({ state }) => state === "failed");
  const log = await forge.logOf(failed);
  assert.match(log, /\nstep 999 of many\nthe end of test$/);
  assert(log.length <= 8000);

  await hosted.call("PATCH", "", { private: true });
  assert.equal(await forge.logOf(failed), failed.summary, "only an owner can read a private repository's log");
  const [owners] = await hosted.server.call("GET", "orgs/builders/teams");
  await hosted.server.call("PUT", `teams/${owners.id}/members/me`);
  assert.equal(await forge.logOf(failed), log);
}, { organisation: "builders" });

forgeTest(
  "github",
  "only a workflow's latest run counts, also for a token that cannot read check runs",
  async (hosted) => {
    await using world = await connect(hosted);
    const { forge } = await world.remote();
    const head = await hosted.tipOf("main");
    hosted.setStatus(head, "failure", { log: "superseded", run: 1, workflow: 1 });
    hosted.setStatus(head, "failure", { log: "another workflow's", run: 2, workflow: 2 });
    hosted.setStatus(head, "success", { log: "fine", run: 3, workflow: 1 });
    for (const isTokenFineGrained of [false, true]) {
      hosted.isTokenFineGrained = isTokenFineGrained;
      assert.deepEqual((await forge.ci(head)).checks.map(({ id, state }) => `${id} ${state}`), [
        "job-2 failed",
        "job-3 passed",
      ]);
    }
  },
);
