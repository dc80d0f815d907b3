import { logEvent } from "../../cli/dispatch/events.ts";
import { openPage } from "../../tests/support/browser.ts";
import { prepare } from "../../tests/support/dispatch.ts";
import { contextIn } from "../../tests/support/sessions.ts";
import { serve } from "../../tests/support/web.ts";
import { World } from "../../tests/support/world.ts";
import { percentile, printFigure } from "./measure.ts";

const WORKERS = 20;

/** A real run that is under way, with a made-up history in which nine tenths of its tasks are done. */
async function startRun(world, count) {
  const titles = Array.from({ length: count }, (_, at) => `Do step ${at + 1} of the work`);
  await prepare(world, titles, "sleep 2; echo x >$task");
  using context = contextIn(world);
  const { store } = context;
  const done = count * 0.9;
  store.run("UPDATE board_items SET state = 'done' WHERE number <= ?", done);
  const { dispatch: { id } } = await world.json([
    "dispatch",
    "--agents",
    "worker",
    "--merge",
    "--headless",
    "--detach",
  ]);
  store.transaction(() => {
    for (let number = 1; number <= done; number++) {
      const task = `T${number}`;
      const events = [
        { kind: "claimed", title: titles[number - 1], agent: `worker-${number % WORKERS}` },
        { kind: "started", agent: "worker", worktree: task },
        { kind: "spent", phase: "working", durationMs: 1 },
        { kind: "queued", lands: true },
        { kind: "spent", phase: "merging", durationMs: 1 },
        { kind: "concluded", state: "done" },
      ];
      for (const event of events) logEvent(store, id, { task, ...event });
    }
  });
  return id;
}

/** From choosing a task to its panel being drawn, while the run goes on. */
async function choosingMs(count) {
  await using world = new World();
  const id = await startRun(world, count);
  await using server = await serve(world);
  await using page = await openPage(world, server, { at: `runs/${id}` });
  await page.locator(".node").first().waitFor();
  const delays = await page.evaluate(async () => {
    const delays = [];
    for (let round = 0; round < 40; round++) {
      const dueAt = performance.now() + 200;
      await new Promise((resolve) => setTimeout(resolve, 200));
      document.querySelectorAll(".node")[round % 10].click();
      do await new Promise(requestAnimationFrame); while (
        !document.querySelector(`[aria-label="Task T${round % 10 + 1}"]`)
      );
      await new Promise(requestAnimationFrame);
      delays.push(performance.now() - dueAt);
    }
    return delays;
  });
  await world.json(["dispatch", "stop"]);
  return percentile(delays, 0.95);
}

export async function webRun() {
  const [few, many] = [await choosingMs(50), await choosingMs(1000)];
  const detail = `target 2x; ${many.toFixed(0)} ms against ${few.toFixed(0)} ms`;
  printFigure("choosing a task among 1,000, against 50", `${(many / few).toFixed(2)}x`, detail, many / few <= 2);
}
