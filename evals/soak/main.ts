// `npm run soak`
import { parseArgs } from "node:util";
import { usageError } from "../../cli/platform/errors.ts";
import { main, print, saveResult } from "../loop/script.ts";
import { Stage } from "../support/stage.ts";
import { coverageOf, violationsIn } from "./count.ts";
import { inOrderOfArrival, live } from "./life.ts";
import { makeHooksMortal, makeMischief } from "./mischief.ts";
import { directModel } from "./model.ts";
import { plan } from "./plan.ts";

const USAGE = "Usage: npm run soak -- [--seed N] [--prompts N] [--minutes N]";
const DEFAULTS = { seed: "1", prompts: "1000", minutes: "45" };

function readOptions() {
  const options = Object.fromEntries(
    Object.keys(DEFAULTS).map((name) => [name, { type: "string" }]),
  );
  const given = Object.entries({
    ...DEFAULTS,
    ...parseArgs({ args: Deno.args, options }).values,
  });
  return Object.fromEntries(given.map(([name, text]) => {
    if (/^[1-9]\d{0,4}$/.test(text)) return [name, Number(text)];
    throw usageError(
      `--${name} takes a whole number from 1 to 99999, not "${text}"`,
      USAGE,
    );
  }));
}

await main(USAGE, async () => {
  const { seed, prompts: count, minutes } = readOptions();
  const lanes = plan(seed, count);
  const lives = lanes.flat();
  await using stage = new Stage();
  directModel(stage.model, lives.flatMap(({ prompts }) => prompts));
  makeHooksMortal(stage);
  // It keeps the server up between one agent and the next.
  await stage.json(["1x1", "shell"]);

  const startedAt = Date.now();
  const seconds = () => Math.round((Date.now() - startedAt) / 1000);
  const ending = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) {
    Deno.addSignalListener(name, () => ending.abort());
  }
  const run = {
    seed,
    panes: new Set(),
    signal: AbortSignal.any([
      ending.signal,
      AbortSignal.timeout(minutes * 60_000),
    ]),
  };
  const mischief = makeMischief(stage, run);
  await Promise.all(lanes.map(async (lane) => {
    for (const life of lane) {
      if (run.signal.aborted) return;
      await live(stage, life, run);
      print(
        `${seconds()} s: ${life.name} got ${inOrderOfArrival(life.prompts).length} of ${life.prompts.length}`,
      );
    }
  })).finally(() => ending.abort());

  const violations = Object.entries(violationsIn(lives));
  const counts = [
    ...Object.entries(coverageOf(lives, await mischief)),
    ...violations.map(([kind, cases]) => [kind, cases.length]),
  ];
  print(
    `\nSeed ${seed}: ${count} prompts in ${seconds()} s, at a load of ${Deno.loadavg()[1].toFixed(1)}`,
  );
  for (const [name, value] of counts) print(`${name.padEnd(28)} ${value}`);
  const cases = violations.flatMap(([kind, cases]) => cases.map((line) => `${kind}: ${line}\n`));
  if (cases.length > 0) {
    print(
      `The soak failed. Each case is in ${saveResult("soak.txt", cases.join(""))}.`,
    );
  }
  return Number(cases.length > 0);
});
