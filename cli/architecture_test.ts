import assert from "node:assert/strict";
import { join } from "node:path";
import { ADAPTERS } from "./agents/registry.ts";

const LAYERS = ["main.ts", "surfaces", "catalogue.ts", "workflows", "features", "agents", "platform"];

function sourcesIn(folder) {
  return [...Deno.readDirSync(join(import.meta.dirname, folder))].flatMap(({ name, isDirectory }) => {
    const path = join(folder, name);
    if (isDirectory) return sourcesIn(path);
    if (!path.endsWith(".ts") || path.endsWith("_test.ts")) return [];
    const code = Deno.readTextFileSync(join(import.meta.dirname, path)).replace(/^\s*(\/\/|\/?\*).*$/gm, "");
    const imports = [...code.matchAll(/(?:\bfrom |\bimport[ (])"([^"]+)"/g)]
      .map(([, target]) => target.startsWith(".") ? join(folder, target) : target);
    return [{ path, code, imports }];
  });
}

const SOURCES = sourcesIn(".");
const IMPORTS = SOURCES.flatMap(({ path, imports }) => imports.map((target) => [path, target]));
const layerOf = (path) => LAYERS.indexOf(path.split("/")[0]);
const filesWith = (pattern) => SOURCES.filter(({ code }) => pattern.test(code)).map(({ path }) => path);
const outside = (folder, paths) => paths.filter((path) => !path.startsWith(`${folder}/`));

Deno.test("every source file is in a layer, and imports only run down", () => {
  assert.deepEqual(SOURCES.map(({ path }) => path).filter((path) => layerOf(path) < 0), []);
  const internal = IMPORTS.filter(([, target]) => layerOf(target) >= 0);
  assert(internal.length > SOURCES.length);
  assert.deepEqual(internal.filter(([path, target]) => layerOf(target) < layerOf(path)), []);
});

Deno.test("features do not use one another in a cycle", () => {
  const featureOf = (path) => /^features\/([^/]+)/.exec(path)?.[1];
  const uses = IMPORTS.map((pair) => pair.map(featureOf)).filter(([from, to]) => from && to && from !== to);
  assert(uses.length > 0);
  function follow(trail) {
    for (const next of new Set(uses.filter(([from]) => from === trail.at(-1)).map(([, to]) => to))) {
      assert(!trail.includes(next), [...trail, next].join(" uses "));
      follow([...trail, next]);
    }
  }
  for (const feature of new Set(uses.map(([from]) => from))) follow([feature]);
});

for (const program of ["tmux", "git"]) {
  Deno.test(`only platform/${program} runs ${program}`, () => {
    const spawning = new RegExp(`Deno\\.Command\\(\\s*[^,)]*${program}`, "i");
    assert.deepEqual(outside(`platform/${program}`, filesWith(spawning)), []);
  });
}

Deno.test("outside platform, a program is only ever started by its literal name", () => {
  assert.deepEqual(outside("platform", filesWith(/Deno\.Command\(\s*[^\s"]|child_process|Deno\.spawn/)), []);
});

Deno.test("outside agents, no code branches on an agent's name or imports its folder", () => {
  const name = `(${ADAPTERS.map((adapter) => adapter.name).join("|")})`;
  const naming = new RegExp(`["']${name}["']|[/|(^]${name}[/|)$]|\\b${name}:|\\.${name}\\b`);
  assert(filesWith(naming).length >= ADAPTERS.length);
  assert.deepEqual(outside("agents", filesWith(naming)), []);
});

Deno.test("imports are literal, so that the bundle and the binary hold everything but the user's own modules", () => {
  assert.deepEqual(filesWith(/\bimport\((?!"[^"]+"\))/), ["platform/user_modules.ts"]);
});
