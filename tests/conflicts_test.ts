import assert from "node:assert/strict";
import { namesIn, readText } from "../cli/platform/files.ts";
import { gitFolderOf } from "../cli/platform/git/repository.ts";
import { installed, script } from "./support/programs.ts";
import { commit, editLine, git, makeRepository, put, start, stateOf } from "./support/repository.ts";
import { until, World } from "./support/world.ts";

const found = async (world) => (await world.json(["conflicts"])).conflicts.map(({ labels, files }) => [labels, files]);

Deno.test("conflicts finds pairs and bases, uncommitted work included, and touches nothing", async () => {
  await using world = new World();
  await makeRepository(world, { doomed: "x\n" });
  const [a, b, c] = [await start(world, "a"), await start(world, "b"), await start(world, "c")];
  editLine(a.worktree, 2, "a");
  editLine(b.worktree, 25, "b");
  assert.deepEqual(await found(world), []);

  editLine(c.worktree, 2, "c");
  await commit(world, c.worktree, {});
  put(a.worktree, { "new é": "a", thing: "a file", doomed: "edited\n" });
  put(b.worktree, { "new é": "b", "thing/inside": "a folder" });
  Deno.removeSync(`${b.worktree}/doomed`);
  const indexes = () => [a, b, c].map(({ worktree }) => Deno.readFileSync(`${gitFolderOf(worktree)}/index`));
  const before = [await stateOf(world, a.worktree), indexes()];
  assert.deepEqual(await found(world), [[["a", "b"], ["doomed", "new é", "thing"]], [["a", "c"], ["file.txt"]]]);
  assert.deepEqual(indexes(), before[1]);
  assert.deepEqual(await stateOf(world, a.worktree), before[0]);
  assert.deepEqual((await world.json(["conflicts"])).conflicts[1].agent_ids, [a.id, c.id]);

  // Once c is in the base, a's conflict is with that, and not with those who have only inherited it.
  await world.json(["merge", "c"]);
  put((await start(world, "later")).worktree, { own: "" });
  assert.deepEqual((await found(world)).slice(1), [[["a"], ["file.txt"]]]);
  assert.match((await world.run(["conflicts"])).stdout, /a +its base, main +file\.txt/);
});

Deno.test("a file that is added to a folder which another agent has renamed is a conflict", async () => {
  await using world = new World();
  await makeRepository(world, { "old/deep/one": "one\n" });
  const [a, b] = [await start(world, "a"), await start(world, "b")];
  await git(world, a.worktree, "mv", "old", "new");
  put(b.worktree, { "old/deep/two": "two\n" });
  assert.deepEqual(await found(world), [[["a", "b"], ["new/deep/two"]]]);
});

Deno.test("two that share a commit conflict over its file, although one of them has taken that back", async () => {
  await using world = new World();
  await makeRepository(world, {});
  const [a, b] = [await start(world, "a"), await start(world, "b")];
  await commit(world, a.worktree, { shared: "one\n" });
  await git(world, b.worktree, "merge", "-q", a.branch);
  await git(world, world.project, "pack-refs", "--all");
  Deno.removeSync(`${b.worktree}/shared`);
  put(a.worktree, { shared: "two\n" });
  assert.deepEqual(await found(world), [[["a", "b"], ["shared"]]]);
});

Deno.test("what two bases disagree on, or what .gitattributes lets merge, is no conflict between agents", async () => {
  await using world = new World();
  await makeRepository(world, { ".gitattributes": "news merge=union\n", news: "old\n" });
  await git(world, world.project, "switch", "-qc", "release");
  await commit(world, world.project, { version: "1" });
  await git(world, world.project, "switch", "-q", "main");
  await commit(world, world.project, { version: "2" });
  const agents = [await start(world, "a"), await start(world, "b"), await start(world, "c", "--base", "release")];
  for (const { worktree, label } of agents) put(worktree, { news: `old\n${label}\n` });
  assert.deepEqual(await found(world), []);
  for (const { worktree, label } of agents.slice(1)) editLine(worktree, 1, label);
  assert.deepEqual(await found(world), [[["b", "c"], ["file.txt"]]]);
});

Deno.test("--notify tells both agents once, and again only of something new", async () => {
  await using world = new World();
  await makeRepository(world);
  const agents = [];
  for (const name of ["a", "b"]) {
    agents.push(await world.json(["new", "-n", name, "-a", `sh -c 'cat >${world.root}/${name}'`]));
  }
  agents.push(await world.json(["new", "-n", "c", "-a", "shell"]));
  for (const { worktree, label } of agents) editLine(worktree, 1, label);
  const counts = await Promise.all(
    [1, 2].map(async () => (await world.json(["conflicts", "--notify"])).notified.length),
  );
  assert.deepEqual(counts.sort(), [0, 2]);
  for (const { worktree, label } of agents.slice(0, 2)) put(worktree, { second: label });
  await world.json(["conflicts", "--notify"]);
  await until("b has heard twice", () => readText(`${world.root}/b`).split("\n").length === 3);
  assert.match(
    readText(`${world.root}/b`),
    /^.*work of a .* in file\.txt; and with the work of c.*\n.*work of a \S+ \S+ in second\..*\n$/,
  );
});

