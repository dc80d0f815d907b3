import fc from "fast-check";
import assert from "node:assert/strict";
import { readText, statOf } from "../cli/platform/files.ts";
import { connect } from "./support/mcp.ts";
import { awkwardText } from "./support/properties.ts";
import { makeRepository, put, start } from "./support/repository.ts";
import { World } from "./support/world.ts";

const add = async (world, ...args) => (await world.json(["task", "add", ...args])).task;
const claim = async (world, name, options) =>
  (await world.json(["task", "claim", ...(name ? ["--as", name] : [])], options)).task;
const list = async (world, options) => (await world.json(["task", "list"], options)).tasks;

Deno.test("claim takes the best ready task, and a cycle is refused and named", async () => {
  await using world = new World();
  const first = await add(world, "First");
  assert.equal(first.id, "T1");
  assert.equal(first.title, "First");
  assert.equal(first.state, "todo");
  assert.equal(first.assignee, null);
  assert.deepEqual(first.depends_on, []);
  await add(world, "Second", "--after", "t1", "--priority", "urgent");
  await add(world, "Third", "--after", "1,T2");
  await add(world, "Pressing", "--priority", "P1");
  await add(world, "Theirs", "--assignee", "Bo");
  const { code, error } = await world.attempt(["task", "update", "T1", "--after", "T3", "--title", "Changed"]);
  assert.equal(code, 1);
  assert.match(error.message, /T1 → T3 → T1/);
  assert.equal((await list(world))[0].title, "First");
  for (const bad of [["x", "--after", "T9"], ["x", "--story", "T1"], [" "], ["x", "--priority", "soon"]]) {
    assert((await world.attempt(["task", "add", ...bad])).error, bad.join(" "));
  }

  assert.equal((await claim(world, "ann")).id, "T4");
  assert.equal((await claim(world, "ann")).id, "T1");
  assert.equal(await claim(world, "ann"), null);
  await world.json(["task", "done", "T1", "--note", "It works"]);
  await world.json(["task", "update", "T1", "--state", "review"]);
  assert.equal((await claim(world, "bo")).id, "T5");
  assert.equal(await claim(world, "bo"), null);
  await world.json(["task", "done", "T1"]);
  assert.equal((await claim(world, "bo")).id, "T2");
  assert.equal((await world.json(["task", "show", "T1"])).task.notes[0].text, "It works");
  assert.equal((await world.attempt(["task", "remove", "T2"])).error.code, "task_needed");
  assert.match(
    (await world.run(["board"])).stdout,
    /\(nobody\) +T3 Third[^]*ann +· +T4 Pressing +· +T1 First[^]*bo +· +T2 Second.*\n +T5 Theirs/,
  );
});

Deno.test("worktrees share a board, other projects do not, and a dead agent's task goes back", async () => {
  await using world = new World();
  await makeRepository(world);
  const [a] = [await start(world, "a"), await start(world, "b")];
  for (const title of ["One", "Two", "Three"]) await add(world, title);
  assert.deepEqual(await list(world, { cwd: world.home }), []);
  assert.equal((await claim(world, undefined, { cwd: a.worktree, ...await world.inside(a.pane) })).assignee, "a");
  await claim(world, "B");
  await claim(world, "a person");
  await world.json(["kill", "a"]);
  assert.equal((await claim(world, "next")).id, "T1");
  await world.crash();
  assert.deepEqual((await list(world)).map(({ state, assignee }) => [state, assignee]), [["doing", "next"], [
    "todo",
    null,
  ], ["doing", "a person"]]);
});

