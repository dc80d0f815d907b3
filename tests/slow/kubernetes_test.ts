// `--on kubernetes`, on a real control plane and a real git server. Only the node is a stand-in.
import assert from "node:assert/strict";
import { namesIn, readText, statOf } from "../../cli/platform/files.ts";
import { DISPATCH, prepare, starts, states } from "../support/dispatch.ts";
import { assertFails } from "../support/hosts.ts";
import { AGENT_KEY, Namespace } from "../support/kubernetes.ts";
import { HAS_KUBERNETES } from "../support/kubernetes_control_plane.ts";
import { logOf, untilLogged } from "../support/pools.ts";
import { filesOf, git, makeRepository, put } from "../support/repository.ts";
import { BIN, until, World } from "../support/world.ts";

/** The size of the long run, as TASKS:SLOTS. The manual's figure is for 200:50. */
const [TASKS, SLOTS] = (Deno.env.get("KUBERNETES_RUN") ?? "6:4").split(":").map(Number);

const test = (name, body) =>
  Deno.test({
    name: HAS_KUBERNETES ? name : `${name} (needs .ci/kubernetes, which .ci/run installs)`,
    ignore: !HAS_KUBERNETES,
    // The cluster serves all the tests.
    sanitizeOps: false,
    sanitizeResources: false,
  }, body);
const shown = (world, path) => git(world, world.project, "show", `main:${path}`);
const on = (slots) => [...DISPATCH, "--merge", "--on", `kubernetes:${slots}`, "--no-preflight", "--retries", "0"];
const untilFiles = (world, ...names) =>
  until(`there are ${names}`, () => names.every((name) => statOf(`${world.root}/${name}`)), 90_000);
const WAIT = "until [ -e $root/go ]; do sleep 0.2; done";

