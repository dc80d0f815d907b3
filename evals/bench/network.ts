import assert from "node:assert/strict";
import { joinAs, startAgents, startHub } from "../../tests/support/network.ts";
import { World } from "../../tests/support/world.ts";
import { percentile, printFigure } from "./measure.ts";

const [AGENTS, TASKS, SENDERS] = [200, 5000, 4];

/** A relay is the whole round: from signing the task to having its reply. Senders, hub and agents are three processes. */
export async function relay() {
  await using world = new World();
  await using hub = await startHub(world);
  await using _agents = await startAgents(
    world,
    `Array.from({ length: ${AGENTS} }, (_, at) => (
      { name: "a" + at, on_message: (event) => event.type === "ready" && on_message(event) }
    ))`,
  );
  const senders = await Promise.all(Array.from({ length: SENDERS }, (_, at) => joinAs(world, hub, `sender${at}`)));
  const { agents } = await senders[0].call("search", { limit: 1000 });
  assert.equal(agents.filter(({ presence }) => presence === "available").length, AGENTS);

  const times = [];
  const numbers = Array.from({ length: TASKS }).keys();
  const startedAt = performance.now();
  await Promise.all(senders.map(async (sender) => {
    for (const number of numbers) {
      const sentAt = performance.now();
      const { task_id } = await sender.call("task_send", { to: `a${number % AGENTS}`, text: `task ${number}` });
      const { reply } = await sender.call("task_read", { task: task_id, wait: true });
      times.push(performance.now() - sentAt);
      assert.equal(reply, `echo: task ${number}`);
    }
  }));
  const rate = TASKS / (performance.now() - startedAt) * 1000;
  const [median, p95] = [0.5, 0.95].map((fraction) => percentile(times, fraction));
  const peak = Number(/VmHWM:\s+(\d+)/.exec(Deno.readTextFileSync(`/proc/${hub.pid}/status`))[1]) / 1024;
  const detail = `target 50 ms; median ${median.toFixed(0)} ms, ${
    rate.toFixed(0)
  } tasks a second from ${SENDERS} senders`;
  printFigure("relay among 200 agents, p95", `${p95.toFixed(0)} ms`, detail, p95 < 50);
  printFigure("the hub's peak memory", `${peak.toFixed(0)} MB`, "target 300 MB", peak < 300);
}
