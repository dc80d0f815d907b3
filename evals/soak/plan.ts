// All that the seed decides. Timing still differs between runs, so a seed repeats the work and not the interleaving.
import { dice } from "../../tests/support/dice.ts";
import { AGENTS, MAIN_AGENTS } from "../support/stage.ts";

/** How many prompts an agent takes before a new one is started in its place. */
const PROMPTS_PER_LIFE = 50;

export function numbersIn(text) {
  return Array.from(
    text.matchAll(/\bsoak-(\d+)-/g),
    ([, number]) => Number(number),
  );
}

function planPrompt(number, { between, chance, pick }) {
  // Each opening would answer some dialog, if it were taken for keys.
  const opening = pick(["", "", "1 ", "y ", "yes "]);
  const rest = pick([
    "",
    "",
    "",
    " and\na second line",
    ` 宽 ${"words that wrap ".repeat(12)}`,
    "\nrow".repeat(30),
  ]);
  const asks = chance(0.08);
  return {
    number,
    text: `${opening}soak-${number}-go${rest}`.trim(),
    // Rushes alternate with lulls, or every prompt would meet only a long queue.
    mostAhead: number % 60 < 36 ? 4 : 0,
    pauseMs: between(0, 900),
    busyMs: !asks && chance(0.2) ? between(200, 1500) : 0,
    dialog: asks ? { approves: chance(0.5), afterMs: between(300, 2000) } : undefined,
    killAfterMs: chance(0.15) ? between(10, 700) : undefined,
    isRetried: chance(0.7),
  };
}

/** For each agent, its lives: the prompts that go to one pane. Every second life starts in an untrusted folder. */
export function plan(seed, count) {
  const rolls = dice(seed);
  const prompts = Array.from(
    { length: count },
    (_, index) => planPrompt(index + 1, rolls),
  );
  return MAIN_AGENTS.map((agent, lane, { length: lanes }) => {
    const own = prompts.filter((_, index) => index % lanes === lane);
    return Array.from(
      { length: Math.ceil(own.length / PROMPTS_PER_LIFE) },
      (_, index) => ({
        agent,
        name: `${agent}-${index + 1}`,
        isUntrusted: (index + lane) % 2 === 1 && AGENTS[agent].trust.length > 0,
        prompts: own.slice(
          index * PROMPTS_PER_LIFE,
          (index + 1) * PROMPTS_PER_LIFE,
        ),
      }),
    );
  });
}