test("a dry run is a Job that kubectl applies, which passes the restricted level and holds no key", async () => {
  await using world = new World();
  await prepare(world, ["One: kind: Pod"], "");
  const resources = { limits: { memory: "4Gi", cpu: 2 } };
  await using namespace = await Namespace.open(world, { resources, service_account: "workers", ttl: "2h" });
  const { stdout } = await world.run([...on(2), "--turn-limit", "1h", "--dry-run"]);
  assert.deepEqual(await namespace.leftovers(), []);
  // The cluster would add a warning for a Job whose pods it is going to refuse.
  assert.equal(
    await namespace.kubectl(["apply", "-f", "-"], { stdin: stdout }),
    "job.batch/agentgrid-example23456 created\n",
  );

  const [{ metadata, spec }] = await namespace.list("jobs");
  const pod = spec.template.spec;
  assert.equal(metadata.labels["agentgrid/task"], "T1");
  assert.equal(spec.backoffLimit, 0);
  assert.equal(spec.activeDeadlineSeconds, 5400);
  assert.equal(spec.ttlSecondsAfterFinished, 7200);
  assert.equal(pod.serviceAccountName, "workers");
  assert.equal(pod.automountServiceAccountToken, false);
  assert.equal(pod.securityContext.runAsNonRoot, true);
  assert.deepEqual(pod.containers[0].resources, { limits: { memory: "4Gi", cpu: "2" } });
  assert.deepEqual(pod.containers[0].env.map(({ name }) => name), ["HOME"]);
  assert.deepEqual(pod.containers[0].envFrom, [{ secretRef: { name: "keys" } }]);

  [namespace.server.readToken, namespace.server.token] = [namespace.server.token, "another"];
  assert.match(
    (await world.attempt(["hosts", "check", "kubernetes"])).hosts[0].error.message,
    /git push failed: .*403/,
  );
  // It was the probe that found that, since a job that has been sent would be left to remove.
  assert.deepEqual(namesIn(`${world.state}/pools/jobs`), []);

  await git(world, world.project, "remote", "add", "origin", "git@127.0.0.1:jobs");
  assertFails(await world.attempt(on(1)), 1, "pool_not_set_up", /is the project's remote origin/);
});

test("`hosts check` runs a Job, and tells apart what keeps one from beginning", async () => {
  async function checked(settings, prepareIt) {
    await using world = new World();
    await makeRepository(world);
    await using namespace = await Namespace.open(world, settings);
    await prepareIt?.(namespace);
    const { hosts: [{ job }] } = await world.attempt(["hosts", "check", "kubernetes"]);
    await until("no worker is left", () => namespace.running.length === 0);
    assert.deepEqual(await namespace.leftovers(), []);
    return job.error?.message ?? `passed: ${job.passed}`;
  }
  const cases = [
    [/^passed: true$/, {}],
    [/its image cannot be pulled: Back-off pulling image "nowhere"/, { image: "nowhere" }],
    [/the Secret absent is missing/, { secrets: "keys, absent" }],
    [/its pod cannot be created: .*serviceaccount "absent" not found/, { service_account: "absent" }],
    [
      /its Job is over quota: exceeded quota/,
      { pending_limit: "1s" },
      (one) => one.setQuota({ "count/jobs.batch": "0" }),
    ],
    [
      /its worker ended with code 1: .*git push failed: .*403/,
      {},
      (one) => one.call("PATCH", "secrets/keys", { stringData: { AGENTGRID_GIT_PASSWORD: one.server.readToken } }),
    ],
    [/User "me" cannot create resource "jobs".* namespace "default"/, { context: "other" }],
  ];
  const said = await Promise.all(cases.map(([, ...rest]) => checked(...rest)));
  cases.forEach(([pattern], at) => assert.match(said[at], pattern));
});

test("a pod that waits, or that the cluster ends, is told apart from the others and uses no retry", async () => {
  await using world = new World();
  const tasks = ["T1", "T2", "T3", "T4"];
  await prepare(world, tasks, `echo $try >>$task; touch $root/wrote-$task; [ $try = 2 ] || ${WAIT}`);
  await using namespace = await Namespace.open(world);
  const cordon = (unschedulable) =>
    namespace.plane.call("PATCH", "/api/v1/nodes/stand-in", { spec: { unschedulable } });
  await cordon(true);
  const running = world.json(on(4));
  await untilLogged(world, /its pod is pending, since no node can take it: 0\/1 nodes/).finally(() => cordon(false));
  await untilFiles(world, ...tasks.map((task) => `wrote-${task}`));

  const [starved, pressed, drained, late] = tasks.map((task) => namespace.podOf(task));
  namespace.node.kill(starved, { reason: "OOMKilled" });
  namespace.node.kill(pressed, { status: { reason: "Evicted", message: "The node was low on resource: memory." } });
  const { name } = drained.metadata;
  await namespace.call("POST", `pods/${name}/eviction`, {
    apiVersion: "policy/v1",
    kind: "Eviction",
    metadata: { name },
  });
  await namespace.call("PATCH", `jobs/${late.metadata.labels["job-name"]}`, { spec: { activeDeadlineSeconds: 1 } });

  const { report } = await running;
  const log = await logOf(world);
  assert.match(log, /T1 .*its pod ran out of memory/);
  assert.match(log, /T2 .*its pod was evicted: The node was low/);
  assert.match(log, /T3 .*its pod was evicted/);
  assert.match(log, /T4 .*its Job reached its deadline/);
  assert.deepEqual(report.tasks.map(({ attempts }) => attempts), [1, 1, 1, 1]);
  // The last two had a grace period, in which to send their work so far.
  assert.deepEqual([await shown(world, "T3"), await shown(world, "T4")], ["1\n2", "1\n2"]);
  // The first two had none, but may have lived to their first report.
  for (const task of ["T1", "T2"]) assert.match(await shown(world, task), /^(1\n)?2$/);
  assert.deepEqual(await namespace.leftovers(), []);
});

test("after kill -9 and a change of context, Jobs are found, collected past their time to live, and stopped", async () => {
  await using world = new World();
  await prepare(
    world,
    ["One", "Two"],
    `echo $try >>$task; echo "key $AGENT_API_KEY, login $AGENTGRID_GIT_PASSWORD."; touch $root/wrote-$task
if [ $task = T1 ]; then ${WAIT}; else sleep 600; fi`,
  );
  await using namespace = await Namespace.open(world, { ttl: "1s" });
  const first = world.spawn(BIN, on(2));
  await untilFiles(world, "wrote-T1", "wrote-T2");
  first.child.kill("SIGKILL");
  await first.finished;
  assert.doesNotMatch(
    JSON.stringify(await namespace.list("jobs")),
    new RegExp(`${AGENT_KEY}|${namespace.server.token}`),
  );
  // As if it had been killed before it could note that they were started.
  const jobs = `${world.state}/pools/jobs`;
  for (const name of namesIn(jobs).filter((name) => name.endsWith(".json"))) {
    put(jobs, { [name]: { ...JSON.parse(readText(`${jobs}/${name}`)), isStarted: false } });
  }
  await world.spawn("kubectl", ["config", "use-context", "other"]).finished;
  put(world.root, { go: "" });
  await until("the first Job has gone", async () => (await namespace.list("jobs")).length === 1);

  const second = world.spawn(BIN, ["dispatch", "resume"]);
  await until("the first is merged", async () => (await states(world))[0] === "done");
  second.child.kill("SIGKILL");
  await second.finished;
  await world.json(["dispatch", "stop"]);
  assert.deepEqual(await namespace.leftovers(), []);
  assert.deepEqual(starts(world), ["T1", "T2"]);
  const [{ worktree }] = (await world.json(["list"])).agents.filter(({ label }) => label.includes("T2"));
  assert.equal(readText(`${worktree}/T2`), "1\n");
  assert.match((await world.run(["logs", "T2"])).stdout, /^key \*\*\*, login \.$/m);
});

test(`${TASKS} tasks, ${SLOTS} at once, merge once each through a deleted pod, a quota and a restart of the API server`, async () => {
  await using world = new World();
  const ids = Array.from({ length: TASKS }, (_, at) => `T${at + 1}`);
  await prepare(world, ids, `touch $root/began-$task; until [ -e $root/go ]; do sleep 1; done; echo $task >>$task`);
  await using namespace = await Namespace.open(world);
  const patienceMs = 60_000 + SLOTS * 10_000;
  const begun = () => namesIn(world.root).filter((name) => name.startsWith("began-")).length;
  await namespace.setQuota({ pods: String(SLOTS - 2), "count/jobs.batch": String(SLOTS - 1) });
  const running = world.json(on(SLOTS));
  await untilLogged(world, /its pod is over quota: exceeded quota/, patienceMs);
  await untilLogged(world, /its Job is over quota: exceeded quota/, patienceMs);
  const hard = { pods: String(SLOTS), "count/jobs.batch": String(SLOTS) };
  await namespace.call("PATCH", "resourcequotas/quota", { spec: { hard } });
  await until("every slot has an agent at work", () => begun() === SLOTS, patienceMs);
  assert.equal(namespace.running.length, SLOTS);

  await namespace.call("DELETE", `pods/${namespace.podOf("T1").metadata.name}`);
  await untilLogged(world, /T1 .*its pod was deleted/, patienceMs);
  await until("it is at work again", () => statOf(`${world.root}/prompt-T1-2`), patienceMs);
  await namespace.plane.killApiServer();
  put(world.root, { go: "" });
  await untilLogged(world, /kubernetes is down/, patienceMs).finally(() => namespace.plane.startApiServer());

  const { report } = await running;
  assert.deepEqual(await states(world), ids.map(() => "done"));
  assert.deepEqual(starts(world), [...ids, "T1"].sort());
  assert.deepEqual(await filesOf(world), [...ids, "file.txt"].sort());
  assert.equal(await git(world, world.project, "grep", "-hc", "", "main", "--", "T*"), ids.map(() => 1).join("\n"));
  assert.deepEqual(report.tasks.filter(({ attempts }) => attempts !== 1), []);
  assert.deepEqual(await namespace.leftovers(), []);
});
