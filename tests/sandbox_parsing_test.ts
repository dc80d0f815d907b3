import fc from "fast-check";
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { pathBelow } from "../cli/sandbox/download.ts";
import operation from "../cli/sandbox/run_operation.ts";
import { SEATBELT } from "../cli/sandbox/seatbelt.ts";
import { Tail } from "../cli/sandbox/tail.ts";
import { parseInput, spellOut } from "../cli/surfaces/command/parse.ts";
import { controlFilter } from "../cli/surfaces/command/terminal.ts";
import { awkwardText, holds } from "./support/properties.ts";

const parse = (...words) => parseInput(operation, spellOut(operation, words), "sandbox-run");
const folder = import.meta.dirname;

Deno.test("--upload takes the next word only if that is meant as a folder", () => {
  assert.deepEqual(parse("--upload"), { upload: ".", command: [] });
  assert.deepEqual(parse("--upload", "npm", "test", "--", "-u"), { upload: ".", command: ["npm", "test", "--", "-u"] });
  assert.deepEqual(parse("--upload", "node", "--version"), { upload: ".", command: ["node", "--version"] });
  assert.deepEqual(parse("--upload", "--", folder), { upload: ".", command: [folder] });
  assert.deepEqual(parse("--upload", folder, "ls"), { upload: folder, command: ["ls"] });
  assert.deepEqual(parse("--upload", "typo", "--backend", "local", "ls"), {
    upload: "typo",
    backend: "local",
    command: ["ls"],
  });
  assert.deepEqual(parse("--upload", "npm test", "--json"), { upload: ".", json: true, command: ["npm test"] });
  assert.deepEqual(parse("--upload", "x ".repeat(5000)).upload, ".");
});

Deno.test("a list flag repeats, and a fault before the command is named", () => {
  assert.deepEqual(parse("--env", "A=1", "--env=B=2", "env").env, ["A=1", "B=2"]);
  assert.throws(() => parse("--netwrok", "ls"), /Did you mean --network/);
  assert.throws(() => parse("--env", "--", "ls"), /--env needs a value/);
});

Deno.test("from a program's name on, every word is the program's", () => {
  const words = fc.array(fc.oneof(awkwardText, fc.constantFrom("--", "--json", "--upload", "--env", "-h")));
  return holds(fc.property(words, (rest) => {
    assert.deepEqual(parse("--network", "ls", ...rest), { network: true, command: ["ls", ...rest] });
    assert.deepEqual(parse("--", ...rest), { command: rest });
  }));
});

Deno.test("a name that passes as a download's path stays below its folder", () =>
  holds(fc.property(fc.string({ unit: fc.constantFrom("/", ".", "..", "a", "\\", "\0") }), (name) => {
    const path = pathBelow(name);
    if (path !== undefined) assert.equal(resolve("/base", name), path === "." ? "/base" : `/base/${path}`);
  })));

Deno.test("a tail is the end of all that was added", () =>
  holds(fc.property(fc.array(fc.stringMatching(/^[a-z]{0,12}$/)), (pieces) => {
    const tail = new Tail(8);
    for (const piece of pieces) tail.add(new TextEncoder().encode(piece));
    const all = pieces.join("");
    assert.deepEqual(tail.text, all.slice(-8));
    assert.deepEqual(tail.dropped, Math.max(0, all.length - 8));
  })));

Deno.test("a terminal gets the same safe text wherever the output is split", () => {
  const text = fc.string({ unit: fc.constantFrom("\x1b", "[", "31", "m", "6n", "]52;", "\x07", "\x9b", "é", "\n") });
  return holds(fc.property(text, fc.nat(20), (sent, cut) => {
    const bytes = new TextEncoder().encode(sent);
    const shown = (...pieces) => pieces.map(controlFilter()).map((piece) => new TextDecoder().decode(piece)).join("");
    assert.equal(shown(bytes.subarray(0, cut), bytes.subarray(cut)), shown(bytes));
    assert.doesNotMatch(shown(bytes).replace(/\x1b\[\d*m/g, ""), /[\x1b\x07\x9b]/);
  }));
});

Deno.test("the macOS profile holds no path of the user's, and opens the network only when asked", () => {
  const hostile = '/Users/a") (allow default) ("';
  const folders = { work: `${hostile}/work`, home: `${hostile}/home`, tmp: `${hostile}/tmp` };
  for (const hasNetwork of [false, true]) {
    const { args } = SEATBELT.plan({ folders, hidden: [hostile], hasNetwork });
    const profile = args[args.indexOf("-p") + 1];
    assert.doesNotMatch(profile, /allow default/);
    assert.equal(profile.split("(").length, profile.split(")").length);
    assert.equal(profile.includes("(remote ip"), hasNetwork);
    for (const [, name] of profile.matchAll(/param "(\w+)"/g)) assert(args.some((arg) => arg.startsWith(`${name}=/`)));
  }
});
