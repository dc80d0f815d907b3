import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { namesIn } from "../cli/platform/files.ts";
import { addWorkTree, git, places, search, writeFiles } from "./support/notes.ts";
import { Terminal } from "./support/terminal.ts";
import { until, World } from "./support/world.ts";

const numbered = (count, textOf) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`docs/${index}.md`, textOf(index)]));

function indexOf(world) {
  const folder = `${world.state}/cache/memory`;
  return `${folder}/${Array.from(Deno.readDirSync(folder)).find(({ name }) => name.endsWith(".db")).name}`;
}

Deno.test("hits come best first, five by default, and a heading outranks text", async () => {
  await using world = new World();
  writeFiles(world.project, {
    ...numbered(30, (index) => `# Note\n\nOne of many${index < 6 ? " about a rollback" : ""}.`),
    "docs/deploy.md": "# Deploy\n\nPush a tag.\n\n## Rollback\n\nUse the tag before.\n",
  });
  const hits = await search(world, "How do we do a rollback?", { flags: [] });
  const { score, date, ...best } = hits[0];
  assert.deepEqual(best, {
    path: "docs/deploy.md",
    line: 5,
    heading: "Rollback",
    snippet: "Rollback: Use the tag before.",
    source: "notes",
    matches: [[0, 8]],
  });
  assert(Date.now() - Date.parse(date) < 600_000, date);
  assert.deepEqual(hits.slice(1).map((hit) => hit.score > 0 && hit.score < score), Array(4).fill(true));
  assert.equal((await world.json(["mem", "rollback", "tags", "--limit", "2"])).hits.length, 2);
  assert.equal((await search(world, "many rollback", { flags: ["-n", "100", "--in", "notes"] })).length, 31);
  assert.deepEqual(await search(world, "rollback", { flags: ["--in", "conversations"] }), []);
});

Deno.test("no match is an empty list, and wrong usage says what is wrong", async () => {
  await using world = new World();
  for (const query of ["nothing", "?!", '""']) {
    assert.deepEqual(await world.json(["mem", query]), { hits: [], code: 0 });
  }
  for (const args of [[], [" "], ["x", "-n", "0"], ["x", "--in", "mail"], ["x".repeat(10_001)]]) {
    const { error, code } = await world.attempt(["memory-search", ...args]);
    assert.equal(error.code, "usage");
    assert.equal(code, 2);
  }
});

Deno.test("it searches the root's Markdown, the three folders and the global notes, from any subfolder", async () => {
  await using world = new World();
  const found = ["NOTES.MD", "brain/a/b/c.markdown", "docs/it's a: note.md", "memory/log.TXT"];
  const left = ["root.txt", "src/a.md", "docs/a.js", "docs/node_modules/a.md", "docs/.cache/a.md"];
  writeFiles(world.project, Object.fromEntries([...found, ...left].map((name) => [name, "needle"])));
  writeFiles(world.state, { "memory/all.md": "needle" });
  await git(world, "init");
  const global = `${world.state}/memory/all.md:1`;
  assert.deepEqual(await places(world, "needle"), [global, ...found.map((name) => `${name}:1`)]);
  assert.deepEqual(
    await places(world, "needle", { cwd: `${world.project}/src` }),
    [global, ...found.map((name) => `${world.project}/${name}:1`)],
  );
  assert.deepEqual(await places(world, "needle", { cwd: world.bin }), [global]);
});

Deno.test("loops, binary files, pipes and files over 5 MB are skipped, and a link is followed once", async () => {
  await using world = new World();
  const padded = (size) => "needle\n".padEnd(size, " \n");
  writeFiles(world.project, {
    "AGENTS.md": "needle",
    "src/a.md": "needle",
    "docs/binary.md": "needle\0",
    "docs/largest.txt": padded(5 * 1024 * 1024),
    "docs/too-large.txt": padded(5 * 1024 * 1024 + 1),
  });
  writeFiles(world.root, { "vault/a.md": "needle", key: "needle" });
  Deno.writeFileSync(`${world.project}/docs/latin.md`, Uint8Array.from("caf\xe9 needle", (c) => c.charCodeAt(0)));
  await world.spawn("mkfifo", ["docs/pipe.md"]).finished;
  const links = {
    "ALIAS.md": "AGENTS.md",
    brain: "../vault",
    "../vault/back": "../project/docs",
    "docs/here": ".",
    "docs/up": "..",
    "docs/self.md": "self.md",
    "docs/nowhere.md": "gone.md",
    "docs/key.md": "../../key",
  };
  for (const [name, target] of Object.entries(links)) Deno.symlinkSync(target, `${world.project}/${name}`);
  assert.deepEqual(await places(world, "needle"), [
    "AGENTS.md:1",
    "brain/a.md:1",
    "docs/largest.txt:1",
    "docs/latin.md:1",
  ]);
  assert.deepEqual((await world.json(["memory-search", "needle"])).warning.split("\n").sort(), [
    "docs/binary.md was not searched: it is binary or UTF-16, and has to be saved as UTF-8",
    "docs/too-large.txt was not searched: it is over 5 MB",
  ]);
});

