import * as z from "zod/mini";
import { type Launched, SHOW_LAUNCHED } from "../launch/launch_agents.ts";
import { AgentgridError, EXIT } from "../platform/errors.ts";
import { defineOperation } from "../platform/operation.ts";
import { launchPreset } from "../presets/launch.ts";
import { savePreset } from "../presets/library.ts";
import { runWizard } from "./wizard.ts";

export default defineOperation({
  effect: "write",
  details:
    "It asks for a size, an agent, each pane's name and agent, and whether to save a preset. It needs a terminal.",
  input: z.object({}),

  async run(context): Promise<Launched> {
    if (!context.isInteractive) {
      throw new AgentgridError("needs_terminal", "`setup` asks questions, and so needs a terminal", {
        hint: "From a script, use `agentgrid 2x3 AGENT` or `agentgrid launch PRESET`.",
        exitCode: EXIT.needsPerson,
      });
    }
    await context.tmux.requireVersion();
    const { saveAs, ...draft } = await runWizard(context);
    if (saveAs) savePreset(context, saveAs, draft);
    const panes = draft.panes.map(({ name, agent }) => ({ label: name, agent, after: [] }));
    return await launchPreset(context, { name: saveAs, description: "", shape: draft.shape, panes, warnings: [] }, {});
  },
  ...SHOW_LAUNCHED,
});
