import assert from "node:assert/strict";
import { namesIn, statOf } from "../cli/platform/files.ts";
import { onBothBackends } from "./support/sandbox.ts";
import { BIN } from "./support/world.ts";

const GIT = "git -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always";
const ODD_NAMES = [
  "-rf",
  "@list",
  "a b",
  "back\\new",
  'it\'s "so"',
  "line\nbreak",
  "né 日本",
  `${"long".repeat(50)}/${"é".repeat(100)}`,
];

async function uploaded(world, ...args) {
  return (await world.stdout(...args, "--", "find . ! -type d -print0")).split("\0").slice(0, -1).map((path) =>
    path.slice(2)
  ).sort();
}

onBothBackends("an upload is the working tree as it is on disk, without what git ignores", async (world) => {
  world.write({ "inner.txt": "", ".gitignore": "*.o" }, `${world.root}/library`);
  world.write({ "file": "outside" }, `${world.root}/elsewhere`);
  world.write({
    ".gitignore": ".env\nbuild/",
    edited: "old",
    deleted: "",
    "run.sh": "echo ran",
    "moved/file": "",
    "sub/a": "",
  });
  await world.shell(`
    (cd ../library; git init -q; git add .; ${GIT} commit -qm one)
    git init -q; chmod +x run.sh; ${GIT} submodule -q add ../library library; git add .; ${GIT} commit -qm one
    rm -r deleted moved; ln -s ../elsewhere moved; ln -s edited link; ln -s nowhere dangling; ln run.sh twin; mkfifo fifo
    git init -q nested`);
  world.write({ edited: "new", ".env": "", "build/out": "", "library/x.o": "", "library/new": "", "nested/n": "" });
  world.write(Object.fromEntries(ODD_NAMES.map((name) => [name, name])));

  assert.deepEqual(
    await uploaded(world, "--upload"),
    [
      ".gitignore",
      ".gitmodules",
      "dangling",
      "edited",
      "link",
      "moved",
      "nested/n",
      "run.sh",
      "sub/a",
      "twin",
      "library/.gitignore",
      "library/inner.txt",
      "library/new",
      ...ODD_NAMES,
    ].sort(),
  );
  assert.equal(
    await world.stdout("--upload", "./run.sh; ./twin; readlink link; cat link; rm edited"),
    "ran\nran\nedited\nnew",
  );
  assert.equal(world.read("edited"), "new");
  assert.deepEqual(await uploaded(world, "--upload", "sub"), ["a"]);
  assert.match((await world.run(world.words(["--upload", "build", "true"]))).stderr, /Nothing to upload/);
});

onBothBackends("uploaded files keep their times, so that make knows what is out of date", async (world) => {
  await world.shell("touch a.in; touch -t 202001010000 z.out");
  assert.equal(await world.stdout("--upload", "ls -t; find . -type f -mtime +100"), "a.in\nz.out\n./z.out\n");
});

onBothBackends("a folder that is no repository still has its .gitignore heeded", async (world) => {
  world.write({ ".gitignore": ".env", ".env": "", "src/a": "" });
  assert.deepEqual(await uploaded(world, "--upload"), [".gitignore", "src/a"]);
  assert.deepEqual(namesIn(world.project).sort(), [".env", ".gitignore", "src"]);
});

onBothBackends("what cannot be transferred is refused before a sandbox starts", async (world) => {
  await world.shell("mkdir big odd; truncate -s 1025M big/file; touch odd/$'\\xff'");
  const refusals = [
    [["--upload", "big"], /limit of 1 GB/],
    [["--upload", "odd"], /not UTF-8/],
    [["--upload", "missing"], /no folder "missing"/],
    [["--upload", world.home], /home folder/],
    [["--upload", "/"], /home folder/],
    ...["../x", "a/../../x", "/etc/passwd", "", ".git/hooks"].map((path) => [["--download", path], /Cannot download/]),
    [["--upload=~/"], /home folder/],
    [["--download", "x", "--download-to", "big/file"], /not a folder/],
    [["--download", "x", "--download-to", "big/file/below"], /big\/file is not a folder/],
    [["--download-to", "out"], /nothing to download/],
  ];
  for (const [args, reason] of refusals) {
    assert.match((await world.sandbox(...args, "--", "true")).error.message, reason);
  }
  assert.deepEqual(world.e2b.requests, []);
});

