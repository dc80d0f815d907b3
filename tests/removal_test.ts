import assert from "node:assert/strict";
import { namesIn, readText, statOf } from "../cli/platform/files.ts";
import { commit, editLine, finished, git, makeRepository, put, start, untilEnded } from "./support/repository.ts";
import { until, World } from "./support/world.ts";

async function refusal(world, ...args) {
  const { code, error } = await world.attempt(["rm", ...args]);
  assert.equal(code, 1);
  return `${error.code}: ${error.message}`;
}

Deno.test("rm takes the worktree, log and record, and keeps the branch with its commits", async () => {
  await using world = new World();
  await makeRepository(world);
  const { id, worktree } = await start(world, "a");
  const work = await commit(world, worktree, { new: "x" });
  assert.equal(await refusal(world, "a"), "still_running: a is still open, and is not merged");
  assert.match((await world.attempt(["rm", "a"])).error.hint, new RegExp(`\`agentgrid kill ${id}\``));
  await world.json(["kill", "a"]);
  const { notes, saved } = await world.json(["rm", "a"]);
  assert.equal(statOf(worktree), undefined);
  assert.equal(statOf(`${world.state}/agents/${id}`), undefined);
  assert.equal(saved, null);
  assert.match(notes.join(), /not in main yet/);
  assert.deepEqual(await git(world, world.project, "rev-parse", "a"), work);
  assert.deepEqual((await world.json(["list"])).agents, []);
  assert.match((await world.run(["list"])).stdout, /^No agent is running[^]*agentgrid task list/);
  assert.doesNotMatch(await git(world, world.project, "worktree", "list"), /worktrees/);

  const again = await start(world, "a");
  assert.equal(readText(`${again.worktree}/new`), "x");
  assert.match(again.warning, /there already/);
});

Deno.test("rm refuses each kind of unsaved work, and -f saves it first", async () => {
  await using world = new World();
  await makeRepository(world);
  const kinds = {
    edited: [(folder) => put(folder, { "file.txt": "mine" }), ":file.txt"],
    untracked: [(folder) => put(folder, { "deep/new": "mine" }), ":deep/new"],
    staged: [async (folder) => {
      put(folder, { new: "mine" });
      await git(world, folder, "add", "new");
      Deno.removeSync(`${folder}/new`);
    }, "^:new"],
    ...Object.fromEntries(["assume-unchanged", "skip-worktree"].map((mark) => [mark, [async (folder) => {
      await git(world, folder, "update-index", `--${mark}`, "file.txt");
      put(folder, { "file.txt": "mine" });
    }, ":file.txt"]])),
    orphan: [async (folder) => {
      await git(world, folder, "checkout", "-q", "--orphan", "fresh");
      put(folder, { new: "mine" });
    }, ":new"],
    detached: [async (folder) => {
      await git(world, folder, "checkout", "-q", "--detach");
      await commit(world, folder, { new: "mine" });
    }, ":new"],
  };
  for (const [name, [work, path]] of Object.entries(kinds)) {
    const { worktree, id } = await finished(world, name);
    await work(worktree);
    assert.match(await refusal(world, name), name === "detached" ? /no branch holds/ : /uncommitted work/);
    const { stdout } = await world.run(["rm", name, "-f"]);
    if (name !== "orphan") assert.match(stdout, /neither it nor main has the work that was saved/);
    assert.equal(statOf(worktree), undefined);
    assert.equal((await world.spawn("sh", ["-c", /git -C .*/.exec(stdout)[0]], { cwd: "/" }).finished).code, 0);
    assert.equal(await git(world, world.project, "show", `recovered-${id}${path}`), "mine", name);
  }
});

Deno.test("rm -f stops a live agent, and saves what it writes as it goes", async () => {
  await using world = new World();
  await makeRepository(world);
  const { pane } = await world.json([
    "new",
    "-n",
    "a",
    "-a",
    `sh -c 'trap "echo last >words; exit" HUP; echo ready; while :; do sleep 0.05; done'`,
  ]);
  await world.untilScreen(pane, /ready/);
  const { saved } = await world.json(["rm", "a", "-f"]);
  assert.equal(await git(world, world.project, "show", `${saved.ref}:words`), "last");
  assert.deepEqual((await world.json(["sessions"])).recorded, []);
});

