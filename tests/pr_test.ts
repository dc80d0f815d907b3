// What needs no forge. The rest is in tests/slow.
import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { prepare, worktreesOf } from "./support/dispatch.ts";
import { onlyOnPath, script } from "./support/programs.ts";
import { commit, editLine, finished, git, makeRepository, put, putHook, start } from "./support/repository.ts";
import { World } from "./support/world.ts";

/** A world whose remote is a folder, and so on no forge. */
async function withPlainRemote() {
  const world = new World();
  await makeRepository(world);
  world.bare = `${world.root}/remote.git`;
  await git(world, world.root, "clone", "-q", "--bare", world.project, world.bare);
  await git(world, world.project, "remote", "add", "origin", world.bare);
  return world;
}

for (const isCopied of [false, true]) {
  Deno.test(`pr never pushes over another's commits${isCopied ? ", and leaves out the user's unpushed ones" : ""}`, async () => {
    await using world = await withPlainRemote();
    if (isCopied) await commit(world, world.project, { "private.txt": "" }, "Not pushed");
    const { worktree } = await finished(world, "work");
    put(worktree, { "ours.txt": "one\n" });
    const { stdout } = await world.run(["pr", "work"]);
    assert.match(stdout, /Pushed work to origin[^]*ask there for work to be merged into main/);
    assert.equal(/started from a commit that origin\/main lacks/.test(stdout), isCopied);
    assert.equal(await git(world, world.bare, "ls-tree", "--name-only", "work"), "file.txt\nours.txt");
    assert.equal((await world.json(["pr", "work"])).pushed, false);

    const other = `${world.root}/other`;
    await git(world, world.root, "clone", "-q", "-b", "work", world.bare, other);
    const theirs = await commit(world, other, { "theirs.txt": "" });
    await git(world, other, "push", "-q");
    assert.equal((await world.json(["pr", "work"])).pushed, false);
    const before = await commit(world, worktree, { "more.txt": "" });
    assert.equal((await world.attempt(["pr", "work"])).error.code, "branch_moved");
    await git(world, worktree, "merge", "-q", "--no-edit", "origin/work");
    assert.equal((await world.json(["pr", "work"])).pushed, true);
    // The last push is ours, and still holds their commit.
    await git(world, worktree, "reset", "-q", "--hard", before);
    editLine(worktree, 1, "changed");
    assert.equal((await world.attempt(["pr", "work"])).error.code, "branch_moved");
    await git(world, world.bare, "merge-base", "--is-ancestor", theirs, "work");
  });
}

