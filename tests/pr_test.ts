import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { readText } from "../cli/platform/files.ts";
import { DISPATCH, prepare, worktreesOf } from "./support/dispatch.ts";
import { FORGES, forgeTest, logIn } from "./support/forges.ts";
import { script } from "./support/programs.ts";
import { commit, editLine, finished, git, makeRepository, put, putHook } from "./support/repository.ts";
import { until, World } from "./support/world.ts";

async function withAgent(hosted, ...flags) {
  const world = new World();
  await makeRepository(world);
  await logIn(world, hosted);
  world.agent = await finished(world, "feat/login", ...flags);
  put(world.agent.worktree, { "login.txt": "one\n" });
  return world;
}

/** As if the forge had last been asked an hour ago. */
function age(world) {
  using database = new DatabaseSync(`${world.state}/state.db`, { timeout: 10_000 });
  database.exec("UPDATE pull_requests SET asked_at = asked_at - 3600000, checked_at = checked_at - 3600000");
}

function untilShown(world, command, pattern) {
  return until(`${command} shows ${pattern}`, async () => {
    if (pattern.test((await world.run([command])).stdout)) return true;
    age(world);
  });
}

/** The files of the state folder that hold the token. */
async function leaksOf(world, { token }) {
  return (await world.spawn("grep", ["-rl", token, world.state]).finished).stdout;
}