Deno.test("work outside a sparse checkout counts, and what is not checked out is not deleted", async () => {
  await using world = new World();
  await makeRepository(world, { "in/a": "", "out/edited": "", "out/absent": "" });
  await git(world, world.project, "sparse-checkout", "set", "in");
  const { worktree } = await finished(world, "a");
  put(worktree, { "out/edited": "mine", "other/new": "mine" });
  assert.match(await refusal(world, "a"), /uncommitted work \(other\/new, out\/edited\)$/);
  assert.deepEqual((await world.json(["merge", "a", "--check", "grep mine out/edited"])).files, [
    "other/new",
    "out/edited",
  ]);
  await world.json(["rm", "a"]);
});

Deno.test("an agent's own worktree in an ignored folder is not lost", async () => {
  await using world = new World();
  await makeRepository(world, { ".gitignore": ".trees\n" });
  const { worktree } = await finished(world, "a");
  await git(world, worktree, "worktree", "add", "-q", ".trees/side");
  put(worktree, { ".trees/side/new": "mine" });
  assert.match(await refusal(world, "a"), /nested repository \(\.trees\/side\)/);
  assert.equal(readText(`${(await world.json(["rm", "a", "-f"])).saved.folder}/.trees/side/new`), "mine");
});

Deno.test("a branch that the agent has renamed is found, resumed and named", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await finished(world, "a");
  await git(world, worktree, "branch", "-m", "better");
  await commit(world, worktree, { new: "x" });
  assert.equal((await world.json(["diff", "better"])).label, "a");
  Deno.removeSync(worktree, { recursive: true });
  assert.equal((await world.json(["resume", "a"])).branch, "better");
  await git(world, worktree, "branch", "-m", "best");
  const { branch, notes } = await world.json(["rm", "a", "-f"]);
  assert.equal(branch, "best");
  assert.equal(notes.at(-1), "The branch best is kept; its work is not in main yet.");
});

Deno.test("what resume has to save is told of, and a later save does not replace it", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await finished(world, "a");
  await git(world, worktree, "checkout", "-q", "--detach");
  const loose = await commit(world, worktree, { first: "x" });
  Deno.removeSync(worktree, { recursive: true });
  const [ref] = /refs\S+/.exec((await world.json(["resume", "a"])).warning);
  put(worktree, { second: "x" });
  const { saved } = await world.json(["rm", "a", "-f"]);
  assert.equal(await git(world, world.project, "show", `${saved.ref}:second`), "x");
  assert.equal(await git(world, world.project, "rev-parse", ref), loose);
});

Deno.test("if the folder cannot be deleted after all, rm -f still tells where the work is", async () => {
  await using world = new World();
  await makeRepository(world);
  const locker = `sh -c 'trap "git worktree lock .; exit" HUP; echo mine >new; while :; do sleep 0.05; done'`;
  await world.json(["new", "-n", "a", "-a", locker]);
  await until("it has written", async () => (await world.json(["diff", "a"])).added === 1);
  const { error } = await world.attempt(["rm", "a", "-f"]);
  assert.equal(await git(world, world.project, "show", `${/refs\S+/.exec(error.hint)[0]}:new`), "mine");
});

Deno.test("two agents of one worktree that are removed at once do not both leave it to the other", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await start(world, "a");
  await world.json(["new", "-a", "cat", "--in", "a", "-n", "b"]);
  put(worktree, { new: "x" });
  const removals = await Promise.all(["a", "b"].map((label) => world.json(["rm", label, "-f"])));
  assert.equal(removals.filter(({ saved }) => saved).length, 1);
  assert.equal(statOf(worktree), undefined);
});

Deno.test("a shared worktree goes with its last agent", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await start(world, "a");
  await world.json(["new", "-a", "cat", "--in", "a", "-n", "b"]);
  put(worktree, { new: "x" });
  assert.equal((await world.json(["rm", "a", "-f"])).worktree_removed, false);
  assert.equal(readText(`${worktree}/new`), "x");
  assert.equal((await world.json(["rm", "b", "-f"])).worktree_removed, true);
  assert.equal(statOf(worktree), undefined);
});