onBothBackends("downloads come back byte for byte, also from a command that failed", async (world) => {
  const source = `${world.root}/source`;
  world.write(Object.fromEntries(ODD_NAMES.map((name) => [`out/${name}`, name])), source);
  await world.shell(`head -c 20000000 /dev/urandom >${source}/out/random; : >${source}/out/nothing`);
  const line = "mkdir out/empty; echo >tool; chmod 4755 tool; ln out/random out/twin; echo >unasked; exit 3";
  const wanted = ["./out/", "tool", "out/back\\new"].flatMap((path) => ["--download", path]);
  const { code, error, downloads } = await world.sandbox("--upload", source, ...wanted, line);
  assert.equal(code, 3);
  assert.equal(error, undefined);
  assert.deepEqual(downloads.written.length, ODD_NAMES.length + 4);
  await world.shell(`cmp out/random out/twin; rm out/twin; rmdir out/empty; diff -r out ${source}/out`);
  assert.equal(statOf(`${world.project}/tool`).mode & 0o7100, 0o100);
  assert.deepEqual(namesIn(world.project).sort(), ["out", "tool"]);

  await world.stdout("--download", ".", "--download-to", "new/place", "echo hi >a");
  assert.equal(world.read("new/place/a"), "hi\n");
  await world.stdout("--download", "a", "--download-to=~/place", "echo hi >a");
  assert.equal(world.read("../home/place/a"), "hi\n");
});

onBothBackends("a file that a download replaces is kept, and the user is told where", async (world) => {
  world.write({ "src/mine": "my work", "src/same": "same" });
  await world.shell("chmod 600 src/mine; ln src/mine ../twin");
  const { downloads } = await world.sandbox("--upload", "--download", "src", "printf theirs >src/mine");
  assert.deepEqual(downloads.written, ["src/mine"]);
  assert.deepEqual(downloads.replaced, ["src/mine"]);
  assert.equal(world.read("src/mine"), "theirs");
  assert.equal(world.read("../twin"), "my work");
  assert.equal(statOf(`${world.project}/src/mine`).mode & 0o777, 0o600);
  assert.equal(Deno.readTextFileSync(`${downloads.backups}/src/mine`), "my work");
  const { stdout, stderr } = await world.run(world.words(["--upload", "--download", "src", "echo again >src/mine"]));
  assert.equal(stdout, "");
  assert.equal(Deno.readTextFileSync(`${/Replaced src\/mine.* kept in (.*)/.exec(stderr)[1]}/src/mine`), "theirs");
});

onBothBackends("a download follows no link on either side, and brings nothing of git's", async (world) => {
  const outside = `${world.root}/outside`;
  world.write({ secret: "private" }, outside);
  await world.shell(
    `mkdir out; ln -s ${outside} out/folder; ln -s ${outside}/secret out/file; ln -s ${outside}/new out/new`,
  );
  const line = "mkdir -p out/folder out/.GIT/hooks; cd out; touch folder/secret file new fine .GIT/hooks/x; " +
    `mkfifo fifo; ln -s ${outside}/secret link`;
  const { code, error, downloads } = await world.sandbox("--download", "out", line);
  const paths = (omissions) => omissions.map(({ path }) => path).sort();
  assert.equal(code, 1);
  assert.equal(error.code, "download_incomplete");
  assert.deepEqual(downloads.written, ["out/fine"]);
  assert.deepEqual(paths(downloads.failed), ["out/file", "out/folder", "out/folder/secret", "out/new"]);
  assert.deepEqual(paths(downloads.skipped), ["out/.GIT", "out/fifo", "out/link"]);
  assert.deepEqual(namesIn(outside), ["secret"]);
  assert.equal(world.read("../outside/secret"), "private");
  assert.deepEqual(namesIn(`${world.project}/out`).sort(), ["file", "fine", "folder", "new"]);
});

onBothBackends("a download that is not there is a failure, unless the command had its own", async (world) => {
  const { code, error } = await world.sandbox("--download", "report", "true");
  assert.equal(code, 1);
  assert.equal(error.message, "Could not download report (it is not in the sandbox)");
  assert.equal((await world.sandbox("--download", "report", "exit 9")).code, 9);
});

onBothBackends("names that are not UTF-8 fail a download, and do not merge into one", async (world) => {
  const { code, downloads } = await world.sandbox("--download", ".", "touch fine $'a\\xff' $'a\\xfe'");
  assert.equal(code, 1);
  assert.deepEqual(namesIn(world.project), ["fine"]);
  assert.deepEqual(downloads.failed, Array(2).fill({ path: "a\ufffd", reason: "its name is not UTF-8" }));
});

onBothBackends("a folder that cannot be read stops an upload, unless git ignores it", async (world) => {
  world.write({ "a": "", "closed/b": "" });
  Deno.chmodSync(`${world.project}/closed`, 0);
  const asOwner = Deno.uid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
  const upload = () => world.spawn("env", [...asOwner, BIN, ...world.words(["--upload", "--", "ls"])]).finished;
  const refused = await upload();
  world.write({ ".gitignore": "closed" });
  const taken = await upload();
  Deno.chmodSync(`${world.project}/closed`, 0o700);
  assert.match(refused.stderr, /Cannot read the folder closed/);
  assert.equal(refused.stdout, "");
  assert.equal(taken.stdout, "a\n");
});
