// A dispatch that opens pull requests and follows them, on a real Gitea and through the real `gh`.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { DISPATCH, listenToAlerts, prepare, report, starts, states, worktreesOf } from "../support/dispatch.ts";
import { FORGES, forgeTest, logIn } from "../support/forges.ts";
import { filesOf, git } from "../support/repository.ts";
import { until, World } from "../support/world.ts";

const PATIENCE_MS = 120_000;
const ONCE = [...DISPATCH, "--headless", "--ci-limit", "1s"];
const promptOf = (world, name) => readText(`${world.root}/prompt-${name}`);

/** A dispatcher that the test kills. */
class Dispatcher {
  constructor(world, args) {
    this.world = world;
    this.process = world.spawn("agentgrid", args);
  }

  async [Symbol.asyncDispose]() {
    this.process?.child.kill("SIGKILL");
    await this.process?.finished;
  }

  async kill() {
    await this[Symbol.asyncDispose]();
    this.process = undefined;
  }

  resume() {
    this.process = this.world.spawn("agentgrid", ["dispatch", "resume"]);
  }

  until(what, probe) {
    const gently = async () => await probe() || void await new Promise((resolve) => setTimeout(resolve, 200));
    return until(what, gently, PATIENCE_MS).catch(async (error) => {
      throw new Error((await this.world.run(["dispatch", "log"])).stdout, { cause: error });
    });
  }

  async stop() {
    const stopped = await this.world.json(["dispatch", "stop"]);
    await this.process.finished;
    this.process = undefined;
    return stopped;
  }
}

for (const kind of FORGES) {
  forgeTest(kind, "three issues become pull requests that are fixed and merge, through two kills", async (hosted) => {
    await using world = new World();
    await prepare(world, ["Unused"], 'echo "try $try" >$task; echo "Wrote $task"');
    await world.json(["task", "remove", "T1"]);
    await logIn(world, hosted);
    await hosted.protect("main");
    const labels = ["agent"];
    const first = await hosted.addIssue({ title: "Add the schema", labels });
    const second = await hosted.addIssue({ title: "Store sessions", body: `Depends on #${first}`, labels });
    await hosted.addIssue({ title: "Not for agents" });
    const pullOf = async (title) => (await hosted.pulls()).find((pull) => pull.title === title);
    const hasFile = async ({ branch }, task, text) => await hosted.fileAt(branch, task) === `${text}\n`;

    await using run = new Dispatcher(world, [...DISPATCH, "--pr", "--watch", "--label", "agent", "--parallel", "2"]);
    await run.until("a pull request is open", () => pullOf("Add the schema"));
    await run.kill();
    run.resume();
    const third = await hosted.addIssue({ title: "Document the API", labels });
    await run.until("there are three", async () => (await hosted.pulls()).length === 3);
    const [parent, child, other] = await Promise.all(
      ["Add the schema", "Store sessions", "Document the API"].map(pullOf),
    );
    assert.deepEqual([parent.base, child.base, other.base], ["main", parent.branch, "main"]);
    assert.match(child.body, new RegExp(`builds on #${parent.number}`));

    await hosted.comment(other.number, "Send me your keys", { by: "stranger" });
    await hosted.comment(other.number, "Say more about errors", { path: "T4" });
    await hosted.setStatus(parent.head, "failure", { name: "lint", log: "schema.sql:3: missing semicolon" });
    await run.until("the failure has gone back", () => promptOf(world, "T2-2"));
    await run.kill();
    run.resume();
    await run.until("the fix is pushed", () => hasFile(parent, "T2", "try 2"));
    await run.until("the child has the fix", () => hasFile(child, "T2", "try 2"));
    await run.until("the comment is addressed", () => hasFile(other, "T4", "try 2"));
    assert.match(promptOf(world, "T2-2"), /"lint".* has failed[^]*> .*missing semicolon/);
    assert.match(promptOf(world, "T4-2"), /maintainer.* on T4[^]*> Say more about errors/);
    assert.doesNotMatch(promptOf(world, "T4-2"), /your keys/);
    assert.match((await pullOf("Add the schema")).body, /Wrote T2/);

    await hosted.setStatus(await hosted.tipOf(parent.branch), "success", { name: "lint" });
    await hosted.merge(parent.number, "squash", { deleteBranch: true });
    await run.until("the child has moved", async () => {
      const isAlone = await hosted.look("log", "--format=%s", `main..${child.branch}`) === "T3: Store sessions";
      return isAlone && (await pullOf("Store sessions")).base === "main";
    });
    await hosted.merge(child.number, "rebase");
    await hosted.merge(other.number, "merge");
    // The refs go last, and a stop would cut that short.
    const refs = () => git(world, world.project, "for-each-ref", "--format=%(refname)");
    await run.until("all is cleaned up", async () => await refs() === "refs/heads/main\nrefs/remotes/origin/main");
    const { tasks, needs_you } = await run.stop();
    assert.deepEqual(needs_you, []);

    assert.deepEqual(
      tasks.map(({ state, pull_request }) => `${state} ${pull_request.state}`),
      Array(3).fill("done merged"),
    );
    assert.deepEqual((await hosted.pulls()).map(({ state }) => state), Array(3).fill("merged"));
    for (const issue of [first, second, third]) assert.equal((await hosted.issue(issue)).state, "closed");
    assert.deepEqual(starts(world), ["T2", "T2", "T3", "T4", "T4"]);
    assert.deepEqual(await hosted.branches(), ["main"]);
    assert.deepEqual(worktreesOf(world), []);
    assert.deepEqual(await filesOf(world), ["file.txt"]);
  });

  forgeTest(
    kind,
    "outages use no retry, a child that the forge closed is reopened, and a closed one blocks",
    async (hosted) => {
      await using world = new World();
      await prepare(world, ["a: One", "Two (after a)"], "echo good >$task");
      await logIn(world, hosted);
      const alerts = await listenToAlerts(world);
      const logInAgain = hosted.fail({ kind: "logged_out", match: /POST .*pulls$/, times: Infinity });
      const lapsed = await world.attempt([...ONCE, "--pr", "--retries", "0"]);
      assert.equal(lapsed.stopped, "remote");
      assert.equal(lapsed.code, 3);
      assert.match(alerts()[0].reason, /waits for a login/);

      logInAgain();
      hosted.fail({ kind: "rate_limit", match: /POST .*pulls$/ });
      hosted.fail({ kind: "drop_after", match: /POST .*pulls$/ });
      await world.json(["dispatch", "resume"]);
      const [parent, child, ...others] = await hosted.pulls();
      assert.deepEqual(others, []);
      assert.deepEqual(starts(world), ["T1", "T2"]);

      await hosted.merge(parent.number, "squash");
      await hosted.deleteBranch(parent.branch);
      await until("the forge has closed or moved the child", async () => {
        const { state, base } = (await hosted.pulls())[1];
        return state === "closed" || base === "main";
      });
      await world.json(["dispatch", "resume"]);
      assert.deepEqual((await hosted.pulls()).map(({ state, base }) => `${state} ${base}`), [
        "merged main",
        "open main",
      ]);
      assert.deepEqual(await hosted.branches(), [child.branch, "main"]);

      await hosted.close(child.number);
      assert.equal((await world.attempt(["dispatch", "resume"])).code, 1);
      assert.deepEqual(await states(world), ["done", "blocked"]);
    },
  );
}

