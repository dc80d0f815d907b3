// What `rm` keeps of a worktree, and which agents it takes.
import assert from "node:assert/strict";
import { readText, statOf } from "../cli/platform/files.ts";
import { script } from "./support/programs.ts";
import { commit, finished, git, makeRepository, put, start } from "./support/repository.ts";
import { World } from "./support/world.ts";
import { sh } from "./support/writes.ts";

const labelsOf = (agents) => agents.map(({ label }) => label).sort();

Deno.test("rm copies out the ignored files that the agent wrote or changed, and no others", async () => {
  await using world = new World();
  const worktree = { copy: [".env", ".env.same"], setup: "echo made >setup.log" };
  await makeRepository(world, {
    ".gitignore": ".env*\n*.log\nnotes/\nnode_modules/\n",
    ".agentgrid.json": { worktree },
  });
  put(world.project, { ".env": "A=1\n", ".env.same": "B=1\n" });
  const agent = await finished(world, "a", "--trust");
  put(agent.worktree, { ".env": "A=2\n", "notes/deep/plan.md": "mine", "node_modules/x/index.js": "" });
  const { stdout } = await world.run(["rm", "a"]);
  const [, folder] = /\(\.env, notes\/deep\/plan\.md\) are copied to (.*)/.exec(stdout) ?? assert.fail(stdout);
  assert.equal(readText(`${folder}/.env`), "A=2\n");
  assert.equal(readText(`${folder}/notes/deep/plan.md`), "mine");
});

Deno.test("ignored files past the limit stop rm, and -f names them", async () => {
  await using world = new World();
  await makeRepository(world, { ".gitignore": "*.local\n" });
  const { worktree } = await finished(world, "a");
  put(worktree, { "small.local": "mine", "huge.local": "" });
  Deno.truncateSync(`${worktree}/huge.local`, 101e6);
  assert.match((await world.attempt(["rm", "a"])).error.message, /100 MB.*\(huge\.local\)/);
  assert.partialDeepStrictEqual((await world.json(["rm", "a", "-f"])).saved, {
    files: ["small.local"],
    not_kept: ["huge.local"],
  });
});

Deno.test("an ignored file whose name is not UTF-8 stops rm too", { ignore: Deno.build.os === "darwin" }, async () => {
  await using world = new World();
  await makeRepository(world, { ".gitignore": "notes/\n" });
  const { worktree } = await finished(world, "a");
  await sh(world, `mkdir ${worktree}/notes; echo mine >"${worktree}/notes/$(printf 'caf\\351')"`);
  assert.match((await world.attempt(["rm", "a"])).error.message, /UTF-8 \(notes\/caf/);
});

Deno.test("rm keeps the ignored files and detached commits of the agent's own worktrees", async () => {
  await using world = new World();
  await makeRepository(world, { ".gitignore": ".trees\n*.local\n" });
  const { worktree } = await finished(world, "a");
  await git(world, worktree, "worktree", "add", "-q", "--detach", ".trees/side");
  const loose = await commit(world, `${worktree}/.trees/side`, { tried: "", "notes.local": "mine" });
  const { saved } = await world.json(["rm", "a"]);
  assert.deepEqual(saved.files, [".trees/side/notes.local"]);
  assert.equal(await git(world, world.project, "rev-parse", saved.ref), loose);
});

Deno.test("rm keeps the unpushed commits of a submodule that the agent has removed", async () => {
  await using world = new World();
  await makeRepository(world, {}, `${world.root}/library`);
  await makeRepository(world);
  for (const path of ["deps/lib", "unused"]) {
    await git(world, world.project, "submodule", "add", "-q", `${world.root}/library`, path);
  }
  await commit(world, world.project, {});
  const { worktree } = await finished(world, "a");
  await commit(world, `${worktree}/deps/lib`, { inner: "mine" });
  await git(world, worktree, "rm", "-qf", "deps/lib", "unused");
  await commit(world, worktree, {});
  const { folder } = (await world.json(["rm", "a"])).saved;
  assert.equal(await git(world, `${folder}/deps/lib.git`, "show", "HEAD:inner"), "mine");
  assert.equal(statOf(`${folder}/unused.git`), undefined);
});

Deno.test("rm keeps each commit that only the reflog holds, and an autostash", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await finished(world, "a");
  const undone = await commit(world, worktree, { undone: "" });
  await git(world, worktree, "reset", "-q", "--hard", "HEAD~");
  await git(world, worktree, "switch", "-q", "--detach");
  const left = await commit(world, worktree, { left: "" });
  await git(world, worktree, "switch", "-q", "a");
  put(worktree, { "file.txt": "stashed" });
  await git(world, worktree, "-c", "sequence.editor=echo break >", "rebase", "-qi", "--autostash", "HEAD");
  const { saved } = await world.json(["rm", "a"]);
  assert.equal(await git(world, world.project, "show", `${saved.ref}:file.txt`), "stashed");
  assert.equal(await git(world, world.project, "rev-parse", ...saved.other_refs), `${left}\n${undone}`);
});