Deno.test("pr checks the work on the remote's base, runs pre-push, and passes on the server's link", async () => {
  await using world = await withPlainRemote();
  const { worktree } = await finished(world, "work");
  await commit(world, worktree, { "ours.txt": "" }, "Add ours\n\nFixes #7");
  await commit(world, world.project, { "newer.txt": "" });
  await git(world, world.project, "push", "-q", "origin", "main");
  await git(world, world.project, "reset", "-q", "--hard", "HEAD^");
  putHook(
    `${world.bare}/hooks`,
    "post-receive",
    "echo 'To create a merge request, visit:'; echo '  https://forge.example/new/work'",
  );
  putHook(`${world.project}/.git/hooks`, "pre-push", "echo 'no: https://me:hunter2@forge.example/' >&2; exit 1");
  const flags = ["pr", "work", "--check", "test -e newer.txt"];
  const { error } = await world.attempt(flags);
  assert.equal(error.message, "The pre-push hook failed: no: https://forge.example/");
  const { stdout } = await world.run([...flags, "--no-verify"]);
  assert.match(stdout, /To open the request: https:\/\/forge.example\/new\/work/);
  assert.match(stdout, /also close #7/);
  await git(world, world.project, "remote", "remove", "origin");
  await finished(world, "lonely");
  assert.equal((await world.attempt(["pr", "lonely"])).error.code, "no_remote");
});

Deno.test("pre-push is told of the push as git would tell it, and gets no forge's token", async () => {
  await using world = await withPlainRemote();
  put((await finished(world, "work")).worktree, { "ours.txt": "" });
  const told = `${world.root}/told`;
  putHook(`${world.project}/.git/hooks`, "pre-push", `{ echo "$* token=$GH_TOKEN"; cat; } >>${told}`);
  const { commit } = await world.json(["pr", "work"], { env: { GH_TOKEN: "forge-secret" } });
  assert.equal(readText(told), `origin ${world.bare} token=\n${commit} ${commit} refs/heads/work ${"0".repeat(40)}\n`);
});

Deno.test("a set-up and a check have the user's tokens, unless the work is a dispatched agent's", async () => {
  await using world = await withPlainRemote();
  const options = { env: { GITHUB_TOKEN: "forge-secret" } };
  const seen = `${world.root}/seen`;
  const note = (what) => `echo ${what}=$GITHUB_TOKEN >>${seen}`;
  const settings = { worktree: { setup: note("setup") }, check: note("check") };
  await commit(world, world.project, { ".agentgrid.json": JSON.stringify(settings) });
  await world.json(["trust", "--yes"]);
  const seenBy = async (...commands) => {
    Deno.writeTextFileSync(seen, "");
    for (const command of commands) await world.json(command, options);
    return [...new Set(readText(seen).trim().split("\n"))];
  };
  assert.deepEqual(await seenBy(["new", "-a", "cat", "-n", "own"]), ["setup=forge-secret"]);
  put((await finished(world, "work")).worktree, { "ours.txt": "" });
  assert.deepEqual(await seenBy(["merge", "work"]), ["setup=forge-secret", "check=forge-secret"]);
  await world.json(["task", "add", "One"]);
  const dispatch = ["dispatch", "--agents", "touch one", "--headless"];
  assert.deepEqual(await seenBy(dispatch, ["merge", "T1"]), ["setup=", "check="]);
});

for (const mode of [[], ["--headless"]]) {
  Deno.test(`no forge's token reaches a dispatched agent, its check or its reviewer ${mode}`, async () => {
    await using world = new World();
    await prepare(world, ["One"], "env >$root/worker-$try; touch $task-$try");
    script(world, "reviewer", `env >>${world.root}/reviewer; test -e T1-2`);
    const tokens = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN"];
    const env = { ...Object.fromEntries(tokens.map((name) => [name, "forge-secret"])), OTHER_TOKEN: "kept" };
    const flags = [
      "--agents",
      "GITHUB_TOKEN=its-own worker",
      "--reviewer",
      "reviewer",
      "--check",
      `env >>${world.root}/check`,
    ];
    await world.json(["dispatch", ...flags, ...mode], { env });
    for (const name of ["worker-1", "worker-2", "check", "reviewer"]) {
      assert.match(readText(`${world.root}/${name}`), /^OTHER_TOKEN=kept$/m, name);
      assert.doesNotMatch(readText(`${world.root}/${name}`), /forge-secret/, name);
    }
    assert.match(readText(`${world.root}/worker-2`), /^GITHUB_TOKEN=its-own$/m);
  });
}

for (const flags of [["--pr"], ["--merge", "--push"]]) {
  Deno.test(`with ${flags.join(" ")}, a task's commits close no issue that the user has not named`, async () => {
    await using world = new World();
    await prepare(world, ["See to #4"], "touch new; git add new; git commit -qm 'Fixes #4, fixes #5'");
    const bare = `${world.root}/remote.git`;
    await git(world, world.root, "clone", "-q", "--bare", world.project, bare);
    await git(world, world.project, "remote", "add", "origin", bare);
    await world.json(["dispatch", "--agents", "worker", "--headless", ...flags]);
    assert.match(await git(world, bare, "log", "--all", "--format=%s"), /^Fixes #4, fixes issue #5$/m);
  });
}

Deno.test("doctor says what is in the way of a pull request, with no call to the remote", async () => {
  await using world = await withPlainRemote();
  const options = onlyOnPath(world, "git", "tmux");
  async function findingFor(url) {
    await git(world, world.project, "remote", "set-url", "origin", url);
    return (await world.attempt(["doctor"], options)).checks.find(({ name }) => name === "forge").detail;
  }
  assert.match(await findingFor(world.bare), /on no forge/);
  assert.match(await findingFor("git@github.com:acme/project.git"), /`gh` is not on PATH/);
  assert.match(await findingFor("https://me:hunter2@forge.example/a/b"), /^the URL of origin holds a password/);
});

Deno.test("pr hands a problem to the agent, and leaves a dispatch's work to it", async () => {
  await using world = await withPlainRemote();
  put((await start(world, "work")).worktree, { "new.txt": "" });
  const { error, sent_back } = await world.attempt(["pr", "work", "--check", "echo wombat; false", "--send-back"]);
  assert.equal(error.code, "check_failed");
  await world.untilScreen(sent_back.pane, /wombat/);

  await world.json(["task", "add", "One"]);
  await world.json(["dispatch", "--agents", "touch one", "--headless", "--pr"]);
  assert.equal((await world.attempt(["pr", "T1"])).error.code, "still_dispatched");
});

Deno.test("a new agent with an old one's name does not push over that one's work", async () => {
  await using world = await withPlainRemote();
  put((await finished(world, "work")).worktree, { "old.txt": "" });
  await world.json(["pr", "work"]);
  await world.json(["rm", "work", "-f"]);
  await world.spawn("git", ["branch", "-D", "work"]).finished;
  // With this there, the new agent would start from the pushed work.
  await git(world, world.project, "update-ref", "-d", "refs/remotes/origin/work");
  put((await finished(world, "work")).worktree, { "new.txt": "" });
  assert.equal((await world.attempt(["pr", "work"])).error?.code, "branch_moved");
});

Deno.test("a task's work is not pushed to another branch that its agent has switched to", async () => {
  await using world = await withPlainRemote();
  await git(world, world.bare, "branch", "release", "main");
  await world.json(["task", "add", "One"]);
  await world.json(["dispatch", "--agents", "touch one", "--headless"]);
  await git(world, `${world.state}/worktrees/${worktreesOf(world)[0]}`, "switch", "-qc", "release");
  await world.json(["pr", "T1"]);
  assert.equal(await git(world, world.bare, "rev-list", "main..release"), "");
});
