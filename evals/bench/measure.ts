import assert from "node:assert/strict";
import { DENO_RUN } from "../../cli/platform/self.ts";

export function percentile(values, fraction) {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * fraction) - 1];
}

export function print(line) {
  Deno.stdout.writeSync(new TextEncoder().encode(`${line}\n`));
}

export function printFigure(name, figure, detail, isMet) {
  print(`${name.padEnd(40)} ${figure.padStart(8)}  ${isMet ? "met   " : "MISSED"}  ${detail}`);
}

/** Milliseconds from starting a program to its exit. */
export async function time(world, program, args, options) {
  const startedAt = performance.now();
  const { code, stdout, stderr } = await world.spawn(program, args, options).finished;
  assert.equal(code, 0, stdout + stderr);
  return performance.now() - startedAt;
}

/** The floor: an empty Deno start, plus the same work in one tmux call. */
export async function floor(world, tmuxArgs, options) {
  Deno.writeTextFileSync(`${world.root}/empty.js`, "");
  return await time(world, Deno.execPath(), [...DENO_RUN, `${world.root}/empty.js`]) +
    await time(world, "tmux", ["-u", ...tmuxArgs], options);
}

/** Measures ours and the floor in turn, after a round to warm up, and prints the ratio of the medians. */
export async function compare(name, { target, rounds, ours, bare }) {
  const [measured, floors] = [[], []];
  for (let round = 0; round <= rounds; round++) {
    measured.push(await ours());
    floors.push(await bare());
  }
  const [median, floorMedian] = [measured, floors].map((values) => percentile(values.slice(1), 0.5));
  const ratio = median / floorMedian;
  printFigure(
    name,
    `${ratio.toFixed(2)}x`,
    `target ${target}x; ${median.toFixed(0)} ms against ${floorMedian.toFixed(0)} ms`,
    ratio <= target,
  );
}
