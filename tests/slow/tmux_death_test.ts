import assert from "node:assert/strict";
import { findProgram, readText } from "../../cli/platform/files.ts";
import { World } from "../support/world.ts";
import { assertClear, populate, sh, storedState, WRITES } from "../support/writes.ts";

/** A PATH whose tmux kills this world's server just before one of its calls, as a crash would. */
function dyingAt(world, call) {
  const [folder, tmux] = [`${world.root}/dying`, findProgram("tmux", world.env.PATH, "/")];
  Deno.mkdirSync(folder, { recursive: true });
  Deno.writeTextFileSync(`${folder}/calls`, "");
  const script = `#!/bin/sh
echo $$ >>${folder}/calls
if [ "$(sed -n ${call}p ${folder}/calls)" = $$ ]; then kill -9 "$(${tmux} display -p '#{pid}')"; fi
exec ${tmux} "$@"
`;
  Deno.writeTextFileSync(`${folder}/tmux`, script, { mode: 0o755 });
  const hasDied = () => readText(`${folder}/calls`).split("\n").length > call;
  return { env: { PATH: `${folder}:${world.env.PATH}` }, hasDied };
}

for (const name of ["grid", "send", "save", "restore", "new", "merge", "mail"]) {
  Deno.test(`when tmux dies before any one call of ${name}, it works or says so, and nothing is lost`, async () => {
    await using world = new World();
    await populate(world);
    const [args, effect] = WRITES[name];
    for (let call = 1;; call++) {
      const before = await storedState(world);
      const { env, hasDied } = dyingAt(world, call);
      const result = await world.attempt(args, { env });
      if (!hasDied()) {
        assert(call > 1, "the command calls tmux");
        assert.equal(result.code, 0);
        assert.equal(await effect(world), 1);
        return;
      }
      if (result.code !== 0) assertClear(result, /agentgrid restore/, `call ${call}`);
      else if (name !== "merge") assert.equal(await effect(world), 1, `call ${call}`);

      if ((await world.spawn("tmux", ["has"]).finished).code === 0) await world.crash();
      const { id } = (await world.json(["sessions"])).recorded.find(({ name }) => name === "open");
      const labels = (await world.json(["restore", id])).panes.map(({ label }) => label);
      assert.deepEqual(labels.filter((label) => label !== "extra"), ["Agent 1", "work"], `call ${call}`);
      // An agent that did start keeps its worktree, like any other that a crash ends.
      if (name === "new" && (await world.run(["list"])).stdout.includes("extra")) {
        await sh(world, "agentgrid rm extra -f; git branch -D extra");
      }
      if (name !== "merge") assert.equal(await storedState(world), before, `call ${call}`);
    }
  });
}
