import { connect } from "../../tests/support/mcp.ts";
import { World } from "../../tests/support/world.ts";
import { compare, percentile, printFigure } from "./measure.ts";

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const names = Array.from({ length: 10 }, (_, at) => `p${at}`);

/** From sending a post to one server, to the answer of the next speaker's, with all the others waiting too. */
export async function handOff() {
  await using world = new World();
  await using stack = new AsyncDisposableStack();
  const servers = await Promise.all(names.map(async () => stack.use(await connect(world))));
  const { session_id } = await servers[0].data("init", { topic: "t", participants: names });
  const wait = (at, id = session_id) =>
    servers[at].data("wait_for_turn", { session_id: id, agent_id: names[at] }).then(() => performance.now());
  const waits = names.map((_, at) => wait(at));
  const delays = [];
  for (let turn = 0; turn < 100; turn++) {
    await pause(50);
    const [at, startedAt] = [turn % 10, performance.now()];
    const posted = servers[at].data("message_post", { session_id, agent_id: names[at], content: "words ".repeat(100) });
    delays.push(await waits[(at + 1) % 10] - startedAt);
    await posted;
    waits[at] = wait(at);
  }
  const median = percentile(delays, 0.5);
  printFigure("hand-off among ten processes, median", `${median.toFixed(1)} ms`, "target 25 ms", median < 25);

  await servers[0].data("human_request", { session_id, agent_id: "p0", question: "?" });
  waits[0] = wait(0);
  const ticks = () =>
    servers.flatMap(({ client }) =>
      Deno.readTextFileSync(`/proc/${client.transport.pid}/stat`).split(") ")[1].split(" ").slice(11, 13)
    )
      .reduce((sum, count) => sum + Number(count), 0);
  // V8 gives memory back two or three times in the half minute after a process falls idle.
  for (const [title, seconds] of [["CPU of ten waiters, at first", 35], ["CPU of ten waiters, after that", 10]]) {
    const before = ticks();
    await pause(seconds * 1000);
    const percent = (ticks() - before) / seconds;
    printFigure(title, `${percent.toFixed(2)}%`, `target 1% of a core, over ${seconds} s`, percent < 1);
  }
  await servers[0].data("close_session", { session_id });
  await Promise.all(waits);
}

/** Both discussions have a page, which each post keeps current. */
export async function longDiscussion() {
  await using world = new World();
  await using mcp = await connect(world);
  async function filled(count) {
    const { session_id } = await mcp.data("init", { topic: "t", participants: names });
    await mcp.data("render_session_html", { session_id });
    let turn = 0;
    const post = async () => {
      const startedAt = performance.now();
      await mcp.data("message_post", {
        session_id,
        agent_id: names[turn % 10],
        content: "words ".repeat(100),
        request_id: `r${turn++}`,
      });
      return performance.now() - startedAt;
    };
    while (turn < count) await post();
    return post;
  }
  await compare("a post at 5,000 messages, against 50", {
    target: 2,
    rounds: 21,
    ours: await filled(5000),
    bare: await filled(50),
  });
}