Deno.test("20 processes claim 200 tasks: each once, and none before its dependencies", async () => {
  await using world = new World();
  const needs = (at) => at < 20 ? [] : [at - 20, (at * 7) % (at - 10)];
  const items = Array.from(
    { length: 200 },
    (_, at) => `- [ ] n${at}: work${at < 20 ? "" : ` (after ${needs(at).map((n) => `n${n}`).join(", ")})`}`,
  );
  put(world.project, { "list.md": items.join("\n") });
  assert.equal((await world.json(["board", "import", "list.md"])).added, 200);
  const [claimed, finishing] = [[], new Set()];
  await using stack = new AsyncDisposableStack();
  const servers = await Promise.all(
    Array.from({ length: 20 }, async () => stack.use(await connect(world, { args: ["--toolsets", "team"] }))),
  );
  await Promise.all(servers.map(async (mcp, at) => {
    while (claimed.length < 200) {
      const { task } = await mcp.data("task_claim", { as: `worker ${at}` });
      if (!task) continue;
      claimed.push(task.id);
      assert.deepEqual(task.depends_on.filter((id) => !finishing.has(id)), []);
      assert.equal(task.depends_on.length > 0, Number(task.id.slice(1)) > 20);
      finishing.add(task.id);
      await mcp.data("task_update", { id: task.id, state: "done" });
    }
  }));
  assert.equal(claimed.length, 200);
  assert.equal(new Set(claimed).size, 200);
  assert.deepEqual((await list(world)).filter(({ state }) => state !== "done"), []);
});

Deno.test("a plan or a checklist is imported once, whole or not at all", async () => {
  await using world = new World();
  const discuss = async (id, tasks) => {
    await world.json(["discuss", "init", id, "--topic", "Queues", "--participants", "a,b"]);
    await world.json([
      "discuss",
      "post",
      id,
      "-a",
      "a",
      "x",
      "--artifacts",
      JSON.stringify({ type: "task_breakdown", tasks }),
    ]);
    return (await world.json(["discuss", "finalize", id])).plan_path;
  };
  await discuss("ring", [{ id: "a", title: "A", depends_on: ["b"] }, { id: "b", title: "B", depends_on: ["a"] }]);
  await discuss("stray", [{ id: "a", title: "A", depends_on: ["z"] }]);
  assert.match((await world.attempt(["board", "import", "ring"])).error.message, /A → B → A/);
  assert.match((await world.attempt(["board", "import", "stray"])).error.message, /depends on "z"/);
  const plan = await discuss("good", [{ id: "b", title: "Worker", depends_on: ["a"] }, {
    id: "a",
    title: "Schema",
    description: "Small",
  }]);
  assert.equal((await world.json(["board", "import", "good"])).added, 2);
  assert.equal((await world.json(["board", "import", plan])).added, 0);
  assert.deepEqual((await list(world)).map(({ title, depends_on }) => [title, depends_on]), [["Worker", ["T2"]], [
    "Schema",
    [],
  ]]);

  put(world.project, { "todo.md": "# Shop\n## Cart\n- [ ] One\n" });
  await world.json(["board", "import", "todo.md"]);
  put(world.project, { "todo.md": "\ufeff# Shop\r\n## Cart\r\n- [ ] Zero\r\n- [x] ONE\r\n" });
  assert.equal((await world.json(["board", "import", "./todo.md"])).added, 1);
  const { epics: [epic, ...others] } = await world.json(["epic", "list"]);
  assert.equal(epic.title, "Shop");
  assert.equal(epic.state, "doing");
  assert.equal(epic.tasks, 2);
  assert.equal(epic.done, 1);
  assert.deepEqual(others, []);
});

Deno.test("removing a story or an epic keeps what it held", async () => {
  await using world = new World();
  put(world.project, { "todo.md": "# Shop\n## Cart\n- [ ] One\n## Till\n- [ ] Two\n" });
  await world.json(["board", "import", "todo.md"]);
  assert.equal((await world.attempt(["story", "remove", "T1"])).code, 1);
  assert.equal((await world.json(["story", "remove", "s1"])).story.title, "Cart");
  assert.equal((await world.json(["epic", "remove", "E1"])).epic.title, "Shop");
  assert.deepEqual((await list(world)).map(({ title, story }) => [title, story]), [["One", null], ["Two", "S2"]]);
  assert.deepEqual((await world.json(["story", "list"])).stories.map(({ id, epic }) => [id, epic]), [["S2", null]]);
  assert.deepEqual((await world.json(["epic", "list"])).epics, []);
});

