import assert from "node:assert/strict";
import { prepare } from "../../tests/support/dispatch.ts";
import { MINUTE } from "../../tests/support/fake_run.ts";
import { joinPool } from "../../tests/support/pools.ts";
import { simulate } from "../../tests/support/simulation.ts";
import { World } from "../../tests/support/world.ts";
import { print, printFigure } from "./measure.ts";

const [TASKS, SLOTS, SECONDS] = [200, 5, 15];

async function secondsOn(count) {
  await using world = new World();
  await prepare(
    world,
    Array.from({ length: TASKS }, (_, at) => `Task ${at + 1}`),
    `sleep ${SECONDS}; echo done >$task`,
  );
  await using hosts = new AsyncDisposableStack();
  const names = Array.from({ length: count }, (_, at) => `host-${at + 1}`);
  for (const name of names) hosts.use(await joinPool(world, name));
  const startedAt = performance.now();
  const on = names.map((name) => `${name}:${SLOTS}`).join();
  const { counts } = await world.json(["dispatch", "--agents", "worker", "--on", on, "--check", "true", "--merge"]);
  assert.equal(counts.done, TASKS);
  return (performance.now() - startedAt) / 1000;
}

/** Each host is a real sshd on this machine, so all of them share its cores. It takes a quarter of an hour. */
export async function pools() {
  const [four, one] = [await secondsOn(4), await secondsOn(1)];
  const detail = `target 3.4x; ${four.toFixed(0)} s against ${one.toFixed(0)} s`;
  printFigure("200 tasks on four pools, against one", `${(one / four).toFixed(2)}x`, detail, one / four >= 3.4);
}

export function poolsSimulated() {
  print("20,000 tasks of 20 minutes on 1,000 workers in ten pools, simulated:");
  for (const minutes of [0.5, 1, 2, 5]) {
    const run = simulate({ tasks: 20_000, pools: 10, slots: 100, turnMs: 20 * MINUTE, checkMs: minutes * MINUTE });
    assert.equal(run.merged, 20_000);
    const [hours, busy] = [run.totalMs / 60 / MINUTE, run.workedMs / 1000 / run.totalMs];
    print(
      `  with a check of ${minutes} min: ${hours.toFixed(1)} h, workers busy ${(100 * busy).toFixed(0)}%, ` +
        `${(run.merged / run.checks).toFixed(0)} tasks a check, ${(run.planMs / run.plans).toFixed(2)} ms a plan`,
    );
  }
}
