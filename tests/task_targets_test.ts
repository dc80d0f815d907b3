// After a dispatch, the commands about agents agree with its report, and take a task's id.
import assert from "node:assert/strict";
import { statOf } from "../cli/platform/files.ts";
import { isAlive } from "./support/dispatched.ts";
import { prepare, untilOver } from "./support/dispatch.ts";
import { untilFile } from "./support/programs.ts";
import { AS_AGENT, git, put } from "./support/repository.ts";
import { Terminal } from "./support/terminal.ts";
import { until, World } from "./support/world.ts";

const BLOCKS_T2 = `[ $task != T2 ] || [ -e $root/answered ] || { echo "Which database?"; exit 0; }
echo $task >$task.txt; echo "wrote $task"`;

/** T1 has merged, T2 is blocked, and T3 waits for T2. */
async function afterANight(world, ...flags) {
  await prepare(world, ["Add one", "Add two"], BLOCKS_T2);
  await world.json(["task", "add", "Add three", "--after", "T2"]);
  await world.attempt(["dispatch", "--agents", "worker", "--merge", ...flags]);
  return await git(world, world.project, "rev-parse", "main");
}

for (const flags of [[], ["--headless"]]) {
  Deno.test(`a task's id is a target after its dispatch ${flags}`, async (t) => {
    await using world = new World();
    const commit = await afterANight(world, ...flags);
    const refusal = async (line) => (await world.attempt(line.split(" "))).error;

    await t.step("diff shows the merged commit", async () => {
      const diff = await world.json(["diff", "t1"]);
      assert.equal(diff.commit, commit);
      assert.deepEqual(diff.files.map(({ path }) => path), ["T1.txt"]);
      assert.match(diff.patch, /^\+T1$/m);
    });
    await t.step("read and logs give the agent's last words", async () => {
      for (const command of ["read", "logs"]) {
        assert.match((await world.json([command, "T1"])).text, /wrote T1/, command);
        assert.match((await world.json([command, "T2"])).text, /Which database\?/, command);
      }
    });
    await t.step("status gives the tasks named, or else those that need a person", async () => {
      const { tasks } = await world.json(["status", "T1,T2,T3"]);
      assert.deepEqual(tasks.map(({ state }) => state), ["done", "blocked", "todo"]);
      assert.equal(tasks[0].commit, commit);
      assert.match(
        (await world.run(["status"])).stdout,
        /^T2 is blocked \(.*Which database.*\n +agentgrid task answer T2 /,
      );
    });
    await t.step("wait says how each has ended, and does not wait for what nobody works on", async () => {
      assert.equal((await world.attempt(["wait", "T1"])).code, 0);
      assert.equal((await world.attempt(["wait", "T1,T2"])).code, 3);
      assert.equal((await refusal("wait T3")).code, "not_dispatched");
    });
    await t.step("next names the blocked task, from any folder", async () => {
      const { tasks } = await world.json(["next"], { cwd: world.home });
      assert.deepEqual(tasks.map(({ id }) => id), ["T2"]);
      assert.equal(tasks[0].folder, world.project);
    });
    await t.step("list shows its agent as needing input", async () => {
      const { agents: [agent] } = await world.json(["list"]);
      assert.equal(agent.status, "needs-input");
      assert.equal(agent.task.state, "blocked");
    });
    await t.step("usage lists the tasks, with no grid open", async () => {
      assert.deepEqual((await world.json(["usage"])).agents.map(({ id }) => id), ["T1", "T2"]);
      assert.equal((await world.json(["usage", "T1"])).total.cost_usd, null);
    });
    await t.step("what needs a pane or a worktree says why there is none, and what to run", async () => {
      for (
        const line of [
          "send T1 hi",
          "answer T1 1",
          "interrupt T1",
          "kill T1",
          "cd T1",
          "merge T1",
          "resume T1",
          "rm T1",
        ]
      ) {
        const { message, hint } = await refusal(line);
        assert.match(message, new RegExp(`^T1 was merged as ${commit.slice(0, 12)}`), line);
        assert.match(hint, /agentgrid diff T1/, line);
      }
      assert.match((await refusal("send T2 hi")).hint, /agentgrid task answer T2 "TEXT"/);
      assert.match((await refusal("diff T3")).message, /^T3 has not been started/);
      assert.match((await refusal("send T9 hi")).message, /no task T9/);
    });
  });
}

Deno.test("a task that is under way is its agent's pane, and wait follows it until it has merged", async () => {
  await using world = new World();
  await prepare(world, ["Add one"], `echo ready; until read line && [ "$line" = go ]; do :; done; echo x >x`);
  await world.json(["dispatch", "--agents", "worker", "--merge", "--detach"]);
  await until("it has a pane", async () => (await world.attempt(["read", "T1"])).text?.includes("ready"));
  await world.json(["1x1", "cat", "--name", "other"]);
  const { panes: [{ label }] } = await world.json(["status", "T1"]);
  assert.equal(label, "T1 Add one");
  assert.equal((await world.attempt(["wait", "T1", "--timeout", "0.3"])).code, 124);
  const waiting = world.json(["wait", "T1"]);
  await world.json(["send", "T1", "go"]);
  assert.equal((await waiting).tasks[0].commit, await git(world, world.project, "rev-parse", "main"));
});

Deno.test("a task is never taken for another project's, and a pane's own label comes first", async () => {
  await using world = new World();
  await afterANight(world);
  const cwd = `${world.root}/other`;
  await git(world, world.root, "init", cwd);
  for (const title of ["One", "Two"]) await world.json(["task", "add", title], { cwd });
  assert.equal((await world.attempt(["rm", "T2", "-f"], { cwd })).error.code, "task_has_no_agent");
  const { panes: [{ pane }] } = await world.json(["1x1", "cat"]);
  await world.json(["name", "1", "T1"]);
  assert.equal((await world.json(["send", "T1", "hello"])).results[0].pane, pane);
});

Deno.test("a task in review needs a person, and its agent is done", async () => {
  await using world = new World();
  await prepare(world, ["Add one"], "echo x >x");
  await world.attempt(["dispatch", "--agents", "worker"]);
  assert.deepEqual((await world.json(["next"])).tasks.map(({ command }) => command), ["agentgrid merge T1"]);
  assert.match((await world.run(["list"])).stdout, /DONE +T1 review/);
});

Deno.test("dash shows a blocked task at the top, and answers it from another folder", async () => {
  await using world = new World();
  await afterANight(world);
  await using terminal = await Terminal.open(world);
  await terminal.enter("cd && agentgrid dash");
  await terminal.untilScreen(/1 waiting[^]*T2 Add two .*WAITING +blocked[^]*Which database/);
  put(world.root, { answered: "" });
  await terminal.type("a");
  await terminal.untilScreen(/To T2 Add two: /);
  await terminal.enter("Postgres");
  await until("T2 has merged", () => statOf(`${world.project}/T2.txt`));
  await world.attempt(["wait", "T2,T3"]);
  assert.match(Deno.readTextFileSync(`${world.root}/prompt-T2-3`), /Postgres/);
});

Deno.test("a headless task that is under way is not merged, and the hint for stopping it works", async () => {
  await using world = new World();
  await prepare(world, ["Add one"], "echo half >x; echo $$ >$root/pid; exec sleep 600");
  await world.json(["dispatch", "--agents", "worker", "--headless", "--detach"]);
  const pid = await untilFile(`${world.root}/pid`);
  const [merging, sending] = [await world.attempt(["merge", "T1"]), await world.attempt(["send", "T1", "hi"])];
  await world.json(/To stop it: agentgrid (.*)/.exec(sending.error.hint)[1].split(" "));
  assert.equal((await world.attempt(["wait", "T1"])).code, 3);
  assert.equal(isAlive(pid), false);
  assert.equal(merging.error?.code, "still_working");
});

Deno.test("a headless task is interrupted, killed and given a new course, like one in a pane", async (t) => {
  await using world = new World();
  await prepare(world, ["Add one"], "echo $try >>x; [ $try != 3 ] || exit 0; echo $$ >$root/pid-$try; exec sleep 600");
  await world.json(["dispatch", "--agents", "worker", "--headless", "--merge", "--detach"]);
  const first = await untilFile(`${world.root}/pid-1`);
  await t.step("an agent does not stop itself", async () => {
    const { agents: [{ id }] } = await world.json(["list"]);
    const env = { ...AS_AGENT.env, AGENTGRID_AGENT_ID: id };
    assert.equal((await world.attempt(["kill", "T1"], { env })).error.code, "own_pane");
  });
  await t.step("a list with an unknown name stops nothing", async () => {
    assert.equal((await world.attempt(["kill", "T1,T9"])).error.code, "unknown_target");
    assert.equal(isAlive(first), true);
  });
  await t.step("interrupt ends the turn, and the task goes back to its agent", async () => {
    const { results: [result] } = await world.json(["interrupt", "T1"]);
    assert.equal(result.interrupted, true);
    assert.equal(isAlive(first), false);
    assert.match(await untilFile(`${world.root}/prompt-T1-2`), /the turn was interrupted/);
  });
  await t.step("kill blocks the task", async () => {
    const second = await untilFile(`${world.root}/pid-2`);
    const { killed } = await world.json(["kill", "T1,t1"]);
    assert.deepEqual(killed.map(({ status }) => status), ["killed"]);
    assert.equal(isAlive(second), false);
    assert.equal((await untilOver(world)).tasks[0].reason, "its agent was stopped with `kill`");
  });
  await t.step("an answer goes on from its work", async () => {
    await world.json(["task", "answer", "T1", "Use Postgres"]);
    await world.json(["wait", "T1"]);
    assert.match(Deno.readTextFileSync(`${world.root}/prompt-T1-3`), /Use Postgres/);
    assert.equal(await git(world, world.project, "show", "main:x"), "1\n2\n3");
  });
});

Deno.test("next points to a dispatch that has lost its process, and a key binding shows a task's words as text", async () => {
  await using world = new World();
  await prepare(world, ["Add one"], "echo $$ >$root/pid; exec sleep 600");
  const { child, finished } = world.spawn("agentgrid", ["dispatch", "--agents", "worker"]);
  await untilFile(`${world.root}/pid`);
  child.kill("SIGKILL");
  await finished;
  assert.match((await world.run(["next"])).stdout, /was interrupted.*agentgrid dispatch resume/);

  await world.json(["task", "update", "T1", "--state", "blocked", "--note", "#{pid} at 5%d;"]);
  await using terminal = await Terminal.open(world);
  await terminal.enter("tmux attach");
  const client = await until("it is attached", () => world.tmux("list-clients", "-F", "#{client_name}"));
  await world.tmux("set", "-g", "display-time", "0");
  await world.json(["next", "--client", client]);
  await terminal.untilScreen(/T1 is blocked \(#\{pid\} at 5%d;\)/);
});
