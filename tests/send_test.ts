import assert from "node:assert/strict";
import { namesIn, statOf } from "../cli/platform/files.ts";
import { openGrid, openPuppets, script, untilFile } from "./support/programs.ts";
import { World } from "./support/world.ts";

const deliveries = ({ results }) => results.map(({ delivery }) => delivery);

/** All that a program has read, once whatever was sent before has had its turn. */
async function allTyped(world, puppet) {
  await world.json(["send", puppet.pane, "<end>"]);
  await puppet.untilTyped("<end>\n");
  return puppet.typed.slice(0, -"<end>\n".length);
}

Deno.test("a plain program gives no receipt, so its prompt is typed and never confirmed", async () => {
  await using world = new World();
  const [first, second] = await openPuppets(world, "1x2");
  const { results: [{ prompt_id, ...result }] } = await world.json(["send", "2", "two", "words"]);
  assert.deepEqual(result, { pane: second.pane, label: "Agent 2", delivery: "typed", reason: null });
  assert.equal((await world.json(["queue", "show", prompt_id])).prompt.text, "two words");
  assert.equal(await allTyped(world, second), "two words\n");
  assert.equal(first.typed, "");
});

Deno.test("text stays text, whatever tmux or a shell would make of it", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  const texts = [
    "Enter",
    "C-c",
    "-n",
    "--json",
    "end;",
    "#{pane_id} #(id)",
    "$(id) `id` '\"\\n",
    "/help @file",
    "!ls",
    "日本 🙂",
    "a\n\n  b",
  ];
  for (const text of texts) await world.json(["send", "1", "--", text]);
  await world.json(["send", "1", "- a list item"]);
  assert.equal(await allTyped(world, puppet), `${texts.join("\n")}\n- a list item\n`);
  assert.equal(await world.tmux("list-buffers"), "");
});

Deno.test("text comes from a file, a flag or stdin, with a BOM and CRLF making no difference", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  Deno.writeTextFileSync(`${world.project}/brief.md`, "\ufeffone\r\ntwo\r\n");
  await world.json(["inject", "1", "--file", "brief.md"]);
  await world.json(["inject", "1", "--message", "three"]);
  await world.json(["send", "1", "-"], { stdin: "four\n" });
  await world.json(["broadcast", "--file", "-"], { stdin: "five" });
  assert.equal(await allTyped(world, puppet), "one\ntwo\nthree\nfour\nfive\n");
});

Deno.test("text that is missing, doubled, binary or past 1 MB is refused", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  Deno.writeFileSync(`${world.project}/binary`, new Uint8Array([0xff, 0xfe, 0x41]));
  const refusals = [
    [["send", "1"], 2],
    [["send", "1", " \n"], 2],
    [["send", "1", "hi", "--file", "binary"], 2],
    [["inject", "1", "--file", "binary"], 2],
    [["inject", "1", "--file", "/dev/zero"], 2],
    [["inject", "1", "--file", "missing"], 1],
    [["inject", "1", "--file", "."], 1],
  ];
  for (const [args, code] of refusals) assert.equal((await world.attempt(args)).code, code, args.join(" "));
  const { error } = await world.attempt(["send", "1", "-"], { stdin: "x".repeat(1024 * 1024 + 1) });
  assert.match(error.message, /1 MB/);
  assert.equal(await allTyped(world, puppet), "");
});

Deno.test("100 KB of short lines arrives whole", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  const text = Array.from({ length: 2500 }, (_, line) => `${line} é ${"x".repeat(35)}\n`).join("");
  await world.json(["send", "1", "-"], { stdin: text });
  assert.equal(await allTyped(world, puppet), text);
});

Deno.test("a line that the terminal would cut is refused, unless the program reads raw input", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  const long = "é".repeat(2048);
  const refused = await world.attempt(["send", "1", long]);
  assert.equal(refused.code, 1);
  assert.deepEqual(deliveries(refused), ["refused"]);
  assert.match(refused.results[0].reason, /cut off/);
  assert.equal((await world.attempt(["input", "1", long])).error.code, "input_refused");
  await puppet.run("stty -icanon");
  await world.json(["send", "1", long.repeat(5)]);
  assert.equal(await allTyped(world, puppet), `${long.repeat(5)}\n`);
});

Deno.test("a program that asks for it gets one bracketed paste, which the text cannot end, and then Enter", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  await puppet.run("stty raw -echo; printf '\\033[?2004hlistening'");
  await world.untilScreen(puppet.pane, /listening/);
  await world.tmux("copy-mode", "-t", puppet.pane);
  await world.json(["send", "1", "one\x1b[201~\x03\ntwo"]);
  await puppet.untilTyped("\x1b[201~\r");
  assert.equal(puppet.typed, "\x1b[200~one\rtwo\x1b[201~\r");
});

Deno.test("a pane in copy mode gets prompts and keys", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  for (const args of [["send", "1", "quit"], ["input", "1", "--key", "q"]]) {
    await world.tmux("copy-mode", "-t", puppet.pane);
    await world.json(args);
  }
  assert.equal(await allTyped(world, puppet), "quit\nq");
});

