import { presentAgents } from "../features/status/describe.ts";
import { defineOperation } from "../platform/operation.ts";
import { ADDING, addTo } from "./add_pane.ts";

export default defineOperation({
  effect: "write",
  input: ADDING,
  commandLine: { arguments: ["direction", "agent"], passthrough: "args", examples: ["add down codex", "add claude"] },
  tool: { omits: ["tool"] },

  run: (context, input) => addTo(context, input),
  present: ({ panes }) => presentAgents(panes),
});
