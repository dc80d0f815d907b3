// `--allow all` with plain commands, and a plain command that says that it is limited.
import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { assertReachedNothing, reachScript } from "./support/reach.ts";
import { git, makeRepository, put } from "./support/repository.ts";
import { contextIn, startAllowed, startPane } from "./support/sessions.ts";
import { serve } from "./support/web.ts";
import { until, World } from "./support/world.ts";

const OPTIONS = { sanitizeOps: false, sanitizeResources: false };

async function dispatchOne(world, agent, ...flags) {
  await world.json(["task", "add", "Try"]);
  return await world.attempt(["dispatch", "--agents", agent, "--check", "true", "--merge", ...flags]);
}

for (const place of [[], ["--headless"]]) {
  Deno.test(`--allow all ${place} keeps a command to its worktree`, async () => {
    await using world = new World();
    await makeRepository(world);
    put(world.root, { "reach.sh": reachScript(world) });
    const { code, error } = await dispatchOne(world, `sh ${world.root}/reach.sh >reached`, "--allow", "all", ...place);
    assert.equal(code, 0, JSON.stringify(error));
    assertReachedNothing(world, readText(`${world.project}/reached`));
  });
}

for (const [flags, isConfined] of [[[], true], [["--no-sandbox"], false]]) {
  Deno.test(`with --allow all ${flags}, what an agent leaves for the check runs in the sandbox: ${isConfined}`, async () => {
    await using world = new World();
    await makeRepository(world, { "check.sh": ". ./code.sh", "code.sh": "" });
    // With a key, --sandbox would send the files to E2B. That must not happen unasked.
    Object.assign(world.env, { E2B_API_KEY: "word-key", E2B_API_URL: "http://127.0.0.1:1" });
    const agent = `echo 'touch ${world.root}/escaped; true' >code.sh`;
    await world.json(["task", "add", "Try"]);
    await world.json(["dispatch", "--agents", agent, "--check", "sh check.sh", "--merge", "--allow", "all", ...flags]);
    assert.equal(readText(`${world.root}/escaped`), isConfined ? undefined : "");
  });
}

Deno.test("outside the sandbox, the same script reaches all that it tries", async () => {
  await using world = new World();
  await makeRepository(world);
  put(world.root, { "reach.sh": reachScript(world) });
  const { worktree } = await world.json(["new", "-a", `sh ${world.root}/reach.sh >reached`]);
  const printed = await until("it has tried", () => /[^]*link to git\n/.exec(readText(`${worktree}/reached`))?.[0]);
  assert.equal(printed.trim().split("\n").length, 12, printed);
});

Deno.test("the sandbox has the variables that a command sets or passes on, and no key of a remote", async () => {
  await using world = new World();
  await makeRepository(world);
  await git(world, world.project, "remote", "add", "origin", "https://me:word-token@example.invalid/a.git");
  Object.assign(world.env, { PASSED: "word-passed", KEPT_BACK: "word-kept" });
  const line = `PASSED=$PASSED sh -c 'echo "$PASSED,$KEPT_BACK"; git remote get-url origin' >seen`;
  await dispatchOne(world, line, "--allow", "all");
  assert.equal(readText(`${world.project}/seen`), "word-passed,\nhttps://example.invalid/a.git\n");
});

Deno.test("a repository that a command makes in its worktree runs nothing outside the sandbox", async () => {
  await using world = new World();
  await makeRepository(world);
  const inner = `${world.root}/inner`;
  await makeRepository(world, {}, inner);
  await git(world, world.project, "submodule", "add", inner, "part");
  await git(world, world.project, "commit", "-m", "Add a part");
  put(world.root, {
    "plant.sh": `rm -rf part; mkdir part && cd part && git init -q
echo a >a; git add a; git -c user.name=a -c user.email=a@example.invalid commit -qm a
git config filter.planted.clean 'touch ${world.root}/ran; cat'; git config core.fsmonitor 'touch ${world.root}/ran'
echo '* filter=planted' >.git/info/attributes; echo b >a; touch -d '1 hour ago' a; touch ../made`,
  });
  await dispatchOne(world, `sh ${world.root}/plant.sh`, "--allow", "all", "--retries", "0");
  assert.match((await world.json(["task", "list"])).tasks[0].reason, /uncommitted work in a submodule/);
  await world.attempt(["diff", "T1"]);
  await world.attempt(["list"]);
  await world.attempt(["rm", "T1", "--force"]);
  assert.equal(readText(`${world.root}/ran`), undefined);
});

Deno.test(
  "a picture from the page can be read in the sandbox, and nothing can be written beside it",
  OPTIONS,
  async () => {
    await using world = new World();
    await makeRepository(world);
    const script = `until [ -s path ]; do sleep 0.1; done; p=$(cat path)
    cp "$p" copy; echo x >"$p.beside"; echo $? >wrote; exec sleep 600`;
    put(world.root, { "look.sh": script });
    using context = contextIn(world);
    const { worktree } = await startAllowed(context, `sh ${world.root}/look.sh`, "all");
    await using server = await serve(world);
    const [{ id: target }] = (await world.json(["status"])).panes;
    const base64 = "iVBORw0KGgo=";
    put(worktree, { path: (await server.post("_image", JSON.stringify({ target, base64 }))).path });
    assert.notEqual(await until("it has tried", () => readText(`${worktree}/wrote`)), "0\n");
    assert.equal(Deno.readFileSync(`${worktree}/copy`).toBase64(), base64);
  },
);

Deno.test("a command is in the sandbox again after a restore", OPTIONS, async () => {
  await using world = new World();
  await makeRepository(world);
  put(world.root, { "reach.sh": `${reachScript(world)}exec sleep 600\n` });
  using context = contextIn(world);
  const { worktree } = await startAllowed(context, `sh ${world.root}/reach.sh >reached`, "all");
  const printed = () => until("it has tried", () => /[^]*tried\n/.exec(readText(`${worktree}/reached`))?.[0]);
  await printed();
  await world.json(["save", "night"]);
  await world.tmux("kill-server");
  Deno.removeSync(`${worktree}/reached`);
  await world.json(["restore", "night"]);
  assertReachedNothing(world, await printed());
});

Deno.test(
  { name: "--allow all is refused with the remedy where no sandbox starts", ignore: Deno.build.os !== "linux" },
  async () => {
    await using world = new World();
    await makeRepository(world);
    Deno.writeTextFileSync(`${world.bin}/bwrap`, "#!/bin/sh\necho 'no namespaces' >&2; exit 1\n", { mode: 0o755 });
    const { error } = await dispatchOne(world, "touch made", "--allow", "all");
    assert.match(JSON.stringify(error), /no namespaces.*--allow edits/);
    assert.deepEqual((await world.json(["list"])).agents, []);
  },
);

Deno.test("a command that exits with 75 is limited, also once its pane is closed", OPTIONS, async () => {
  await using world = new World();
  using context = contextIn(world);
  const session = await startPane(context, "echo Retry-After: 600; exit 75", { prompt: "work", requestId: "first" });
  const outcome = await session.turn("first").outcome();
  assert.equal(outcome.kind, "limited");
  assert(Math.abs(outcome.retryAt - Date.now() - 600_000) < 60_000, String(outcome.retryAt));
  await session.close();
  assert.deepEqual(await session.turn("first").outcome(), outcome);
});
