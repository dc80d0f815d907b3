// Single faults of ordinary repositories. tests/slow/repository_shapes_test.ts takes each shape through every command.
import assert from "node:assert/strict";
import { namesIn, readText, statOf } from "../cli/platform/files.ts";
import { commit, git, makeRepository, put, putHook, start, stateOf } from "./support/repository.ts";
import { Terminal } from "./support/terminal.ts";
import { World } from "./support/world.ts";
import { sh } from "./support/writes.ts";

async function cloneOf(world, files) {
  const upstream = `${world.root}/upstream`;
  await makeRepository(world, files, upstream);
  await git(world, world.root, "clone", "-q", upstream, world.project);
  return upstream;
}

Deno.test("looking at work stores nothing in the repository, and leaves nothing elsewhere", async () => {
  await using world = new World();
  await makeRepository(world);
  const agents = [await start(world, "a"), await start(world, "b")];
  const stored = () => sh(world, "find .git -type f | sort");
  const before = await stored();
  await using terminal = await Terminal.open(world);
  await terminal.enter("agentgrid dash; echo ended-$?");
  for (const lines of [1, 2, 3]) {
    for (const { worktree, label } of agents) put(worktree, { new: `${label}\n`.repeat(lines) });
    await terminal.untilScreen(new RegExp(`\\+${lines} -0 +! b[^]*\\+${lines} -0 +! a`));
  }
  for (const args of [["diff", "a"], ["conflicts"], ["list"], ["rm", "a"]]) await world.attempt(args);
  assert.equal(await stored(), before);
  await terminal.type("q");
  await terminal.untilScreen(/ended-0/);
  assert.deepEqual(namesIn(`${world.state}/run`).filter((name) => /scratch|index/.test(name)), []);
});

Deno.test("diff names a very large file without reading it out, and cuts a very long patch", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await start(world, "a");
  put(worktree, { huge: "line\n".repeat(2_200_000) });
  const { files, patch } = await world.json(["diff", "a"]);
  assert.partialDeepStrictEqual(files, [{ path: "huge", added: null }]);
  assert(patch.length < 200, patch.slice(0, 200));
  put(worktree, Object.fromEntries([1, 2, 3].map((at) => [at, `${String(at).repeat(999)}\n`.repeat(4000)])));
  const long = await world.json(["diff", "a"]);
  assert.equal(long.truncated, true);
  assert.equal(long.files.length, 4);
  assert(long.patch.length < 10_200_000);
});

Deno.test("new -n goes on from the remote's branch of that name", async () => {
  await using world = new World();
  const upstream = await cloneOf(world);
  await git(world, upstream, "switch", "-qc", "feat/x");
  await commit(world, upstream, { begun: "theirs" });
  await git(world, world.project, "fetch", "-q");
  const { worktree } = await start(world, "feat/x");
  assert.equal(readText(`${worktree}/begun`), "theirs");
  assert.equal(await git(world, worktree, "rev-parse", "--abbrev-ref", "@{upstream}"), "origin/feat/x");
});

Deno.test("merge says that the base is behind its upstream", async () => {
  await using world = new World();
  await commit(world, await cloneOf(world), { theirs: "" });
  await git(world, world.project, "fetch", "-q");
  put((await start(world, "a")).worktree, { new: "" });
  assert.match((await world.json(["merge", "a"])).warning, /^main is 1 commit behind origin\/main/);
});

Deno.test("a failing hook and a missing filter are named, and leave nothing", async () => {
  await using world = new World();
  await makeRepository(world, { ".gitattributes": "*.txt filter=store\n" });
  const before = await stateOf(world);
  putHook(world.project, ".git/hooks/post-checkout", 'git diff "$1" "$2"');
  assert.match(
    (await world.attempt(["new", "-a", "cat"])).error.message,
    /^The post-checkout hook exited with code 128/,
  );
  await git(world, world.project, "config", "filter.store.process", "store-tool filter-process");
  await git(world, world.project, "config", "filter.store.required", "true");
  assert.match((await world.attempt(["new", "-a", "cat"])).error.message, /^A git filter .*store-tool.* not found/);
  await git(world, world.project, "config", "--remove-section", "filter.store");
  assert.deepEqual(await stateOf(world), before);
});

const FAULTS = {
  "a filter fails half way": async (world) => {
    await git(world, world.project, "config", "filter.store.required", "true");
    await git(world, world.project, "config", "filter.store.clean", "cat");
    await git(world, world.project, "config", "filter.store.smudge", "false");
  },
  "a hook keeps the branch from moving": (world) =>
    putHook(world.project, ".git/hooks/reference-transaction", '[ "$1" != prepared ] || ! grep -q refs/heads/main'),
};

for (const [name, bringFault] of Object.entries(FAULTS)) {
  Deno.test(`if ${name}, the user's checkout is put back`, async () => {
    await using world = new World();
    await makeRepository(world, { ".gitattributes": "*.big filter=store\n", "deleted/old": "old", own: "" });
    const { worktree } = await start(world, "a");
    Deno.removeSync(`${worktree}/deleted`, { recursive: true });
    put(worktree, { "added/new": "", "file.txt": "mine", "last.big": "" });
    put(world.project, { own: "the user's edit" });
    await bringFault(world);
    const before = await stateOf(world);
    assert.equal((await world.attempt(["merge", "a"])).code, 1);
    assert.deepEqual(await stateOf(world), before);
    assert.equal(statOf(`${world.project}/added`), undefined);
  });
}

Deno.test("a worktree whose checkout never happened has not deleted every file", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await start(world, "a");
  await sh(world, `cd ${worktree}; rm file.txt "$(git rev-parse --git-path index)"`);
  assert.equal((await world.json(["merge", "a"])).merged, false);
});
