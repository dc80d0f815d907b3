// Every shape of repository goes through new, diff, merge, race, dispatch and rm.
import assert from "node:assert/strict";
import { findProgram, namesIn, readText } from "../../cli/platform/files.ts";
import { installed, script } from "../support/programs.ts";
import { commit, filesOf, git, makeRepository, pathsShown, put, putHook } from "../support/repository.ts";
import { REPOSITORY, World } from "../support/world.ts";
import { sh } from "../support/writes.ts";

/** `.ci/run` installs it. */
const NEWEST_GIT = findProgram(`${REPOSITORY}/.ci/git/bin/git`, "", "/");
const FILES = { "app/main.txt": "main\n", "docs/guide.txt": "guide\n" };

const plain = (world) => makeRepository(world, FILES);

/**
 * `make` builds the repository. `sees` is a shell line that must pass at the top of every worktree, the check's too.
 * `meanwhile` runs between `new` and `diff`, and `after` at the end.
 */
const SHAPES = {
  "hooks under a relative path that git ignores": {
    async make(world) {
      await makeRepository(world, { ...FILES, ".gitignore": ".hooks/\nhooked\n" });
      putHook(world.project, ".hooks/post-checkout", "touch hooked");
      putHook(world.project, ".hooks/pre-commit", `git diff --cached --name-only >>${world.root}/judged`);
      putHook(world.project, ".hooks/commit-msg", `printf '\\nChecked-by: hook\\n' >>"$1"`);
      await git(world, world.project, "config", "core.hooksPath", ".hooks");
    },
    sees: "test -e hooked",
    async after(world) {
      assert.deepEqual([...new Set(readText(`${world.root}/judged`).trim().split("\n"))], [
        "app/new.dat",
        "app/raced.dat",
        "app/task.dat",
      ]);
      assert.equal(await sh(world, "git log --format=%B | grep -c Checked-by"), "3\n");
    },
  },
  "nested submodules whose remotes cannot be reached": {
    async make(world) {
      const [inner, library] = [`${world.root}/inner`, `${world.root}/library`];
      await makeRepository(world, {}, inner);
      await makeRepository(world, {}, library);
      await plain(world);
      for (const [folder, source, path] of [[library, inner, "inner"], [world.project, library, "lib"]]) {
        await git(world, folder, "submodule", "add", "-q", source, path);
        await commit(world, folder, {});
      }
      await git(world, world.project, "submodule", "update", "-q", "--init", "--recursive");
      await git(world, world.project, "config", "--global", "--unset", "protocol.file.allow");
      for (const folder of [inner, library]) Deno.removeSync(folder, { recursive: true });
    },
    sees: "test -e lib/inner/file.txt && git -C lib remote get-url origin | grep -q '/library$'",
  },
  "git-crypt, whose key is in the git folder": {
    needs: "git-crypt",
    async make(world) {
      await plain(world);
      await git(world, world.project, "crypt", "init");
      await commit(world, world.project, {
        ".gitattributes": "*.dat filter=git-crypt diff=git-crypt\n",
        "old.dat": "plain\n",
      });
    },
    sees: "grep -q plain old.dat",
    after: async (world) =>
      assert.match(await git(world, world.project, "cat-file", "blob", "main:app/new.dat"), /^\0GITCRYPT/),
  },
  "Git LFS": {
    needs: "git-lfs",
    async make(world) {
      await plain(world);
      await git(world, world.project, "lfs", "install");
      await commit(world, world.project, { ".gitattributes": "*.dat filter=lfs -text\n", "old.dat": "plain\n" });
    },
    sees: "grep -q plain old.dat",
    after: async (world) =>
      assert.match(await git(world, world.project, "cat-file", "blob", "main:app/new.dat"), /^oid sha256/m),
  },
  "a shallow clone that loses the common ancestor": {
    async make(world) {
      await makeRepository(world, { ...FILES, doomed: "" }, `${world.root}/upstream`);
      await git(world, world.root, "clone", "-q", "--depth=1", `file://${world.root}/upstream`, world.project);
    },
    meanwhile: (world) =>
      sh(
        world,
        `cd ../upstream; git rm -q doomed; git commit -qm One; git commit -q --allow-empty -m Two
        cd ../project; git fetch -q --depth=1; git reset -q --hard origin/main`,
      ),
  },
  "a sparse checkout": {
    async make(world) {
      await plain(world);
      await git(world, world.project, "sparse-checkout", "set", "--sparse-index", "app");
    },
    sees: "test ! -e docs/guide.txt",
  },
  "reftable": {
    needsNewestGit: true,
    make(world) {
      world.env.GIT_DEFAULT_REF_FORMAT = "reftable";
      return plain(world);
    },
    sees: "test $(git rev-parse --show-ref-format) = reftable",
  },
  "SHA-256": {
    make(world) {
      world.env.GIT_DEFAULT_HASH = "sha256";
      return plain(world);
    },
  },
  "signed commits": {
    needs: "ssh-keygen",
    async make(world) {
      await plain(world);
      await sh(
        world,
        `ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "test@example.com $(cat ~/key.pub)" >~/signers
        git config gpg.format ssh; git config user.signingKey ~/key; git config gpg.ssh.allowedSignersFile ~/signers
        git config commit.gpgSign true; git config log.showSignature true`,
      );
    },
    after: async (world) => assert.equal(await sh(world, "git log --no-show-signature -3 --format=%G?"), "G\nG\nG\n"),
  },
  "a subfolder": { make: plain, folder: "/app" },
  "a rewritten base": {
    make: (world) => makeRepository(world, { ...FILES, doomed: "" }),
    meanwhile: (world) => sh(world, "git rm -q doomed; git commit -q --amend --no-edit"),
    after: async (world) =>
      assert.equal(await git(world, world.project, "log", "--full-history", "main", "--", "doomed"), ""),
  },
  "safe.bareRepository=explicit, with the git folder elsewhere": {
    async make(world) {
      await plain(world);
      await git(world, world.project, "init", "-q", `--separate-git-dir=${world.root}/store`);
      await git(world, world.project, "config", "--global", "safe.bareRepository", "explicit");
    },
  },
};