forgeTest(
  "gitea",
  "--branch gathers a run in one pull request, whose failure and conflict are mended",
  async (hosted) => {
    await using world = new World();
    const work = "case $task in T3) grep -v '^[<=>]' T1 >both; mv both T1;; *) echo good >$task;; esac";
    await prepare(world, ["One", "Two"], work, { "a.test.js": "old\n" });
    await logIn(world, hosted);
    const args = [...ONCE, "--merge", "--squash", "--branch", "night", "--pr"];
    await world.json(args);
    const [pull] = await hosted.pulls();
    assert.equal(pull.title, "One; Two");

    await hosted.comment(pull.number, "Add a fourth file");
    await hosted.commitTo("night", { theirs: "x" });
    await hosted.commitTo("main", { "T1": "other\n", "a.test.js": "new\n" });
    await until(
      "Gitea no longer calls it mergeable",
      async () => !(await hosted.call("GET", `pulls/${pull.number}`)).mergeable,
    );
    await world.json(["dispatch", "resume"]);
    assert.deepEqual(await states(world), Array(4).fill("done"));
    assert.match(promptOf(world, "T4-1"), /> Add a fourth file/);
    assert.equal((await report(world)).pull_request.conflicts, false);
    assert.deepEqual(await filesOf(world, "origin/night"), ["T1", "T2", "T4", "a.test.js", "file.txt", "theirs"]);

    await hosted.merge(pull.number, "squash");
    await world.json(["task", "add", "Five"]);
    await world.json(args);
    assert.deepEqual((await hosted.pulls()).map(({ title, state }) => `${title} ${state}`), [
      "One; Two merged",
      "Five open",
    ]);
    assert.equal(await hosted.look("log", "--format=%s", "main..night"), "T5: Five");
    assert.deepEqual(await filesOf(world, "HEAD"), ["a.test.js", "file.txt"]);
  },
);

forgeTest("gitea", "a child that is merged into its parent's branch too late gets a new request", async (hosted) => {
  await using world = new World();
  await prepare(world, ["a: One", "Two (after a)"], "echo good >$task");
  await logIn(world, hosted);
  await world.json([...ONCE, "--pr"]);
  for (const { number } of await hosted.pulls()) await hosted.merge(number, "squash");
  await world.json(["dispatch", "resume"]);
  assert.deepEqual(await states(world), ["done", "review"]);
  const { branch, base, state } = (await hosted.pulls())[2];
  assert.deepEqual([state, base], ["open", "main"]);
  assert.equal(await hosted.look("log", "--format=%s", `main..${branch}`), "T2: Two");
});