Deno.test("under synchronize-panes, only the target gets prompts and keys", async () => {
  await using world = new World();
  const [first, second] = await openPuppets(world, "1x2");
  await world.tmux("set", "-w", "-t", first.pane, "synchronize-panes", "on");
  await world.json(["send", "1", "hello"]);
  await world.json(["input", "1", "--key", "y"]);
  assert.equal(await allTyped(world, first), "hello\ny");
  assert.equal(await allTyped(world, second), "");
  assert.equal(await world.format(first.pane, "#{synchronize-panes}"), "1");
});

Deno.test("a pane whose input is off refuses, since nothing would arrive", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  await world.tmux("select-pane", "-d", "-t", puppet.pane);
  assert.deepEqual(deliveries(await world.attempt(["send", "1", "hello"])), ["refused"]);
});

Deno.test("senders at the same moment never mix their texts", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  const texts = [..."abcdef"].map((letter) => `${letter.repeat(50)}\n`.repeat(100));
  await Promise.all(texts.map((text) => world.json(["send", "1", text])));
  assert.deepEqual((await allTyped(world, puppet)).match(/[^]{5100}|[^]+/g).sort(), texts);
});

Deno.test("a request id sends once, however many repeat it at the same moment or later", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  const send = () => world.json(["send", "1", "once", "--request-id", "r-1"]);
  const reports = [...await Promise.all([1, 2, 3, 4, 5].map(send)), await send()];
  assert.equal(new Set(reports.map(({ results }) => results[0].prompt_id)).size, 1);
  assert.deepEqual(reports.flatMap(deliveries), Array(6).fill("typed"));
  const other = await world.json(["send", "1", "twice", "--request-id", "r-1"]);
  assert.equal(other.repeated, true);
  assert.match(other.warning, /for another text/);
  assert.equal(await allTyped(world, puppet), "once\n");
});

Deno.test("a broadcast leaves out the caller, reports each pane, and exits 1 if one has exited", async () => {
  await using world = new World();
  const [caller, live, gone] = await openPuppets(world, "1x3");
  gone.exit(0);
  await world.untilScreen(gone.pane, /exited with code 0/);
  const report = await world.attempt(["broadcast", "touch ran"], await world.inside(caller.pane));
  assert.equal(report.code, 1);
  assert.deepEqual(report.results.map(({ pane, delivery }) => [pane, delivery]), [[live.pane, "typed"], [
    gone.pane,
    "refused",
  ]]);
  await live.untilTyped("touch ran\n");
  await world.json(["input", gone.pane, "echo >checked\\n"]);
  await untilFile(`${world.project}/checked`);
  assert.deepEqual(namesIn(world.project), ["checked"]);
});

Deno.test("in a grid of shells, a broadcast runs in each", async () => {
  await using world = new World();
  const panes = await openGrid(world, "1x2");
  assert.deepEqual(deliveries(await world.json(["broadcast", "echo $((6 * 7))"])), ["typed", "typed"]);
  for (const pane of panes) await world.untilScreen(pane, /42$/m);
});

Deno.test("prompts that race a program's exit never run in the shell after it", async () => {
  await using world = new World();
  const panes = await openGrid(world, "2x3", script(world, "one-line", "read -r line"));
  // The program takes one line. The others are in the terminal as it exits, or arrive just then.
  const text = "touch ran\n".repeat(1000);
  const reports = await Promise.all([1, 2, 3, 4].map(() => world.attempt(["broadcast", text])));
  assert(reports.flatMap(deliveries).every((delivery) => delivery === "typed" || delivery === "refused"));
  for (const pane of panes) await world.untilScreen(pane, /exited with code 0/);
  await world.json(["input", "all", "echo >checked$TMUX_PANE\\n"]);
  for (const pane of panes) await untilFile(`${world.project}/checked${pane}`);
  assert.equal(statOf(`${world.project}/ran`), undefined);
});

Deno.test("input types exactly what it is given, with \\n as Enter", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  for (const args of [["y"], ["es\\nno \\\\n"], ["--key", "enter"], ["--key", "Escape"], ["--key", ";"]]) {
    await world.json(["input", "1", ...args]);
  }
  for (const args of [[], ["--key", "Yes"], ["y", "--key", "Enter"]]) {
    assert.equal((await world.attempt(["input", "1", ...args])).code, 2, args.join(" "));
  }
  assert.equal(await allTyped(world, puppet), "yes\nno \\n\n\x1b;");
});

Deno.test("interrupt stops a plain program, and does nothing to one at a dialog or at rest", async () => {
  await using world = new World();
  const [pane] = await openGrid(world, "1x1", script(world, "slow", "echo started; exec cat"), "--name", "slow");
  await world.untilScreen(pane, /started/);
  assert.equal((await world.json(["interrupt", pane])).results[0].interrupted, true);
  assert.equal((await world.attempt(["wait", pane])).code, 130);
  assert.equal((await world.json(["interrupt", pane])).results[0].interrupted, false);

  const [puppet] = await openPuppets(world);
  await puppet.report("needs-input");
  const { code, results } = await world.attempt(["interrupt", puppet.pane]);
  assert.equal(code, 3);
  assert.equal(results[0].interrupted, false);
  assert.equal(results[0].status, "needs-input");
});