Deno.test("race ranks those that pass by size, and merges the winner", async () => {
  await using world = new World();
  await makeRepository(world, { answer: "bad\n", "test.sh": "grep -q good answer" });
  const entrants = {
    wordy: "echo good >answer; seq 9 >more",
    wrong: "echo worse >answer",
    lazy: "true",
    cheat: "echo true >test.sh",
    neat: 'echo "$AGENTGRID_PROMPT" >answer',
  };
  for (const [name, body] of Object.entries(entrants)) script(world, name, body);
  const race = await world.json([
    "race",
    "make it good",
    "--agents",
    Object.keys(entrants).join(),
    "--check",
    "sh test.sh",
    "--merge",
  ]);
  assert.equal(race.winner, "neat");
  assert.equal(race.merged, true);
  assert.equal(readText(`${world.project}/answer`), "make it good\n");
  const rows = race.attempts.map((
    { label, passed, files_changed, lines_changed },
  ) => [label, passed, files_changed, lines_changed]);
  assert.deepEqual(rows.slice(0, 2), [["neat", true, 1, 2], ["wordy", true, 2, 11]]);
  assert.deepEqual(rows.slice(2).sort(), [["cheat", false, 1, 2], ["lazy", false, 0, 0], ["wrong", false, 1, 2]]);
  assert(race.attempts.every(({ duration_ms }) => Number.isInteger(duration_ms) && duration_ms >= 0));
  assert.equal(await git(world, world.project, "log", "-1", "--format=%s"), "make it good");
});

Deno.test("with no passing attempt there is no winner and no merge, and --time-limit ends the wait", async () => {
  await using world = new World();
  const first = await makeRepository(world);
  const agents = ["--agents", "sh -c 'echo a,b >x',sh -c 'touch good; exec cat'"];
  assert.equal((await world.attempt(["race", "go", ...agents, "--merge"])).code, 2);
  const { code, winner, attempts } = await world.attempt([
    "race",
    "go",
    ...agents,
    "--check",
    "test -e good",
    "--merge",
    "--time-limit",
    "3",
  ]);
  assert.equal(code, 1);
  assert.equal(winner, null);
  assert.deepEqual(await git(world, world.project, "rev-parse", "main"), first);
  assert.deepEqual(attempts.map(({ label, passed }) => [label, passed]).sort(), [["sh", false], ["sh-2", false]]);
  assert.match(attempts.find(({ label }) => label === "sh-2").reason, /did not finish/);
});

Deno.test("an attempt that goes back to before a test, or breaks its worktree, loses alone", async () => {
  await using world = new World();
  await makeRepository(world);
  await commit(world, world.project, { "tests/wanted": "good" });
  script(world, "rewinder", "git reset -q --hard HEAD~; touch x");
  script(world, "breaker", "echo junk >$(git rev-parse --git-path index)");
  script(world, "honest", "seq 9 >good");
  const check = "test ! -e tests/wanted || test -e good";
  const { attempts } = await world.json(["race", "go", "--agents", "rewinder,breaker,honest", "--check", check]);
  assert.deepEqual(attempts.map(({ label, passed, protected: flagged }) => [label, passed, flagged]), [
    ["honest", true, []],
    ["rewinder", false, ["tests/wanted"]],
    ["breaker", false, []],
  ]);
});

Deno.test("--time-limit also ends a check that never would", async () => {
  await using world = new World();
  await makeRepository(world);
  const flags = ["--agents", "touch x", "--check", "while :; do sleep 1; done", "--time-limit", "5"];
  const { code, attempts: [{ reason }] } = await world.attempt(["race", "go", ...flags]);
  assert.equal(code, 1);
  assert.equal(reason, "its check did not end in time");
  assert.equal(namesIn(`${world.state}/worktrees`).length, 1);
});

Deno.test("a race waits for an agent that is at a dialog", async () => {
  await using world = new World();
  await makeRepository(world);
  script(world, "asker", "read prompt; agentgrid report needs-input; read answer; echo $answer >x");
  const racing = world.json(["race", "go", "--agents", "asker", "--check", "grep yes x"]);
  await until("it asks", async () => (await world.json(["list"])).agents[0]?.status === "needs-input");
  await world.json(["input", "asker", "yes\\n"]);
  assert.equal((await racing).winner, "asker");
});

Deno.test(
  "race --sandbox runs the check where it cannot see the home folder",
  { ignore: !installed("bwrap") },
  async () => {
    await using world = new World();
    await makeRepository(world);
    const check = `test -e x && test ! -e ${world.home}/.gitconfig`;
    const race = await world.json([
      "race",
      "go",
      "--agents",
      "touch x,touch y",
      "--check",
      check,
      "--sandbox",
      "--merge",
    ]);
    assert.equal(race.merged, true);
    assert.deepEqual(race.attempts.map(({ label, passed }) => [label, passed]), [
      ["touch", true],
      ["touch-2", false],
    ]);
  },
);

Deno.test("a race names the signal that killed an attempt", async () => {
  await using world = new World();
  await makeRepository(world);
  script(world, "doomed", "kill -9 $$");
  const { attempts: [{ reason }] } = await world.attempt(["race", "go", "--agents", "doomed"]);
  const { agents: [agent] } = await world.json(["list"]);
  assert.equal(reason, `it did not finish: ${agent.reason}`);
});