Deno.test("a long section is one hit, on the line of its match", async () => {
  await using world = new World();
  writeFiles(world.project, {
    "docs/log.md": `\ufeff# Log\r\n${"filler words\r\n".repeat(5000)}the needle\r\n${"filler\r\n".repeat(5000)}`,
    "docs/line.md": `${"padding ".repeat(5100)}thimble${" padding".repeat(5000)}`,
  });
  const [{ line, heading }] = await search(world, "needle");
  assert.equal(line, 5002);
  assert.equal(heading, "Log");
  assert.equal((await search(world, "filler")).length, 1);
  assert.match((await search(world, "thimble"))[0].snippet, /^…(padding )+thimble( padding)+…$/);
});

Deno.test("edits, renames and deletions show at once, and leave the scores of a fresh index", async () => {
  await using world = new World();
  writeFiles(world.project, numbered(12, (index) => `# getNote${index}\n${index < 4 ? "apple" : "other"} é`));
  assert.equal((await search(world, "apple")).length, 4);

  // The same size and the same time of change, as `cp -p` can leave.
  const { mtime } = Deno.statSync(`${world.project}/docs/0.md`);
  writeFiles(world.project, { "docs/0.md": "# getNote0\nmango é", "NEW.md": "an apple" });
  Deno.utimeSync(`${world.project}/docs/0.md`, mtime, mtime);
  Deno.renameSync(`${world.project}/docs/1.md`, `${world.project}/docs/moved.md`);
  Deno.removeSync(`${world.project}/docs/2.md`);
  assert.deepEqual(await places(world, "apple"), ["NEW.md:1", "docs/3.md:2", "docs/moved.md:2"]);

  const scores = async () => (await search(world, "apple mango note")).map(({ path, score }) => [path, score]).sort();
  const refreshed = await scores();
  Deno.removeSync(indexOf(world));
  assert.deepEqual(await scores(), refreshed);
});

Deno.test("a file that has not changed is not read again", async () => {
  await using world = new World();
  writeFiles(world.project, { "a.md": "needle one", "b.md": "needle two" });
  await until("the files are old enough for their times to be trusted", async () => {
    await search(world, "needle");
    using index = new DatabaseSync(indexOf(world));
    return index.prepare("UPDATE passages SET heading = 'as indexed' WHERE (SELECT min(stamp) FROM sources) > ''")
      .run().changes;
  });
  writeFiles(world.project, { "b.md": "needle three" });
  const headings = (await search(world, "needle")).map(({ path, heading }) => [path, heading]).sort();
  assert.deepEqual(headings, [["a.md", "as indexed"], ["b.md", ""]]);
});

Deno.test("an index that is damaged, or of another format, is made again", async () => {
  await using world = new World();
  writeFiles(world.project, numbered(200, (index) => `note${index} ${"words ".repeat(100)}`));
  await search(world, "note7");
  const path = indexOf(world);
  const change = (sql) => () => {
    using index = new DatabaseSync(path);
    index.exec(sql);
  };
  for (
    const damage of [
      () => Deno.writeTextFileSync(path, "This is not a database. ".repeat(100)),
      () => Deno.truncateSync(path, 20_000),
      () => Deno.writeFileSync(path, Deno.readFileSync(path).fill(0x55, 8192)),
      change("PRAGMA user_version = 1; DELETE FROM passages"),
      change("DROP TABLE terms"),
    ]
  ) {
    damage();
    assert.deepEqual(await places(world, "note7"), ["docs/7.md:1"]);
  }
});

