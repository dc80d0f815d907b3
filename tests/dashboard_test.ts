import assert from "node:assert/strict";
import { readText, statOf } from "../cli/platform/files.ts";
import { widthOf } from "../cli/platform/text_width.ts";
import { State } from "../cli/surfaces/dashboard/state.ts";
import { openPuppets, untilFile } from "./support/programs.ts";
import { editLine, finished, makeRepository, put, start } from "./support/repository.ts";
import { Terminal } from "./support/terminal.ts";
import { until, World } from "./support/world.ts";

async function openDash(world, pattern, line = "agentgrid dash") {
  const terminal = await Terminal.open(world, { width: 80, height: 24, env: { COLORTERM: "truecolor" } });
  await terminal.enter(line);
  await terminal.untilScreen(pattern);
  return terminal;
}

async function press(terminal, keys, pattern) {
  await terminal.type(keys);
  return await terminal.untilScreen(pattern);
}

Deno.test("dash shows status, branch, diff size, conflicts and a preview at 80x24, with wide characters in line", async () => {
  await using world = new World();
  await makeRepository(world);
  const agents = [
    await start(world, "機能/ログイン"),
    await start(world, "plain"),
    await start(world, "a-name-that-is-far-too-long-for-its-column"),
  ];
  await using terminal = await openDash(world, /3 working/);
  for (const { worktree, label } of agents.slice(0, 2)) editLine(worktree, 1, label);
  await world.json(["send", "1", "hello there"]);
  await terminal.untilScreen(/\+1 -1 +! pl[^]*Conflicts with plain in file\.txt\s+hello there/);
  const rows = (await terminal.screen()).split("\n").filter((line) => line.includes("WORKING"));
  assert.equal(rows.length, 3);
  assert.equal(new Set(rows.map((row) => widthOf(row.split("WORKING")[0]))).size, 1);
  assert.match(await terminal.screen("-e"), /48;2;26;27;38/);
  await press(terminal, "?", /Close its pane/);
  await terminal.resize(40, 8);
  await press(terminal, "q", /> 機能.*WORKING/);
});

Deno.test("a pane that is closed in tmux itself leaves a quiet dashboard", async () => {
  await using world = new World();
  const { panes } = await world.json(["1x2", "cat"]);
  await using terminal = await openDash(world, /2 working/);
  await world.tmux("kill-pane", "-t", panes[1].pane);
  await terminal.untilScreen(/1 working/);
});

Deno.test("those that wait come first, the cursor stays with its agent, and keys answer, prompt and kill", async () => {
  await using world = new World();
  const [first, second, third] = await openPuppets(world, "1x3");
  await using terminal = await openDash(world, /> Agent 1/);
  await third.report("needs-input", "pick one");
  await terminal.untilScreen(/1 waiting[^]* {2}Agent 3.*WAITING.*\n> Agent 1/);

  await press(terminal, "s\x1b[200~two\rKy\x1b[201~ linex\x7f", /To Agent 1: two↵Ky line█/);
  await press(terminal, "\r", /Agent 1: typed/);
  await first.untilTyped("two\nKy line\n");
  await press(terminal, "\x1b[Aa", /pick one[^]*type an answer/);
  await press(terminal, "yes\rstray", /3 working[^]*q quit/);
  await third.untilTyped("yes\n");

  await press(terminal, "/t 2\r", /> Agent 2.*\n──/);
  await press(terminal, "K", /Kill Agent 2\?/);
  await press(terminal, "n", /q quit/);
  assert.equal((await world.json(["status"])).panes.length, 3);
  await press(terminal, "Ky", /1 finished \(o\)/);
  await press(terminal, "o", /> Agent 2.*KILLED/);
  assert.equal(second.typed, "");
  assert.equal(third.typed, "yes\n");
});

Deno.test("a search finds an agent by its whole id, and not by a letter of it", () => {
  const all = [{ id: "ab2cde", label: "Agent 1", pane: "%1" }, { id: "fghjkm", label: "Agent 2", pane: "%2" }];
  const found = (query) => Object.assign(new State(), { all, query }).rows.map(({ label }) => label);
  assert.deepEqual(found("2"), ["Agent 2"]);
  assert.deepEqual(found("ab2cde"), ["Agent 1"]);
});

Deno.test("the diff is coloured, and refreshes in place; the log, merge and copy work", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await world.json(["new", "-n", "a", "-a", "sh -c 'seq 100; exec cat'"]);
  const numbered = (word) => Array.from({ length: 80 }, (_, at) => `${word} ${at}\n`).join("");
  put(worktree, { long: numbered("old") });
  await using terminal = await openDash(world, /> a /);
  await press(terminal, "\r", /Log of a[^]*\n100\n/);
  await press(terminal, "g", /lines 1-22 of 100/);
  await press(terminal, "qd", /\+old 0/);
  assert.match(await terminal.screen("-e"), /38;2;158;206;106m(\x1b\[[\d;]*m)*\+old 0/);
  await press(terminal, " ", /lines 23-44 .*\n\+old 15/);
  put(worktree, { long: numbered("new") });
  await terminal.untilScreen(/lines 23-44 .*\n\+new 15/);
  await press(terminal, "qy", /Copied: cd /);
  put(worktree, { unseen: "x\n" });
  await press(terminal, "my", /has changed since that diff/);
  await press(terminal, "qd", /unseen/);
  await press(terminal, "qm", /Merge a into main\?/);
  await press(terminal, "y", /Merged a into main/);
  assert.equal(readText(`${world.project}/long`), numbered("new"));
});