Deno.test("any title is the whole text of its link in an export, and the link leads to its file", async () => {
  await using world = new World();
  await using mcp = await connect(world);
  const titles = [];
  for (const text of fc.sample(awkwardText, { seed: 1, numRuns: 100 })) {
    const { task } = await mcp.data("task_add", { title: `a${text}` });
    titles.push(`${task.id} ${task.title}`);
  }
  await world.json(["board", "export", "out"]);
  const links = [
    ...readText(`${world.project}/out/index.md`).matchAll(/^- \[((?:\\.|[^\\[\]<])*)\]\(([^\s()]+)\): todo$/gm),
  ];
  assert.deepEqual(links.map(([, text]) => text.replace(/\\(.)/g, "$1")), titles);
  for (const [, text, path] of links) assert(readText(`${world.project}/out/${path}`).includes(`# ${text}\n`), path);
});

Deno.test("export writes a tree, and replaces only its own files", async () => {
  await using world = new World();
  await world.json(["epic", "add", "Shop"]);
  await world.json(["story", "add", "../../Cart", "--epic", "E1"]);
  await add(world, "Add [it]", "--story", "S1", "--description", "Words");
  assert.deepEqual((await world.json(["board", "export", "out"])).files, [
    "E1-shop/S1-cart/T1-add-it.md",
    "E1-shop/S1-cart/index.md",
    "E1-shop/index.md",
    "index.md",
  ]);
  const cart = `${world.project}/out/E1-shop/S1-cart`;
  assert.match(readText(`${cart}/T1-add-it.md`), /- State: todo[^]*Words/);
  put(cart, { "T9-mine.md": "mine" });
  await world.json(["task", "update", "T1", "--story", ""]);
  await world.json(["board", "export", "out"]);
  assert.equal(statOf(`${cart}/T1-add-it.md`), undefined);
  assert.equal(readText(`${cart}/T9-mine.md`), "mine");
  put(world.project, { "index.md": "mine" });
  assert.equal((await world.attempt(["board", "export", "."])).error.code, "file_exists");
});

Deno.test("a mended checklist mends the tasks that nobody has changed, and a long title is kept", async () => {
  await using world = new World();
  const long = "word ".repeat(200).trim();
  const write = (name) =>
    put(world.project, {
      "todo.md": `- [ ] db: One\n- [ ] Two (after ${name})\n- [ ] Three (after db)\n- [ ] ${long}`,
    });
  write("bd");
  assert.match((await world.json(["board", "import", "todo.md"])).warning, /"bd:"/);
  await world.json(["task", "update", "T3", "--after", ""]);
  write("db");
  const { added, warning, tasks: [, two, three, four] } = await world.json(["board", "import", "todo.md"]);
  assert.equal(added, 0);
  assert.equal(warning, undefined);
  assert.equal(two.title, "Two");
  assert.deepEqual(two.depends_on, ["T1"]);
  assert.equal(two.ready, false);
  assert.deepEqual(three.depends_on, []);
  assert.equal(four.title.length, 500);
  assert.deepEqual(four.description, long);
});

Deno.test("importing a checklist again keeps the tasks that have left it, and names them", async () => {
  await using world = new World();
  put(world.project, { "list.md": "- [ ] Monday" });
  await world.json(["board", "import", "list.md"]);
  put(world.project, { "list.md": "- [ ] Tuesday" });
  assert.match((await world.json(["board", "import", "list.md"])).warning, /still to do: T1 \(Monday\)/);
  assert.equal((await world.json(["task", "show", "T1"])).task.state, "todo");
});

Deno.test("a task stays with nobody if that is asked for, and is put back whichever way an agent that ends got it", async () => {
  await using world = new World();
  await makeRepository(world);
  await start(world, "a");
  const update = async (id, ...flags) => (await world.json(["task", "update", id, ...flags])).task;
  for (const title of ["Nobody's", "Given again", "Handed over", "Assigned before"]) await add(world, title);
  assert.equal((await update("T1", "--state", "doing", "--assignee", "")).assignee, null);
  await update("T2", "--state", "doing", "--assignee", "a");
  await update("T2", "--assignee", "A");
  await update("T3", "--state", "doing");
  await update("T3", "--assignee", "a");
  await update("T4", "--assignee", "a");
  await update("T4", "--state", "doing");
  await world.json(["kill", "a"]);
  assert.deepEqual((await list(world)).map(({ state }) => state), ["doing", "todo", "todo", "todo"]);
});
