import assert from "node:assert/strict";
import { namesIn, readText } from "../cli/platform/files.ts";
import { assertEvenGrid } from "./support/geometry.ts";
import { asPeopleSaveIt, putFile, script } from "./support/programs.ts";
import { World } from "./support/world.ts";

Deno.test("a file of the earlier agentgrid opens unchanged, and an id that says nothing is lost", async () => {
  await using world = new World();
  for (const name of ["codex", "gemini"]) script(world, name, "exit 9");
  const entries = [
    { label: "Logs, all", command: "cat" },
    { label: "", command: "" },
    { label: "7", command: "shell" },
    { label: "Tool", command: "agent" },
    { label: "G", command: "gemini", sessionId: "latest", hasMessages: true },
    ...["A", "B"].map((label) => ({
      label,
      command: "codex",
      sessionId: "0b5c1e52-aaaa-bbbb-cccc-000000000001",
      hasMessages: true,
    })),
    { label: "Far", command: "cat", directory: "/no/such/folder" },
    { label: "Last", command: "cat" },
  ];
  const panes = entries.map((entry, at) => ({
    pane: at + 1,
    directory: world.project,
    status: "",
    sessionId: "",
    hasMessages: false,
    ...entry,
  }));
  const text = asPeopleSaveIt({ name: "monday", panes });
  const path = putFile(world, "sessions/monday.json", text);
  putFile(world, "sessions/monday-pane-1.txt", "a screen");

  const restored = await world.attempt(["restore", "monday"]);
  assert.equal(restored.code, 1);
  assert.deepEqual(restored.panes.map(({ label, restored }) => `${label} ${restored}`), [
    "Logs all fresh",
    "Agent 2 fresh",
    "Pane 7 fresh",
    "Tool skipped",
    "G lost",
    "A lost",
    "B lost",
    "Far lost",
    "Last fresh",
  ]);
  assert.match(restored.panes[4].reason, /not known which conversation/);
  await assertEvenGrid(world, restored.panes[0].pane, "3x3");
  assert.deepEqual(Deno.readFileSync(path), new TextEncoder().encode(text));

  assert.deepEqual((await world.json(["sessions"])).sessions.map(({ name, panes }) => [name, panes]), [["monday", 9]]);
  await world.json(["sessions", "delete", "monday"]);
  assert.deepEqual(namesIn(`${world.state}/sessions`), []);
  assert.equal((await world.attempt(["sessions", "delete", "monday"])).error.code, "unknown_session");
});

Deno.test("a name cannot leave its folder", async () => {
  await using world = new World();
  await world.json(["1x1", "cat"]);
  const config = putFile(world, "config.json", "{}");
  const commands = [["save"], ["restore"], ["sessions", "delete"], ["preset", "save"], ["preset", "show"], [
    "preset",
    "delete",
  ]];
  for (const command of commands) {
    for (const name of ["../config", "/tmp/x", "..", " ", "x".repeat(300)]) {
      assert.equal((await world.attempt([...command, name])).code, 2, `${command} ${name}`);
    }
  }
  assert.equal(readText(config), "{}");
  assert.equal((await world.json(["save", "día 1.json"])).name, "día 1");
});

Deno.test("a broken or newer file is named with its line and cause, hides no other, and is never overwritten", async () => {
  await using world = new World();
  await world.json(["1x1", "cat"]);
  await world.json(["save", "good"]);
  const good = readText(`${world.state}/sessions/good.json`);
  const faults = {
    '{\n"panes": [\n{"label" "x"}]}': /bad\.json is not valid JSON: colon expected on line 3/,
    '{\n"panes": [\n{"label": ["x"]}]}': /bad\.json, line 3: "panes\[0\]\.label" must be text/,
    [good.replace('"version": 1', '"version": 2')]: /newer agentgrid/,
    [good.replace(/"layout": ".*"/, '"layout": "0000,1x1{"')]: /line \d+: "grids\[0\]\.layout" is not a tmux layout/,
    [good.replace('"conversation": null', '"conversation": "--yolo"')]: /is not a conversation's id/,
    ["[".repeat(100_000)]: /levels of nesting/,
    [" ".repeat(6_000_000)]: /larger than 5 MB/,
  };
  for (const [text, message] of Object.entries(faults)) {
    const path = putFile(world, "sessions/bad.json", text);
    for (const command of ["restore", "save"]) {
      assert.match((await world.attempt([command, "bad"])).error.message, message);
    }
    const { sessions: [bad, other] } = await world.json(["sessions"]);
    assert.match(bad.problem, message);
    assert.equal(other.problem, null);
    assert(readText(path) === text, "the file is left as it was");
  }
});