Deno.test("once a day, indexes go whose project is gone or unsearched for 30 days, unless in use", async () => {
  await using world = new World();
  const cache = `${world.state}/cache/memory`;
  const age = (name, days) => Deno.utimeSync(`${cache}/${name}`, 0, Date.now() / 1000 - days * 86_400);
  const stems = {};
  for (const name of ["gone", "old", "busy", "recent", "own"]) {
    const before = namesIn(cache);
    writeFiles(`${world.root}/${name}`, { "a.md": "needle" });
    await search(world, "needle", { cwd: `${world.root}/${name}` });
    stems[name] = namesIn(cache).find((file) => file.endsWith(".db") && !before.includes(file)).slice(0, -3);
  }
  const leftAfterSearch = async () => {
    assert.deepEqual(await places(world, "needle", { cwd: `${world.root}/own` }), ["a.md:1"]);
    return Object.keys(stems).filter((name) => namesIn(cache).some((file) => file.startsWith(stems[name])));
  };
  Deno.removeSync(`${world.root}/gone`, { recursive: true });
  for (const [name, days] of Object.entries({ old: 31, busy: 31, recent: 29, own: 31 })) {
    age(`${stems[name]}.lock`, days);
  }
  // Searches that change nothing do not write to an index.
  age(`${stems.recent}.db`, 100);
  assert.deepEqual(await leftAfterSearch(), Object.keys(stems));

  using lock = Deno.openSync(`${cache}/${stems.busy}.lock`);
  lock.lockSync(true);
  age("pruned", 1.1);
  assert.deepEqual(await leftAfterSearch(), ["busy", "recent", "own"]);
});

Deno.test("a cache that cannot be written is named", async () => {
  await using world = new World();
  writeFiles(world.state, { cache: "a file" });
  const { error, code } = await world.attempt(["mem", "needle"]);
  assert.equal(error.code, "index_unusable");
  assert.equal(code, 1);
});

Deno.test("searches at once all succeed, and one that times out spoils nothing", async () => {
  await using world = new World();
  writeFiles(world.project, numbered(300, (index) => `note${index}`));
  await search(world, "note1");
  {
    using lock = Deno.openSync(indexOf(world).replace(/db$/, "lock"));
    lock.lockSync(true);
    assert.equal((await world.attempt(["mem", "note1", "--timeout", "0.1"])).code, 124);
  }
  Deno.writeTextFileSync(indexOf(world), "damaged");
  const numbers = [1, 2, 3, 4, 5, 6, 7, 8];
  const all = await Promise.all(numbers.map((number) => places(world, `note${number}`)));
  assert.deepEqual(all, numbers.map((number) => [`docs/${number}.md:1`]));
});

Deno.test("work trees share their notes, each shown once and from the nearest tree", async () => {
  await using world = new World();
  writeFiles(world.project, { "docs/a.md": "# A\nneedle\n", "docs/b.md": "# B\nneedle\n" });
  const tree = await addWorkTree(world);
  writeFiles(world.project, { "memory/main.md": "needle" });
  writeFiles(tree, { "memory/tree.md": "needle", "docs/b.md": "# B\nneedle\n# C\nthimble\n" });
  const shared = ["docs/a.md:2", "docs/b.md:2"];
  assert.deepEqual(await places(world, "needle"), [`${tree}/memory/tree.md:1`, ...shared, "memory/main.md:1"]);
  assert.deepEqual(
    await places(world, "needle", { cwd: tree }),
    [`${world.project}/memory/main.md:1`, ...shared, "memory/tree.md:1"],
  );
  assert.deepEqual(await places(world, "thimble"), [`${tree}/docs/b.md:4`]);

  Deno.removeSync(tree, { recursive: true });
  await git(world, "init", tree);
  writeFiles(tree, { "docs/other.md": "needle" });
  assert.deepEqual(await places(world, "needle"), [...shared, "memory/main.md:1"]);
  assert.deepEqual(await places(world, "needle", { cwd: tree }), ["docs/other.md:1"]);
});

Deno.test("a terminal shows path:line and the matched words in colour, and no note can drive it", async () => {
  await using world = new World();
  writeFiles(world.project, { "docs/a.md": "# Deploy\n\nWe rolled it back \x1b[31m twice." });
  await using terminal = await Terminal.open(world);
  assert.equal(await terminal.run("agentgrid mem rolling"), 0);
  assert.match(
    await terminal.screen(),
    /^docs\/a\.md:3 {2}Deploy {2}\d{4}-\d\d-\d\d\n {2}We rolled it back \ufffd\[31m twice\.$/m,
  );
  assert.match(await terminal.screen("-e"), /We \x1b\[33mrolled\x1b\[39m it/);
});
