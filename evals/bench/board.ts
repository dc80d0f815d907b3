import { connect } from "../../tests/support/mcp.ts";
import { World } from "../../tests/support/world.ts";
import { compare } from "./measure.ts";

/** Through a running MCP server, so that no start-up time hides the claim's own. Half the tasks wait for another. */
export async function claiming() {
  await using stack = new AsyncDisposableStack();
  async function boardOf(count) {
    const world = stack.use(new World());
    const items = Array.from(
      { length: count },
      (_, at) => `- [ ] n${at}: work${at < count / 2 ? ` (after n${at + count / 2})` : ""}`,
    );
    Deno.writeTextFileSync(`${world.project}/list.md`, items.join("\n"));
    await world.json(["board", "import", "list.md"]);
    const mcp = stack.use(await connect(world));
    return async () => {
      const startedAt = performance.now();
      await mcp.data("task_claim", { as: "worker" });
      return performance.now() - startedAt;
    };
  }
  await compare("a claim of 10,000 tasks, against 100", {
    target: 2,
    rounds: 41,
    ours: await boardOf(10_000),
    bare: await boardOf(100),
  });
}