for (const kind of FORGES) {
  forgeTest(kind, "pr opens one pull request, and updates it around what a person wrote", async (hosted) => {
    await using world = await withAgent(hosted, "--prompt", "Add a login for @stranger, which fixes #1");
    const { worktree } = world.agent;
    await hosted.addIssue({ title: "Another" });
    await hosted.addIssue({ title: "Ours" });
    await hosted.protect("main");
    const failed = await world.attempt(["pr", "feat/login", "--check", "false"]);
    assert.equal(failed.error.code, "check_failed");
    assert.deepEqual(await hosted.branches(), ["main"]);

    const first = await world.json([
      "pr",
      "feat/login",
      "--check",
      "test -e login.txt",
      "--closes",
      "2",
      "-m",
      "Add the login",
    ]);
    assert.deepEqual([first.created, first.pushed, first.pull_request.number], [true, true, 3]);
    const [opened] = await hosted.pulls();
    assert.deepEqual([opened.title, opened.base, opened.head], ["Add the login", "main", first.commit]);
    assert.match(opened.body, /^Closes #2$[^]*Why[^]*Add a login[^]*`login.txt` \+1[^]*`test -e login.txt` passed/m);
    const again = await world.json(["pr", "feat/login"]);
    assert.deepEqual([again.created, again.pushed], [false, false]);

    await hosted.editPull(3, {
      title: "Log in",
      body: `Mine, above.\r\n${opened.body.replaceAll("\n", "\r\n")}\r\nMine, below.`,
    });
    await commit(world, worktree, { "more.txt": "two\n" }, "Add more");
    assert.match((await world.run(["pr", "feat/login"])).stdout, /^Updated #3 to \w{7}: http/);
    const [updated, ...others] = await hosted.pulls();
    assert.deepEqual([updated.title, others], ["Log in", []]);
    assert.match(updated.body, /^Mine, above\.[^]*Closes #2[^]*more\.txt[^]*Mine, below\.$/);
    assert.equal(updated.body.match(/## Check/g).length, 1);

    await hosted.setStatus(await hosted.tipOf("feat/login"), "failure");
    await untilShown(world, "list", /#3 open, CI failed/);
    await hosted.merge(3, "squash");
    await until("the issue is closed", async () => (await hosted.issue(2)).state === "closed");
    assert.equal((await hosted.issue(1)).state, "open");
    assert.match((await world.run(["pr", "feat/login"])).stdout, /#3 is merged, and feat\/login has nothing new/);

    put(worktree, { "login.txt": "three\n" });
    const next = await world.json(["pr", "feat/login", "--draft"]);
    assert.deepEqual([next.pull_request.number, next.pull_request.draft, next.files], [4, true, ["login.txt"]]);
    await hosted.close(4);
    assert.equal((await world.attempt(["pr", "feat/login"])).error.code, "pull_closed");
    assert.equal(await leaksOf(world, hosted), "");
  });

  forgeTest(kind, "pr says what is wrong with the forge, and never opens a second pull request", async (hosted) => {
    await using world = await withAgent(hosted);
    const codeOf = async () => (await world.attempt(["pr", "feat/login"])).error?.code;
    hosted.fail({ kind: "logged_out" });
    assert.equal(await codeOf(), "forge_logged_out");
    assert.deepEqual(await hosted.branches(), ["main"]);
    let end = hosted.fail({ kind: "drop_from", match: /^POST .*receive-pack/ });
    assert.equal(await codeOf(), "forge_unreachable");
    end();
    // That push has arrived, and is still known for ours, so it may be replaced.
    await git(world, world.agent.worktree, "commit", "-q", "--amend", "-m", "Reworded");
    hosted.fail({ kind: "rate_limit", match: /^POST .*pulls$/, seconds: 60 });
    assert.match((await world.attempt(["pr", "feat/login"])).error.hint, /^Try again at .*\d\d:\d\d/);

    end = hosted.fail({ kind: "drop_from", match: /^POST .*pulls$/ });
    assert.equal(await codeOf(), "forge_unreachable");
    end();
    await hosted.close(1);
    assert.equal(await codeOf(), "pull_closed");
    await hosted.reopen(1);
    assert.equal((await world.json(["pr", "feat/login"])).created, false);
    assert.equal((await hosted.pulls()).length, 1);
  });

  forgeTest(kind, "a task follows its pull request, and the board shows how that stands", async (hosted) => {
    await using world = new World();
    await prepare(
      world,
      ["Change the first line", "Add a file"],
      `[ $task = T2 ] && touch T2 || sed -i.bak 1s/line/row/ file.txt; rm -f *.bak`,
    );
    await logIn(world, hosted);
    await world.json([...DISPATCH, "--headless"]);
    hosted.fail({ kind: "drop_after", match: /^POST .*pulls$/ });
    for (const task of ["T1", "T2"]) assert.equal((await world.json(["pr", task])).created, true);
    assert.deepEqual((await hosted.pulls()).map(({ title }) => title), ["Change the first line", "Add a file"]);

    await hosted.commitTo("main", { "file.txt": "other\n" });
    await untilShown(world, "board", /T1 +#1 open, conflicts/);
    const end = hosted.fail({ kind: "logged_out", times: Infinity });
    await untilShown(world, "board", /#1 open, conflicts \(\d+[hd] ago\)[^]*could not be refreshed.*login/);
    end();
    await hosted.close(1);
    await hosted.merge(2);
    await untilShown(world, "tasks", /T1 +blocked.*pull request was closed[^]*T2 +done/);
    assert.equal((await world.json(["task", "show", "T2"])).task.pull_request.state, "merged");
    await until("the merged task's worktree is gone", () => worktreesOf(world).length === 1);
    assert.equal(await git(world, world.project, "for-each-ref", "refs/agentgrid/saved"), "");
    await hosted.reopen(1);
    await untilShown(world, "tasks", /T1 +review/);
  });
}

/** A world whose remote is a folder, and so on no forge. */
async function withPlainRemote() {
  const world = new World();
  await makeRepository(world);
  world.bare = `${world.root}/remote.git`;
  await git(world, world.root, "clone", "-q", "--bare", world.project, world.bare);
  await git(world, world.project, "remote", "add", "origin", world.bare);
  return world;
}

for (const isCopied of [false, true]) {
  Deno.test(`pr never pushes over another's commits${isCopied ? ", and leaves out the user's unpushed ones" : ""}`, async () => {
    await using world = await withPlainRemote();
    if (isCopied) await commit(world, world.project, { "private.txt": "" }, "Not pushed");
    const { worktree } = await finished(world, "work");
    put(worktree, { "ours.txt": "one\n" });
    const { stdout } = await world.run(["pr", "work"]);
    assert.match(stdout, /Pushed work to origin[^]*ask there for work to be merged into main/);
    assert.equal(/started from a commit that origin\/main lacks/.test(stdout), isCopied);
    assert.equal(await git(world, world.bare, "ls-tree", "--name-only", "work"), "file.txt\nours.txt");
    assert.equal((await world.json(["pr", "work"])).pushed, false);

    const other = `${world.root}/other`;
    await git(world, world.root, "clone", "-q", "-b", "work", world.bare, other);
    const theirs = await commit(world, other, { "theirs.txt": "" });
    await git(world, other, "push", "-q");
    assert.equal((await world.json(["pr", "work"])).pushed, false);
    const before = await commit(world, worktree, { "more.txt": "" });
    assert.equal((await world.attempt(["pr", "work"])).error.code, "branch_moved");
    await git(world, worktree, "merge", "-q", "--no-edit", "origin/work");
    assert.equal((await world.json(["pr", "work"])).pushed, true);
    // The last push is ours, and still holds their commit.
    await git(world, worktree, "reset", "-q", "--hard", before);
    editLine(worktree, 1, "changed");
    assert.equal((await world.attempt(["pr", "work"])).error.code, "branch_moved");
    await git(world, world.bare, "merge-base", "--is-ancestor", theirs, "work");
  });
}

Deno.test("pr checks the work on the remote's base, runs pre-push, and passes on the server's link", async () => {
  await using world = await withPlainRemote();
  const { worktree } = await finished(world, "work");
  await commit(world, worktree, { "ours.txt": "" }, "Add ours\n\nFixes #7");
  await commit(world, world.project, { "newer.txt": "" });
  await git(world, world.project, "push", "-q", "origin", "main");
  await git(world, world.project, "reset", "-q", "--hard", "HEAD^");
  putHook(
    `${world.bare}/hooks`,
    "post-receive",
    "echo 'To create a merge request, visit:'; echo '  https://forge.example/new/work'",
  );
  putHook(`${world.project}/.git/hooks`, "pre-push", "echo 'no: https://me:hunter2@forge.example/' >&2; exit 1");
  const flags = ["pr", "work", "--check", "test -e newer.txt"];
  const { error } = await world.attempt(flags);
  assert.equal(error.message, "The push to origin was refused: no: https://forge.example/");
  const { stdout } = await world.run([...flags, "--no-verify"]);
  assert.match(stdout, /To open the request: https:\/\/forge.example\/new\/work/);
  assert.match(stdout, /also close #7/);
  await git(world, world.project, "remote", "remove", "origin");
  await finished(world, "lonely");
  assert.equal((await world.attempt(["pr", "lonely"])).error.code, "no_remote");
});

for (const mode of [[], ["--headless"]]) {
  Deno.test(`no forge's token reaches a dispatched agent, its check or its reviewer ${mode}`, async () => {
    await using world = new World();
    await prepare(world, ["One"], "env >$root/worker-$try; touch $task-$try");
    script(world, "reviewer", `env >>${world.root}/reviewer; test -e T1-2`);
    const tokens = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN"];
    const env = { ...Object.fromEntries(tokens.map((name) => [name, "forge-secret"])), OTHER_TOKEN: "kept" };
    const flags = [
      "--agents",
      "GITHUB_TOKEN=its-own worker",
      "--reviewer",
      "reviewer",
      "--check",
      `env >>${world.root}/check`,
    ];
    await world.json(["dispatch", ...flags, ...mode], { env });
    for (const name of ["worker-1", "worker-2", "check", "reviewer"]) {
      assert.match(readText(`${world.root}/${name}`), /^OTHER_TOKEN=kept$/m, name);
      assert.doesNotMatch(readText(`${world.root}/${name}`), /forge-secret/, name);
    }
    assert.match(readText(`${world.root}/worker-2`), /^GITHUB_TOKEN=its-own$/m);
  });
}
