// A shell has the terminal at its prompt, and also while it does work of its own.
import assert from "node:assert/strict";
import { findProgram, statOf } from "../cli/platform/files.ts";
import { writeFiles } from "./support/notes.ts";
import { until, World } from "./support/world.ts";

const HOLD = "until [ -e go ]; do sleep 0.05; done";
const SHELLS = {
  sh: { rc: ".shrc", slowRc: `x=$(${HOLD})`, slowLine: `x=$(rm go; ${HOLD})` },
  bash: { rc: ".bashrc", slowRc: HOLD, slowLine: "rm go; mkfifo pipe; until [ -e go ]; do read -t 0.05 <>pipe; done" },
  zsh: { rc: ".zshrc", slowRc: HOLD, slowLine: `x=$(rm go; ${HOLD})` },
  fish: {
    rc: ".config/fish/config.fish",
    slowRc: "while not test -e go; sleep 0.05; end",
    slowLine: "rm go; while not test -e go; sleep 0.05; end",
  },
};

for (const [shell, { rc, slowRc, slowLine }] of Object.entries(SHELLS)) {
  const ignore = !findProgram(shell, Deno.env.get("PATH"), "/");
  Deno.test(`send --wait waits for ${shell}'s rc file, and for work that is no job`, { ignore }, async () => {
    await using world = new World();
    writeFiles(world.home, { [rc]: `${slowRc}\n`, ".local/share/fish/generated_completions/none": "" });
    await world.json(["1x1", shell], { env: { ENV: `${world.home}/${rc}` } });
    for (const [name, line] of [["first", "true"], ["second", slowLine]]) {
      const early = await world.attempt(["send", "1", `${line}; touch ${name}`, "--wait", "--timeout", "1"]);
      assert.equal(early.code, 124, name);
      const status = async () => (await world.json(["status"])).panes[0].status;
      if (shell !== "sh") await until("it shows as busy", async () => await status() === "running");
      writeFiles(world.project, { go: "" });
      await world.json(["wait", "1", "--timeout", "20"]);
      assert(statOf(`${world.project}/${name}`), name);
      assert.equal(await status(), "idle");
    }
  });
}

Deno.test("send --wait returns from a shell with a job in the background, or with no line editor", async () => {
  await using world = new World();
  writeFiles(world.home, { ".inputrc": "set enable-bracketed-paste off\n", ".bashrc": "exec 3< <(sleep 1000)\n" });
  for (const shell of ["sh", "bash", "bash --noediting --norc"]) {
    const { panes: [{ pane }] } = await world.json(["1x1", shell]);
    await world.json(["send", pane, "sleep 1000 &", "--wait", "--timeout", "20"]);
  }
});
