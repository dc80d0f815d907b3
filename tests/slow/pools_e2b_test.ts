// `--on e2b`, through the real SDK and a stand-in for the service.
import assert from "node:assert/strict";
import { readText, statOf } from "../../cli/platform/files.ts";
import { DISPATCH, prepare, starts, states } from "../support/dispatch.ts";
import { leftoversOf, logOf } from "../support/pools.ts";
import { commit, filesOf, git, put } from "../support/repository.ts";
import { SandboxWorld } from "../support/sandbox.ts";
import { BIN, until } from "../support/world.ts";

const CREATE = "POST /v2/sandboxes";
const on = (slots) => [...DISPATCH, "--merge", "--on", `e2b:${slots}`, "--no-preflight", "--retries", "0"];
const shown = (world, path) => git(world, world.project, "show", `main:${path}`);
const untilFile = (world, name) => until(`there is ${name}`, () => statOf(`${world.root}/${name}`), 60_000);

function e2bWorld(intercept) {
  const world = new SandboxWorld("e2b", { intercept });
  world.e2b.templates.workers = { PATH: world.env.PATH, DENO_DIR: `${world.home}/.cache/deno` };
  Object.assign(world.env, { AGENT_API_KEY: "a-key-that-is-named", OTHER_KEY: "a-key-that-is-not" });
  put(world.state, { "config.json": { e2b: { template: "workers", env: "AGENT_API_KEY" } } });
  return world;
}

Deno.test("each attempt has a sandbox, which is sent only the named variables, moves no other ref, is resumed if it pauses, and is killed", async () => {
  const [created, renewals] = [[], []];
  let resumptions = 0;
  await using world = e2bWorld(async (route, request) => {
    if (route === CREATE) created.push(await request.clone().json());
    if (route.endsWith("/timeout")) renewals.push(await request.clone().json());
    if (route.endsWith("/connect") && resumptions++ === 0) {
      return Response.json({ code: 429, message: "Full" }, { status: 429 });
    }
  });
  await prepare(
    world,
    ["One"],
    `env >$root/env; git rev-list --count HEAD >$root/history; touch $root/began-$try; [ $try = 2 ] || sleep 600
until [ -e $root/go ]; do sleep 0.1; done
echo $task >$task; git add -A; git commit -qm Own; git tag v1; git update-ref refs/heads/other HEAD`,
  );
  const grow = "for n in $(seq 120); do c=$(git commit-tree -m $n -p ${c:-HEAD} HEAD:); done; git reset -q $c";
  await world.spawn("sh", ["-c", grow]).finished;
  const running = world.json(on(1));
  await untilFile(world, "began-1");
  await world.e2b.destroy(world.e2b.live()[0]);
  await untilFile(world, "began-2");
  await world.e2b.expire(world.e2b.live()[0]);
  put(world.root, { go: "" });

  const { report } = await running;
  assert.equal(await shown(world, "T1"), "T1");
  assert.match(await logOf(world), /its worker was lost on e2b: its sandbox has gone/);
  assert.match(await logOf(world), /its sandbox cannot be resumed yet: E2B's rate limit/);
  assert.equal(report.tasks[0].attempts, 1);
  assert.equal(readText(`${world.root}/history`), "100\n");
  assert.match(readText(`${world.root}/env`), /^AGENT_API_KEY=a-key-that-is-named$/m);
  assert.doesNotMatch(readText(`${world.root}/env`), /OTHER_KEY|E2B_|e2b_[\da-f]{32}/);
  assert.deepEqual(created.map(({ timeout, envVars }) => [timeout, envVars]), [[1800, undefined], [1800, undefined]]);
  assert.deepEqual(renewals.at(-1), { timeout: 1800 });
  assert.equal(await git(world, world.project, "for-each-ref", "--format=%(refname)"), "refs/heads/main");
  assert.deepEqual(world.e2b.live(), []);
  assert.deepEqual(await leftoversOf(world), []);
});

Deno.test("after kill -9, even as a sandbox is made, each is found again past its lease, and `dispatch stop` keeps the work", async () => {
  let first;
  await using world = e2bWorld((route) => {
    if (route === "POST /process.Process/Start" && world.e2b.live().length === 2) first = first?.child.kill("SIGKILL");
  });
  await prepare(
    world,
    ["One", "Two"],
    `echo $try >>$task; touch $root/wrote-$task; [ $task = T1 ] || sleep 600
until [ -e $root/go ]; do sleep 0.1; done; touch $root/over`,
  );
  // A shallow clone, whose history cannot go in a bundle.
  put(world.project, { ".git/shallow": `${await commit(world, world.project, {})}\n` });
  first = world.spawn(BIN, on(2));
  await first.finished;

  const second = world.spawn(BIN, ["dispatch", "resume"]);
  await Promise.all([untilFile(world, "wrote-T1"), untilFile(world, "wrote-T2")]);
  second.child.kill("SIGKILL");
  await second.finished;
  put(world.root, { go: "" });
  await untilFile(world, "over");
  await Promise.all(world.e2b.live().map(world.e2b.expire));
  const third = world.spawn(BIN, ["dispatch", "resume"]);
  await until("the first is merged", async () => (await states(world))[0] === "done");
  third.child.kill("SIGKILL");
  await third.finished;
  await Promise.all(world.e2b.live().map(world.e2b.expire));

  await world.json(["dispatch", "stop"], { env: { AGENT_API_KEY: undefined } });
  assert.deepEqual(world.e2b.live(), []);
  assert.equal(world.e2b.requests.filter((route) => route === CREATE).length, 2);
  assert.deepEqual(starts(world), ["T1", "T2"]);
  assert.deepEqual(await filesOf(world), ["T1", "file.txt"]);
  const [{ worktree }] = (await world.json(["list"])).agents.filter(({ label }) => label.includes("T2"));
  assert.equal(readText(`${worktree}/T2`), "1\n");
});

Deno.test("a report with an object that git's check refuses is not fetched", async () => {
  await using world = e2bWorld();
  await prepare(
    world,
    ["One"],
    `echo $try >T1; [ $try = 2 ] && exit
bad=$(git cat-file commit HEAD | sed "1a parent $(git rev-parse HEAD)" | sed '/^author/s/>//' | git hash-object -t commit -w --stdin --literally)
echo $bad >$root/bad; git update-ref HEAD $bad`,
  );
  await world.json(on(1));
  assert.equal(await shown(world, "T1"), "2");
  assert.equal((await world.spawn("git", ["cat-file", "-e", readText(`${world.root}/bad`).trim()]).finished).code, 1);
});

Deno.test("`hosts check e2b` runs a job, names what is wrong, and leaves no sandbox", async () => {
  await using world = e2bWorld();
  const said = async (env) => (await world.attempt(["hosts", "check", "e2b"], { env })).hosts[0].error?.message;
  assert.equal(await said(), undefined);
  assert.match(await said({ E2B_API_KEY: "e2b_0123" }), /not one that E2B accepts/);
  assert.match(await said({ AGENT_API_KEY: undefined }), /AGENT_API_KEY, which e2b.env names, is not set/);
  assert.match(await said({ AGENT_API_KEY: world.env.E2B_API_KEY }), /holds E2B's own key/);
  world.e2b.templates.workers.PATH = `${world.root}/nothing`;
  assert.match(await said(), /agentgrid: command not found/);
  assert.deepEqual(world.e2b.live(), []);
});