async function tour(world, { make, sees = "true", folder = "", meanwhile, after }) {
  await make(world);
  const run = (...args) => world.json(args, { cwd: world.project + folder });
  const check = `${sees} && grep -q work app/*.dat`;
  script(
    world,
    "worker",
    `pwd >${world.root}/started-in; cd "$(git rev-parse --show-toplevel)" && ${sees} && echo work >app/$1.dat`,
  );

  const { worktree, cwd, branch } = await run("new", "-a", "cat", "-n", "feat/x");
  assert.equal(cwd, worktree + folder);
  assert.equal(branch, "feat/x");
  assert.equal((await run("status")).panes[0].branch, "feat/x");
  await sh(world, `cd ${worktree}; ${sees}`);
  assert.deepEqual(await pathsShown(world, "feat/x"), []);
  put(worktree, { "app/new.dat": "work\n" });
  await meanwhile?.(world);
  const files = await filesOf(world);

  const stored = () => sh(world, 'find "$(git rev-parse --git-common-dir)" -type f -path "*/objects/*" | sort');
  const before = await stored();
  const diff = await run("diff", "feat/x");
  assert.deepEqual(diff.files.map(({ path }) => path), ["app/new.dat"]);
  assert.equal(await stored(), before);
  assert.deepEqual((await run("merge", "feat/x", "--check", check, "--expect", diff.snapshot)).files, ["app/new.dat"]);

  const race = await run("race", "Race it", "--agents", "worker raced", "--check", check, "--merge");
  assert.equal(race.merged, true);
  assert.equal(readText(`${world.root}/started-in`), `${race.attempts[0].worktree}${folder}\n`);
  await run("task", "add", "Dispatch it");
  assert.equal((await run("dispatch", "--agents", "worker task", "--check", check, "--merge")).counts.done, 1);

  assert.deepEqual((await run("rm", "--merged")).removed.map(({ saved }) => saved), [null, null]);
  put((await run("new", "-a", "cat", "-n", "unmerged")).worktree, { "app/draft": "mine" });
  const { saved } = await run("rm", "unmerged", "-f");
  assert.equal(await git(world, world.project, "show", `${saved.ref}:app/draft`), "mine");

  assert.deepEqual(await filesOf(world), [...files, "app/new.dat", "app/raced.dat", "app/task.dat"].sort());
  assert.equal(readText(`${world.project}/app/task.dat`), "work\n");
  assert.equal(await git(world, world.project, "status", "--porcelain"), "");
  assert.deepEqual(namesIn(`${world.state}/worktrees`), []);
  await git(world, world.project, "fsck", "--no-dangling");
  await after?.(world);
}

for (const [name, shape] of Object.entries(SHAPES)) {
  for (const isNewest of shape.needsNewestGit ? [true] : [false, true]) {
    const missing = (isNewest && !NEWEST_GIT && ".ci/git") || (shape.needs && !installed(shape.needs) && shape.needs);
    const title = `${name}, on ${isNewest ? "the newest" : "the system's"} git${
      missing ? ` (skipped: needs ${missing})` : ""
    }`;
    Deno.test(title, { ignore: Boolean(missing) }, async () => {
      await using world = new World();
      if (isNewest) Deno.symlinkSync(NEWEST_GIT, `${world.bin}/git`);
      await tour(world, shape);
    });
  }
}
