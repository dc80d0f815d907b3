import assert from "node:assert/strict";
import { soakDispatch } from "../../tests/support/dispatch_soak.ts";
import { script } from "../../tests/support/programs.ts";
import { makeRepository, put } from "../../tests/support/repository.ts";
import { World } from "../../tests/support/world.ts";
import { print, printFigure } from "./measure.ts";

const [TASKS, WORKERS, SECONDS] = [200, 50, 10];

async function schedule(name, ...flags) {
  await using world = new World();
  await makeRepository(world);
  put(world.root, { "list.md": Array.from({ length: TASKS }, (_, at) => `- [ ] Task ${at + 1}`).join("\n") });
  await world.json(["board", "import", "../list.md"]);
  script(world, "worker", `sleep ${SECONDS}; echo done >$AGENTGRID_AGENT_ID`);
  const startedAt = performance.now();
  const args = ["dispatch", "--agents", "worker", "--parallel", String(WORKERS), "--check", "true", "--merge"];
  const { counts } = await world.json([...args, ...flags]);
  const [seconds, ideal] = [(performance.now() - startedAt) / 1000, TASKS / WORKERS * SECONDS];
  assert.equal(counts.done, TASKS);
  const detail = `target 1.25x; ${seconds.toFixed(1)} s against ${ideal} s`;
  printFigure(name, `${(seconds / ideal).toFixed(2)}x`, detail, seconds / ideal <= 1.25);
}

/** From the command's start to its end, with every task checked, merged and cleaned up, against the ideal schedule. */
export function dispatching() {
  return schedule("200 tasks on 50 workers, in panes");
}

export function dispatchingHeadless() {
  return schedule("200 tasks on 50 workers, headless", "--headless");
}

/** Two soaks with their faults. The cost is the whole machine's processor time. */
export async function dispatchSoak() {
  const costs = [];
  for (const tasks of [100, 1000]) {
    const { cpuMs, summary } = await soakDispatch({ tasks, workers: 100, seed: 1 });
    print(summary);
    costs.push(cpuMs / tasks);
  }
  const detail = `target 1.5x; ${costs[1].toFixed(0)} ms against ${costs[0].toFixed(0)} ms`;
  printFigure(
    "a task of 1,000, against one of 100",
    `${(costs[1] / costs[0]).toFixed(2)}x`,
    detail,
    costs[1] / costs[0] <= 1.5,
  );
}
