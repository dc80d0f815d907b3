import assert from "node:assert/strict";
import fc from "fast-check";
import { awkwardText, holds } from "../../tests/support/properties.ts";
import { git, makeRepository } from "../../tests/support/repository.ts";
import { World } from "../../tests/support/world.ts";
import { createContext } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { scratchCommit } from "../platform/git/merges.ts";
import { withoutOwnSecrets } from "../worker/reporter.ts";
import { agentLineOf } from "./agent_line.ts";
import { gitForJobs, JobRemote, ReportFetcher } from "./job_refs.ts";
import { MAX_SLOTS, parsePools } from "./names.ts";
import { reportRef } from "./pool.ts";
import { readReports, writeReport, writeRequest } from "./protocol.ts";

async function requestIn(world) {
  const head = await makeRepository(world);
  const context = createContext({ env: world.env, cwd: world.project, signal: new AbortController().signal });
  const client = gitForJobs(context, `${world.project}/.git`);
  const work = { tree: await client.line(["rev-parse", "HEAD^{tree}"]), parents: [head] };
  return { context, client, work, request: await writeRequest(client, work, { kind: "trial", agents: [] }) };
}

Deno.test("--on is read in any case and spacing, and any other text is a usage error", () => {
  assert.deepEqual(parsePools([" Local : 2, build,", "E2B:10"], 3), [
    { name: "local", slots: 2 },
    { name: "build", slots: 3 },
    { name: "e2b", slots: 10 },
  ]);
  for (const text of ["", "a:0", "a:1001", "a:", "a:x", "a:1.5", "a b", "a,A"]) {
    assert.throws(() => parsePools([text], 1), { code: "usage" }, text);
  }
  holds(fc.property(awkwardText, (text) => {
    try {
      return parsePools([text], 1).every(({ name, slots }) => /^\S+$/.test(name) && slots >= 1 && slots <= MAX_SLOTS);
    } catch (error) {
      return error instanceof AgentgridError;
    }
  }));
});

Deno.test("a key is not sent by a short flag, or in a declaration's arguments", () => {
  const own = { name: "own", command: "own", startArgs: ["--token", "abc"] };
  for (const line of ["cline -k abc", "/opt/cline -kabc", "own"]) {
    assert.throws(() => agentLineOf(line, [own], undefined), { code: "secret_in_line", message: /[ =]\*{3}$/ }, line);
  }
  assert.equal(agentLineOf("own", [{ ...own, startArgs: ["--session-key", "{id}"] }], undefined).line, "own");
  assert.equal(agentLineOf("MY_KEY=$MY_KEY  cline -m x", [], undefined).line, "MY_KEY=$MY_KEY  cline -m x");
});

Deno.test("a worker's key is masked also where a text was cut in the middle of it", () => {
  const key = "0123456789abcdefghijklmnopqrstuvwxyz";
  const texts = [`a ${key.slice(0, 30)}`, `${key.slice(5)} b`, "/usr/bin/env"];
  assert.deepEqual(withoutOwnSecrets(texts, { A_KEY: key, KEY_FILE: texts[2] }), ["a ***", "*** b", "/usr/bin/env"]);
});

Deno.test("reports add up to what the worker has said, whatever its text", async () => {
  await using world = new World();
  const { client, work, request } = await requestIn(world);
  const step = fc.record({ kept: fc.nat(3), texts: fc.array(awkwardText, { maxLength: 3 }), output: awkwardText });
  await holds(
    fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 3 }), async (steps) => {
      let [latest, events] = [request, []];
      for (const { kept, texts, output } of steps) {
        const added = texts.map((text, line) => ({ type: "text", text, line }));
        events = [...events.slice(0, kept), ...added];
        latest = await writeReport(client, latest, work, { events: { kept, added }, output });
      }
      const output = steps.map(({ output }) => output).join("");
      assert.deepEqual(await readReports(client, request, latest), { work, events, calls: [], output });
    }),
    15,
  );
});

Deno.test("a report that is not what a worker makes is refused", async () => {
  await using world = new World();
  const { client, work, request } = await requestIn(world);
  const made = (parents, message) => scratchCommit(client, work.tree, parents, message);
  const own = [request, ...work.parents];
  const negative = { calls: { kept: 0, added: [{ input: -1, cacheRead: 0, cacheWrite: 0, output: 0 }] } };
  const cases = {
    "a tree": work.tree,
    "the request itself": request,
    "another job's": await made(work.parents, "{}"),
    "no work": await made([request], "{}"),
    "no JSON": await made(own, "Hello"),
    "an unknown result": await made(own, '{"result":{"kind":"merged"}}'),
    "a time that no date has": await made(own, '{"result":{"kind":"limited","error":"","retryAt":1e300}}'),
    "usage below zero": await made(own, JSON.stringify(negative)),
  };
  for (const [name, commit] of Object.entries(cases)) {
    await assert.rejects(readReports(client, request, commit), { code: "bad_report" }, name);
  }
});

Deno.test("a report with a file in .git is not fetched, and keeps no other from coming", async () => {
  await using world = new World();
  const { context, client, work, request } = await requestIn(world);
  const tree = await client.line(["mktree"], { input: `040000 tree ${work.tree}\t.git\n` });
  const named = new Map([
    ["bad", await writeReport(client, request, { ...work, tree }, {})],
    ["good", await writeReport(client, request, work, {})],
  ]);
  for (const [id, commit] of named) await client.run(["update-ref", reportRef(id), commit]);
  await git(world, world.root, "init", "-q", "--bare", "own.git");
  const own = gitForJobs(context, `${world.root}/own.git`);
  const remote = new JobRemote(own, `file://${world.project}`);

  const found = await new ReportFetcher(own).update(
    [{ id: "bad" }, { id: "good" }],
    named,
    (ids) => remote.fetchReports(ids),
  );
  assert.deepEqual([...found], [["bad", undefined], ["good", named.get("good")]]);
});
