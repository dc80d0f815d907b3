import { ADDING, addTo } from "../launch/add_pane.ts";
import { defineOperation } from "../platform/operation.ts";
import { presentAgents } from "../terminal/status/describe.ts";

export default defineOperation({
  effect: "write",
  input: ADDING,
  commandLine: { arguments: ["direction", "agent"], passthrough: "args", examples: ["add down codex", "add claude"] },
  tool: { omits: ["tool"] },

  run: (context, input) => addTo(context, input),
  present: ({ panes }) => presentAgents(panes),
});