Deno.test("only a linked worktree of ours is ever deleted", async () => {
  await using world = new World();
  await makeRepository(world);
  await git(world, world.project, "worktree", "add", "-q", `${world.root}/users-own`);
  for (const cwd of [world.project, `${world.root}/users-own`]) {
    const { panes: [{ id }] } = await world.json(["1x1", "cat", "--cwd", cwd]);
    assert.equal((await world.json(["rm", id, "-f"])).worktree_removed, false);
    assert(statOf(`${cwd}/file.txt`));
  }

  const swaps = {
    folder: (path) => put(path, { "file.txt": "precious" }),
    link: (path) => Deno.symlinkSync(`${world.root}/users-own`, path),
    clone: (path) => git(world, world.root, "clone", "-q", world.project, path),
  };
  for (const [name, swap] of Object.entries(swaps)) {
    const { worktree } = await finished(world, name);
    Deno.removeSync(worktree, { recursive: true });
    await swap(worktree);
    assert.match(await refusal(world, name, "-f"), /^not_our_worktree/);
    assert(statOf(`${worktree}/file.txt`), name);
  }
  const { worktree } = await finished(world, "locked");
  await git(world, world.project, "worktree", "lock", worktree);
  assert.match(await refusal(world, "locked", "-f"), /^worktree_locked/);
});

Deno.test("a folder deleted by hand, and a squash-merged branch, each get an accurate message", async () => {
  await using world = new World();
  await makeRepository(world);
  const [gone, loose, squashed] = [
    await finished(world, "gone"),
    await finished(world, "loose"),
    await finished(world, "squashed"),
  ];
  await git(world, loose.worktree, "checkout", "-q", "--detach");
  await commit(world, loose.worktree, { new: "x" });
  for (const { worktree } of [gone, loose]) Deno.removeSync(worktree, { recursive: true });
  assert.match((await world.json(["rm", "gone"])).notes.join(), /had been deleted already/);
  assert.match(await refusal(world, "loose"), /no branch holds/);

  await commit(world, squashed.worktree, { new: "x" });
  await git(world, world.project, "merge", "--squash", "squashed");
  await commit(world, world.project, {}, "Squashed");
  assert.equal((await world.json(["merge", "squashed"])).merged, false);
  assert.match((await world.json(["rm", "squashed"])).notes.join(), /is in main, under other commits/);
});

Deno.test("work in a submodule or a nested repository is refused, and copied by -f", async () => {
  await using world = new World();
  await makeRepository(world, {}, `${world.root}/library`);
  await makeRepository(world);
  await git(world, world.project, "submodule", "add", "-q", `${world.root}/library`, "lib");
  await commit(world, world.project, { ".agentgrid.json": { worktree: { setup: "git submodule update --init" } } });
  const clean = await finished(world, "clean", "--trust");
  assert(statOf(`${clean.worktree}/lib/file.txt`));
  await world.json(["rm", "clean"]);

  const { worktree } = await finished(world, "a");
  await commit(world, `${worktree}/lib`, { inner: "committed" });
  assert.match((await world.attempt(["merge", "a"])).error.message, /has not been pushed \(lib\)/);
  await git(world, worktree, "init", "-q", "scratch");
  put(worktree, { "scratch/note": "mine" });
  assert.match(await refusal(world, "a"), /nested repository \(scratch, lib\)/);
  assert.equal((await world.attempt(["merge", "a"])).error.code, "unfinished");
  const { saved: { folder } } = await world.json(["rm", "a", "-f"]);
  assert.equal(await git(world, `${folder}/lib`, "show", "HEAD:inner"), "committed");
  assert.equal(readText(`${folder}/scratch/note`), "mine");
});

Deno.test("an agent on another tmux server is live, and is not removed", async () => {
  await using world = new World();
  await makeRepository(world);
  await start(world, "a");
  const elsewhere = { env: { TMUX_TMPDIR: world.home } };
  assert.equal((await world.json(["list"], elsewhere)).agents[0].ended_at, null);
  assert.match((await world.attempt(["rm", "a", "-f"], elsewhere)).error.message, /another tmux server/);
});

Deno.test("gc takes clean worktrees of agents that finished long enough ago, and no others", async () => {
  await using world = new World();
  await makeRepository(world);
  const [live, dirty] = [await start(world, "live"), await finished(world, "dirty")];
  await world.json(["new", "-a", "true", "-n", "clean"]);
  await untilEnded(world, "clean");
  editLine(dirty.worktree, 1, "mine");
  assert.deepEqual(await world.json(["gc"]), { removed: [], kept: [], code: 0 });
  assert.equal((await world.attempt(["config", "set", "remove_duration_days", "soon"])).error.code, "usage");
  await world.json(["config", "set", "remove_duration_days", "0d"]);
  const { removed, kept } = await world.json(["gc"]);
  assert.deepEqual([removed, kept].map((items) => items.map(({ label }) => label)), [["clean"], ["dirty"]]);
  assert.deepEqual(namesIn(`${world.state}/worktrees`).sort(), [live, dirty].map(({ id }) => `project-${id}`).sort());
  await git(world, world.project, "rev-parse", "--verify", "clean");
});