Deno.test("dispatch --merge keeps them too, and the task says where", async () => {
  await using world = new World();
  await makeRepository(world, { ".gitignore": "*.local\n" });
  await world.json(["task", "add", "Small"]);
  await world.json(["task", "add", "Large"]);
  script(
    world,
    "worker",
    `case $AGENTGRID_PROMPT in *Large*) dd if=/dev/null of=huge.local bs=1000000 seek=101; touch more; exit;; esac
touch draft; git add draft; git commit -qm Draft; git reset -q --hard HEAD~; echo mine >notes.local; touch work`,
  );
  const { tasks: [{ saved }] } = await world.json(["dispatch", "--agents", "worker", "--merge"]);
  assert.equal(readText(`${saved.folder}/notes.local`), "mine\n");
  assert.equal(await git(world, world.project, "log", "-1", "--format=%s", saved.ref), "Draft");
  assert((await world.run(["task", "show", "T1"])).stdout.includes(saved.folder));
  const [, path] = /Its worktree (\S+) is kept/.exec((await world.run(["task", "show", "T2"])).stdout);
  assert.equal(statOf(`${path}/huge.local`).size, 101e6);
});

Deno.test("with commit.gpgSign and no key, merge names the cause and rm -f saves the work", async () => {
  await using world = new World();
  await makeRepository(world);
  await git(world, world.project, "config", "commit.gpgSign", "true");
  put((await start(world, "a")).worktree, { new: "mine" });
  assert.equal((await world.attempt(["merge", "a"])).error.code, "signing_failed");
  const { saved } = await world.json(["rm", "a", "-f"]);
  assert.equal(await git(world, world.project, "show", `${saved.ref}:new`), "mine");
});

Deno.test("rm -f leaves an agent running if its work cannot be saved", async () => {
  await using world = new World();
  await makeRepository(world, { ".gitattributes": "*.big filter=store\n" });
  put((await start(world, "a")).worktree, { "new.big": "mine" });
  await git(world, world.project, "config", "filter.store.required", "true");
  await git(world, world.project, "config", "filter.store.clean", "false");
  assert.equal((await world.attempt(["rm", "a", "-f"])).error.code, "filter_failed");
  assert.equal((await world.json(["list"])).agents[0].ended_at, null);
});

Deno.test("a merged agent shows as merged and needs no -f, and --merged takes no other", async () => {
  await using world = new World();
  await makeRepository(world);
  const folders = {};
  for (const name of ["merged", "squashed", "by-hand", "went-on", "unmerged", "idle"]) {
    folders[name] = (await start(world, name)).worktree;
  }
  for (const name of ["merged", "squashed", "went-on", "unmerged"]) put(folders[name], { [name]: "" });
  await commit(world, folders["by-hand"], { "by-hand": "" });
  await git(world, world.project, "merge", "-q", "by-hand");
  for (const flags of [["merged"], ["squashed", "--squash"], ["went-on"]]) await world.json(["merge", ...flags]);
  put(folders["went-on"], { more: "" });
  assert.deepEqual(labelsOf((await world.json(["list"])).agents.filter(({ merged }) => merged)), [
    "by-hand",
    "merged",
    "squashed",
  ]);
  assert.match((await world.run(["list"])).stdout, /squashed .* merged/);
  assert.equal((await world.json(["rm", "merged"])).worktree_removed, true);
  assert.deepEqual(labelsOf((await world.json(["rm", "--merged"])).removed), ["by-hand", "squashed"]);
});

Deno.test("rm takes several targets, and says which it could not", async () => {
  await using world = new World();
  await makeRepository(world);
  for (const name of ["a", "b"]) await finished(world, name);
  await start(world, "live");
  assert.equal((await world.attempt(["rm", "a", "nobody"])).error.code, "unknown_target");
  const { code, removed, kept } = await world.attempt(["rm", "a", "live", "b"]);
  assert.deepEqual(labelsOf(removed), ["a", "b"]);
  assert.partialDeepStrictEqual(kept, [{ label: "live", error: { code: "still_running" } }]);
  assert.equal(code, 1);
});

Deno.test("rm keeps a submodule whose reflog alone holds a commit, and no other", async () => {
  await using world = new World();
  await makeRepository(world, {}, `${world.root}/library`);
  await makeRepository(world);
  await git(world, world.project, "submodule", "add", "-q", `${world.root}/library`, "lib");
  await commit(world, world.project, {});
  await finished(world, "idle");
  assert.equal((await world.json(["rm", "idle"])).saved, null);
  const { worktree } = await finished(world, "a");
  const lost = await commit(world, `${worktree}/lib`, { mine: "kept" });
  await git(world, worktree, "submodule", "update", "-q");
  const { saved } = await world.json(["rm", "a"]);
  assert.equal(await git(world, `${saved.folder}/lib`, "show", `${lost}:mine`), "kept");
});
