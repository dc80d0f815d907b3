import fc from "fast-check";
import assert from "node:assert/strict";
import { awkwardText, holds } from "../../../tests/support/properties.ts";
import { World } from "../../../tests/support/world.ts";
import { rowFormat, Tmux } from "./client.ts";
import { commandLine, equals, literal, sourceFile, when } from "./syntax.ts";

const batches = fc.array(awkwardText, { minLength: 20, maxLength: 20 });
const set = (text, at) => ["set", "-g", `@v${at}`, text];

/** Runs a check on batches of texts against a real server. */
async function onRealTmux(check) {
  await using world = new World();
  await world.tmux("new-session", "-d", "cat");
  const tmux = new Tmux(world.env, new AbortController().signal);
  async function stored(count) {
    const rows = rowFormat(Object.fromEntries(Array.from({ length: count }, (_, at) => [at, `@v${at}`])));
    return Object.values((await tmux.list(["list-sessions"], rows))[0]);
  }
  // tmux 3.4 and 3.5 print these as octal escapes, which nothing tells from text that was typed so.
  const spellsControls = await world.tmux("display", "-p", "\x01") === "\\001";
  const printable = (texts) => spellsControls ? texts.map((text) => text.replace(/[\x01\r\x1b\x7f]/g, "")) : texts;
  await holds(
    fc.asyncProperty(
      batches.map(printable),
      (texts) => check({ world, tmux, texts, stored: () => stored(texts.length) }),
    ),
    25,
  );
}

Deno.test("any word survives as an argument of tmux, and comes back through a row format", () =>
  onRealTmux(async ({ tmux, texts, stored }) => {
    await tmux.run(texts.map(set));
    assert.deepEqual(await stored(), texts);
  }));

Deno.test("any word survives in a line of tmux's own language", () =>
  onRealTmux(async ({ world, texts, stored }) => {
    await world.spawn("tmux", ["source-file", "-"], { stdin: `${commandLine(texts.map(set))}\n` }).finished;
    assert.deepEqual(await stored(), texts);
  }));

Deno.test("any word survives within conditions within conditions", () =>
  onRealTmux(async ({ tmux, texts, stored }) => {
    await tmux.run([when("%0", "1", [when("%0", "1", texts.map(set))])]);
    assert.deepEqual(await stored(), texts);
  }));

Deno.test("a file of any name is loaded", () =>
  onRealTmux(async ({ world, texts, stored }) => {
    const folder = Deno.makeTempDirSync({ dir: world.root });
    const paths = texts.map((text, at) => `${folder}/${at}${text}`);
    paths.forEach((path, at) => Deno.writeTextFileSync(path, commandLine([set(texts[at], at)])));
    await world.spawn("tmux", ["source-file", "-"], { stdin: `${commandLine(paths.map(sourceFile))}\n` }).finished;
    assert.deepEqual(await stored(), texts);
  }));

Deno.test("a literal expands to the text itself", () =>
  onRealTmux(async ({ tmux, texts, stored }) => {
    await tmux.run(texts.map((text, at) => ["set", "-gF", `@v${at}`, literal(text)]));
    assert.deepEqual(await stored(), texts);
  }));

Deno.test("equals holds for the same text and no other", () =>
  onRealTmux(async ({ tmux, texts, stored }) => {
    const compare = (text, at) => ["set", "-gF", `@v${at}`, equals(`@v${at}`, text) + equals(`@v${at}`, `${text}x`)];
    await tmux.run([...texts.map(set), ...texts.map(compare)]);
    assert.deepEqual(await stored(), texts.map(() => "10"));
  }));

Deno.test("a batch past the length of a command line runs whole, and stops at a failure", async () => {
  await using world = new World();
  await world.tmux("new-session", "-d", "cat");
  const tmux = new Tmux(world.env, new AbortController().signal);
  const long = "é;".repeat(10_000);
  await assert.rejects(tmux.run([set(long, 0), ["kill-pane", "-t", "%99"], set("after", 0)]), /%99/);
  assert.equal(await world.tmux("show", "-gv", "@v0"), long);
});
