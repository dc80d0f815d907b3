import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { DISPATCH, prepare, worktreesOf } from "../support/dispatch.ts";
import { FORGES, forgeTest, logIn } from "../support/forges.ts";
import { Machine, WITH_SSHD } from "../support/hosts.ts";
import { script } from "../support/programs.ts";
import { commit, finished, git, makeRepository, put } from "../support/repository.ts";
import { Terminal } from "../support/terminal.ts";
import { BIN, until, World } from "../support/world.ts";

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

  forgeTest(kind, "what somebody pushes to a branch after its merge is not pushed over", async (hosted) => {
    await using world = await withAgent(hosted);
    await world.json(["pr", "feat/login"]);
    await hosted.merge(1, "squash");
    const theirs = await hosted.commitTo("feat/login", { "late.txt": "" });
    put(world.agent.worktree, { "more.txt": "" });
    assert.equal((await world.attempt(["pr", "feat/login"])).error?.code, "branch_moved");
    assert.equal(await hosted.tipOf("feat/login"), theirs);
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
    await untilShown(world, "board", /T1: #1 open, conflicts/);
    const end = hosted.fail({ kind: "logged_out", times: Infinity });
    await untilShown(world, "board", /#1 open, conflicts \(\d+[hd] ago\)[^]*could not be refreshed.*login/);
    end();
    await hosted.close(1);
    await hosted.merge(2);
    await untilShown(world, "tasks", /T1 +blocked.*pull request was closed[^]*T2 +done/);
    assert.equal((await world.json(["task", "show", "T2"])).task.pull_request.state, "merged");
    await until("the merged task's worktree is gone", () => worktreesOf(world).length === 1);
    assert.equal(await git(world, world.project, "for-each-ref", "refs/agentgrid/saved"), "");
    assert.match(
      (await world.attempt(["diff", "T2"])).error.message,
      /T2 was merged on origin, as a commit that has not been fetched/,
    );
    await hosted.reopen(1);
    await untilShown(world, "tasks", /T1 +review/);
  });
}

Deno.test("over ssh, only a command that a person watches asks for a passphrase", WITH_SSHD, async () => {
  await using world = new World();
  await using machine = await Machine.join(world, "box", { passphrase: "open sesame" });
  await makeRepository(world);
  await git(world, world.root, "clone", "-q", "--bare", world.project, `${machine.root}/remote.git`);
  await git(world, world.project, "remote", "add", "origin", `box:${machine.root}/remote.git`);
  put((await finished(world, "work")).worktree, { "new.txt": "" });
  await using terminal = await Terminal.open(world);
  await terminal.run("agentgrid pr work </dev/null 2>&1 | cat");
  assert.match(await terminal.screen(), /git cannot log in to origin/);
  await terminal.enter("clear; agentgrid pr work");
  let answered = 0;
  await until("it is pushed", async () => {
    const screen = await terminal.screen();
    if (screen.split("Enter passphrase").length - 1 > answered) await terminal.enter("open sesame"), answered++;
    return screen.includes("Pushed work to origin");
  });
});

forgeTest("github", "with nobody there, no program is asked for a password", async (hosted) => {
  await using world = await withAgent(hosted);
  const GIT_ASKPASS = script(world, "ask", `touch ${world.root}/asked; echo wrong`);
  hosted.fail({ kind: "logged_out", match: /\.git\//, times: Infinity });
  const { error } = await world.attempt(["pr", "feat/login"], { env: { GIT_ASKPASS, GIT_CONFIG_COUNT: "0" } });
  assert.equal(error.code, "forge_logged_out");
  assert.throws(() => Deno.statSync(`${world.root}/asked`), Deno.errors.NotFound);
});

forgeTest(
  "github",
  "pr that is killed as the forge takes a change, or is run twice at once, opens one",
  async (hosted) => {
    await using world = await withAgent(hosted);
    const answer = hosted.answer;
    for (const point of [/^POST .*receive-pack$/, /^POST .*pulls$/]) {
      const { child, finished } = world.spawn(BIN, ["pr", "feat/login"]);
      hosted.answer = async (request) => {
        const answered = await answer.call(hosted, request);
        if (point.test(`${request.method} ${request.url}`)) child.kill("SIGKILL"), await child.status;
        return answered;
      };
      assert.equal((await finished).code, 137);
    }
    hosted.answer = answer;
    await commit(world, world.agent.worktree, { "more.txt": "" });
    const both = await Promise.all([1, 2].map(() => world.json(["pr", "feat/login"])));
    assert.deepEqual(both.map(({ pushed }) => pushed).sort(), [false, true]);
    assert.equal(hosted.requests.filter((line) => /^POST .*pulls$/.test(line)).length, 1);
  },
);
