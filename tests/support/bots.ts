import { readText } from "../../cli/platform/files.ts";
import { putFile, script } from "./programs.ts";
import { until } from "./world.ts";

/** Declares the agent `bot`, which notes what it is sent, and works on "work" until the file `go` is there. */
export function declareListener(world) {
  script(
    world,
    "bot",
    `echo "$* $BOT_KEY" >${world.root}/started$TMUX_PANE; stty -echo
while printf '\\033[2J\\033[Hbot> '; read -r line; do
  printf '%s\\n' "$line" >>${world.root}/heard$TMUX_PANE
  if [ "$line" = work ]; then echo Thinking; until [ -e ${world.root}/go ]; do sleep 0.05; done; fi
done`,
  );
  const rules = [{ status: "running", pattern: "Thinking" }, { status: "idle", pattern: "^bot>" }];
  putFile(world, "config.json", { agents: { bot: { rules } } });
}

export function heardBy(world, { pane }) {
  return readText(`${world.root}/heard${pane}`) ?? "";
}

export function untilHeard(world, agent, pattern) {
  return until(`${agent.label} hears ${pattern}`, () => pattern.test(heardBy(world, agent)));
}
