import * as z from "zod/mini";
import { OPENING_INPUTS } from "../grids/inputs.ts";
import { type Launched, SHOW_LAUNCHED } from "../launch/launch_agents.ts";
import { defineOperation, described, optionalText, toggle } from "../platform/operation.ts";
import { launchPreset } from "./launch.ts";
import { presetAt } from "./library.ts";
import { presetOf } from "./preset.ts";

export default defineOperation({
  effect: "write",
  details: "Each pane gets its mission as a first prompt. One with `depends_on` gets it when those panes are done, " +
    "together with their replies.",
  input: z.object({
    preset: described(z.string(), "A name that `preset list` gives, or a JSON or YAML file"),
    name: optionalText("The grid's name (default: the preset's)"),
    cwd: optionalText("The folder that the panes' own folders start from"),
    agent: optionalText("Run this agent in every pane but the shells"),
    prompt: optionalText("A goal, which is added to each agent's mission"),
    no_missions: toggle("Send no prompts"),
    wait: toggle("Wait for every mission to end, and give the replies"),
    ...OPENING_INPUTS,
  }),
  needsCleanUp: true,
  commandLine: {
    arguments: ["preset"],
    examples: ["launch dev-sprint", 'launch sparc-pipeline --prompt "add CSV export"', "launch ./team.json --wait"],
  },
  tool: { renames: { preset: "name", name: "grid" }, omits: ["trust"], blocks: true },

  async run(context, input): Promise<Launched> {
    const { name, fields } = await presetAt(context, input.preset);
    return await launchPreset(context, presetOf(fields, name), input);
  },
  ...SHOW_LAUNCHED,
});
