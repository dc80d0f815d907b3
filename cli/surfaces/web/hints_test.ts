import assert from "node:assert/strict";
import { join } from "node:path";
import { CATALOGUE } from "../../catalogue.ts";
import { withoutCommands } from "./hints.ts";

const CLI = join(import.meta.dirname, "../..");
/** The page runs no operation of these, or their texts are for agents, or say where a status came from. */
const ELSEWHERE =
  /^(setup|network|memory|presets|watcher|usage|surfaces\/(?!remote))|(sound|adopt|restore)_operation|restore\/listing|team_brief|status\/reports/;
const WORDS = [...new Set(CATALOGUE.flatMap(({ names }) => names.map((name) => name.split(" ")[0])))];
/** Found by the catalogue's names, and not in the way that the code under test finds one. */
const NAMED = new RegExp(`(?<![\\w=])agentgrid (${WORDS.join("|")}|\\d+x\\d+)\\b`);

function sourcesIn(folder) {
  return [...Deno.readDirSync(join(CLI, folder))].flatMap(({ name, isDirectory }) => {
    const path = join(folder, name);
    if (ELSEWHERE.test(path)) return [];
    return isDirectory ? sourcesIn(path) : /(?<!_test)\.ts$/.test(name) ? path : [];
  });
}

/** Each text in the source that names a command, but for a command's help. A value that is put in is `T1`. */
function textsIn(path) {
  const code = Deno.readTextFileSync(join(CLI, path));
  const texts = [];
  const isHelp = (node) => node && (node.key?.name === "details" || isHelp(node.parent));
  const take = (node, text) => NAMED.test(text) && !isHelp(node) && texts.push(text);
  const create = () => ({
    Literal: (node) => take(node, String(node.value)),
    TemplateLiteral: (node) => take(node, node.quasis.map(({ cooked }) => cooked).join("T1")),
  });
  if (NAMED.test(code)) Deno.lint.runPlugin({ name: "texts", rules: { all: { create } } }, path, code);
  // A command by itself is a value of the JSON, which the page does not show.
  return texts.filter((text) => !/^\s*agentgrid /.test(text));
}

Deno.test("no hint that the page can meet names a command there", () => {
  const texts = sourcesIn(".").flatMap(textsIn);
  assert(texts.length > 100);
  assert.deepEqual(texts.map((text) => withoutCommands(text)).filter((text) => NAMED.test(text)), []);
});

Deno.test("a hint keeps its other sentences, and gets a link to where the thing is done", () => {
  const links = new Map();
  const text = withoutCommands("The run was stopped. It goes on with `agentgrid dispatch resume`.", links);
  assert.equal(text, "The run was stopped. It goes on once the run is resumed.");
  assert.deepEqual([...links.keys()], ["#/runs"]);
});

Deno.test("the program's name in a sentence is no command", () => {
  const text = "If agentgrid was just updated, restart it. agentgrid needs tmux 3.2.";
  assert.equal(withoutCommands(text), text);
});
