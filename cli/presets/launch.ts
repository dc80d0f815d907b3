import { isolatorFor } from "../grids/inputs.ts";
import type { Launched } from "../launch/launch_agents.ts";
import { openGrid } from "../launch/open_grid.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { typedPath } from "../platform/files.ts";
import { projectOf } from "../platform/git/repository.ts";
import { withWarnings } from "../platform/view.ts";
import { defaultAgent, loadConfig } from "../settings/config.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { firstFree } from "../terminal/panes/labels.ts";
import { resolveWithModel } from "../terminal/windows/inputs.ts";
import { gridOfPanes } from "../terminal/windows/layout.ts";
import { missionFor, type Preset, type PresetPane } from "./preset.ts";

export interface LaunchOptions {
  name?: string | undefined;
  cwd?: string | undefined;
  agent?: string | undefined;
  prompt?: string | undefined;
  no_missions?: boolean | undefined;
  wait?: boolean | undefined;
  worktrees?: boolean | undefined;
  team?: boolean | undefined;
  plan?: boolean | undefined;
  trust?: boolean | undefined;
}

/** Pads the panes with shells if they would leave a whole row empty, so that the grid has the requested size. */
function filled({ panes, shape: { rows, columns } }: Preset): PresetPane[] {
  const all = [...panes];
  while (panes.length <= (rows - 1) * columns && all.length < rows * columns) {
    all.push({
      label: firstFree(all.map(({ label }) => label), (count) => `Agent ${count}`, all.length + 1),
      agent: "",
      after: [],
    });
  }
  return all;
}

export async function launchPreset(context: Context, preset: Preset, options: LaunchOptions): Promise<Launched> {
  const config = await loadConfig(context);
  const base = typedPath(options.cwd ?? ".", context.cwd, context.env.HOME);
  const fallbackAgent = preset.panes.some(({ agent }) => agent === undefined)
    ? await defaultAgent(context, config)
    : undefined;
  const panes = filled(preset).map((pane) => {
    const { label, agent, folder, after } = pane;
    const choice = options.agent !== undefined && agent !== ""
      ? { agent: options.agent }
      : { ...pane, agent: agent ?? fallbackAgent };
    try {
      const cwd = typedPath(folder || ".", base, context.env.HOME);
      const program = resolveWithModel(context, {
        ...choice,
        plan: options.plan,
        cwd,
        declarations: config.declarations,
      });
      const isAgent = program.adapter !== undefined || program.declared !== undefined;
      const mission = options.no_missions
        ? undefined
        : missionFor(pane, isAgent || pane.mission ? options.prompt : undefined);
      return { label, program, after, prompt: mission && cleanText(mission) };
    } catch (error) {
      if (!(error instanceof AgentgridError)) throw error;
      const otherwise = error.code === "not_installed" ? "\nOr choose one agent for every pane with --agent." : "";
      throw new AgentgridError(error.code, `${label}: ${error.message}`, { ...error, hint: error.hint + otherwise });
    }
  });
  const opened = await openGrid(context, {
    layout: gridOfPanes(preset.shape, panes.length),
    panes,
    name: options.name,
    stem: preset.name,
    project: projectOf(Deno.realPathSync(base)),
    skipsShells: true,
    isTeam: options.team,
    waitsForReplies: options.wait,
    isolate: isolatorFor(context, options),
  });
  return withWarnings(opened, preset.warnings);
}
