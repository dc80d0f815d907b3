import * as z from "zod/mini";
import { defineOperation } from "../platform/operation.ts";

const TIPS: readonly (readonly [command: string, tip: string])[] = [
  ["next", "Jump to the agent that has needed you longest"],
  ['broadcast "TEXT" --wait', "Ask every agent, and collect the replies"],
  ['send 2 "TEXT"', "A busy agent gets it when its turn ends"],
  ["wait all && make test", "Go on only if no agent failed or asked"],
  ["new -n feat/x", "Give an agent a worktree; `merge` checks its work"],
  ["dash", "Watch all agents, their diffs and conflicts"],
  ["status --explain", "See the evidence for each status"],
  ["name API", "Label a pane; commands then take that label"],
  ["restore --last", "Bring grids back after a reboot, or a kill"],
  ["preset save NAME", "Keep this grid's shape for another day"],
  ["config set default_agent NAME", "Then a size alone opens that agent"],
  ["terminal-setup", "Move between panes with Alt and the mouse"],
  ["sound test", "Hear what done and waiting sound like"],
  ["detach", "Leave with the agents running"],
];

export default defineOperation({
  effect: "read",
  input: z.object({}),
  run: () => ({ tips: TIPS.map(([command, tip]) => ({ command, tip })) }),
  present: ({ tips }) => [{ columns: ["agentgrid …", "Why"], rows: tips.map(({ command, tip }) => [command, tip]) }],
});
