import assert from "node:assert/strict";
import { DENO_RUN } from "../../cli/platform/self.ts";
import { BIN, World } from "../../tests/support/world.ts";
import { compare, percentile, printFigure, time } from "./measure.ts";

const NOTE_BYTES = 5000;
const VOCABULARY = 50_000;
const COMMONEST = "the of to and a in is it for that on with as we this be".split(" ");
const SYLLABLES = [..."bdfgklmnprstvz"].flatMap((consonant) => [..."aeiou"].map((vowel) => consonant + vowel));

/** The word of a rank, from 1 for the commonest. */
function wordAt(rank) {
  let word = "";
  for (let rest = rank + SYLLABLES.length; rest > 0; rest = Math.floor(rest / SYLLABLES.length)) {
    word += SYLLABLES[rest % SYLLABLES.length];
  }
  return COMMONEST[rank - 1] ?? word;
}

/** Writes seeded notes of five sections, with Zipf's word frequencies, identifiers and accents. Returns their paths. */
function writeNotes(project, count) {
  let seed = 1;
  const random = () => (seed = seed * 48_271 % 2_147_483_647) / 2_147_483_647;
  const word = () => wordAt(Math.floor(VOCABULARY ** random()));
  const words = (length) => Array.from({ length }, word).join(" ");
  const extra = () => random() < 0.8 ? words(1) : random() < 0.8 ? `\`get${word().toUpperCase()}ById\`` : "— café";
  function section() {
    let text = `## ${words(3)}\n\n`;
    while (text.length < NOTE_BYTES / 5 - 30) text += `${words(6)}, ${extra()} ${words(6)}.\n`;
    return `${text}\n`;
  }
  return Array.from({ length: count }, (_, index) => {
    const folder = `${project}/memory/${index % 100}`;
    Deno.mkdirSync(folder, { recursive: true });
    Deno.writeTextFileSync(`${folder}/${index}.md`, Array.from({ length: 5 }, section).join(""));
    return `${folder}/${index}.md`;
  });
}

/** A search with no index: its seconds, and its most memory in MB. */
async function firstSearch(world) {
  await Deno.remove(`${world.state}/cache`, { recursive: true }).catch(() => {});
  const startedAt = performance.now();
  const { child, finished } = world.spawn(BIN, ["memory-search", wordAt(500), "--json"]);
  let megabytes = 0;
  const watch = setInterval(async () => {
    const status = await Deno.readTextFile(`/proc/${child.pid}/status`).catch(() => "");
    megabytes = Math.max(megabytes, Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? 0) / 1024);
  }, 20);
  const { stdout } = await finished.finally(() => clearInterval(watch));
  assert.equal(JSON.parse(stdout).hits.length, 5);
  return { seconds: (performance.now() - startedAt) / 1000, megabytes };
}

export async function memory() {
  await using small = new World();
  await using world = new World();
  writeNotes(small.project, 1000);
  const paths = writeNotes(world.project, 10_000);
  const size = paths.reduce((sum, path) => sum + Deno.statSync(path).size, 0) / 1e6;

  const rounds = [];
  for (let round = 0; round < 3; round++) rounds.push([await firstSearch(small), await firstSearch(world)]);
  const [few, many] = [0, 1].map((at) => percentile(rounds.map((round) => round[at].seconds), 0.5));
  const most = Math.max(...rounds.map(([, { megabytes }]) => megabytes));
  printFigure("first index of 10,000 notes", `${many.toFixed(1)} s`, `target 15 s; ${size.toFixed(1)} MB`, many < 15);
  const growth = `target 10x, which is linear; ${few.toFixed(2)} s for 1,000`;
  printFigure("the same, against 1,000 notes", `${(many / few).toFixed(1)}x`, growth, many / few <= 10);
  printFigure("most memory while indexing", `${most.toFixed(0)} MB`, "target 300 MB", most < 300);

  // One process starts and stats each file, by a list that it is given.
  Deno.writeTextFileSync(`${world.root}/paths`, paths.join("\n"));
  const stat = `for (const path of Deno.readTextFileSync("../paths").split("\\n")) Deno.statSync(path);`;
  Deno.writeTextFileSync(`${world.root}/stat.js`, stat);
  const bare = () => time(world, Deno.execPath(), [...DENO_RUN, `${world.root}/stat.js`]);
  const searchFor = (query) => time(world, BIN, ["memory-search", query]);
  const question = `why does the ${wordAt(60)} ${wordAt(900)} in a ${wordAt(200)} ${wordAt(7000)}?`;
  const searches = {
    "a later search, for a question": () => searchFor(question),
    "the same, after one note has changed": () => {
      Deno.writeTextFileSync(paths[0], "More.\n", { append: true });
      return searchFor(question);
    },
    "a later search, for the commonest word": () => searchFor("the"),
  };
  for (const [name, ours] of Object.entries(searches)) await compare(name, { target: 3, rounds: 15, ours, bare });
}