Deno.test("p attaches to the pane and comes back; inside tmux y fills the buffer", async () => {
  await using world = new World();
  await makeRepository(world);
  const [{ worktree }, { pane }] = [await start(world, "a"), await start(world, "b")];
  await using terminal = await openDash(world, /> a /);
  await terminal.type("jp");
  await until("it is shown", async () => await terminal.shownPane() === pane);
  await world.json(["detach"]);
  await terminal.untilScreen(/> b /);
  await press(terminal, "k", /> a /);

  const inner = await world.tmux("new-window", "-P", "-F", "#{pane_id}", "agentgrid dash");
  await world.untilScreen(inner, /> a /);
  await world.tmux("send-keys", "-t", inner, "y");
  await world.untilScreen(inner, /Copied/);
  assert.equal(await world.tmux("show-buffer"), `cd ${worktree}`);
});

Deno.test("the terminal is restored after q, Escape, Ctrl-C and a signal", async () => {
  await using world = new World();
  await using terminal = await Terminal.open(world, { width: 80, height: 24 });
  for (const [at, keys] of ["q", "\x1b", "\x03", undefined].entries()) {
    const line =
      `clear; stty -g >before; sh -c 'echo $$ >pid; exec agentgrid dashboard live'; stty -g | cmp - before && echo same-${at}`;
    await terminal.enter(line);
    await terminal.untilScreen(/No agent is running/);
    if (keys) await terminal.type(keys);
    else Deno.kill(Number(await untilFile(`${world.project}/pid`)), "SIGTERM");
    await terminal.untilScreen(new RegExp(`^same-${at}`, "m"));
    const modes = ["-L", "terminal", "display", "-p", "#{alternate_on}#{cursor_flag}#{wrap_flag}"];
    assert.equal(await world.tmux(...modes), "011");
  }
});

Deno.test("dash takes the terminal again after it has been stopped", async () => {
  await using world = new World();
  await using terminal = await Terminal.open(world, { width: 80, height: 24 });
  await terminal.enter("exec bash --norc");
  await terminal.enter("sh -c 'echo $$ >pid; exec agentgrid dash'");
  const pid = Number(await untilFile(`${world.project}/pid`));
  for (const stop of [() => terminal.type("\x1a"), () => Deno.kill(pid, "SIGSTOP")]) {
    await terminal.untilScreen(/No agent is running/);
    await stop();
    await terminal.untilScreen(/Stopped/);
    await terminal.enter("clear; fg");
    await until("the shell's words are gone", async () => !/Stopped/.test(await terminal.screen()));
  }
  await terminal.untilScreen(/No agent is running/);
  await press(terminal, "?", /Close its pane/);
});

Deno.test("dash heeds the theme and duration_days, and runs gc", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await finished(world, "old");
  const labels = async () => (await world.json(["dash"])).agents.map(({ label }) => label);
  assert.deepEqual(await labels(), ["old"]);
  await world.json(["config", "set", "duration_days", "0"]);
  assert.deepEqual(await labels(), []);
  assert.match((await world.attempt(["config", "set", "theme", "pink"])).error.message, /kanagawa-wave/);
  await world.json(["config", "set", "theme", "Solarized-Dark"]);
  await world.json(["config", "set", "remove_duration_days", "0d"]);
  await using terminal = await openDash(world, /No agent is running/);
  assert.match(await terminal.screen("-e"), /48;2;0;43;54/);
  await until("it is collected", () => !statOf(worktree));
});

Deno.test("dashboard offers quick actions in a terminal, and monitor follows the output", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world, "1x2");
  await using terminal = await openDash(world, /┌[^]*b broadcast/, "agentgrid dashboard");
  await press(terminal, "b", /Prompt:/);
  await press(terminal, "--hello\r", /Agent 2 +typed[^]*ready>/);
  await puppet.untilTyped("--hello\n");
  assert.deepEqual((await world.json(["monitor"])).panes.map(({ output }) => output), [["--hello"], ["--hello"]]);
  await terminal.enter("agentgrid monitor -i 0.2");
  await terminal.untilScreen(/Monitor/);
  await puppet.run("echo news");
  await terminal.untilScreen(/WORKING Agent 1.*\n +--hello\n +news\n.*Agent 2/);
  await press(terminal, "q", /ready> *\n*$/);
});
