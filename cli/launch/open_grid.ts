// Opens a grid, and sends its first prompts.
import type { Context } from "../platform/context.ts";
import { createGrid, type GridPlan } from "../terminal/windows/create.ts";
import type { Size } from "../terminal/windows/layout.ts";
import { type Program, withTraits } from "../terminal/windows/program.ts";
import type { Assignment } from "./initial_prompts.ts";
import { type Launch, launchAgents, type Launched } from "./launch_agents.ts";
import { teamBrief } from "./team_brief.ts";

/** Below this an agent's input box may not be on screen, and a prompt waits until it is. */
const COMFORTABLE: Size = { width: 40, height: 10 };

export interface Opening extends Omit<GridPlan, "panes">, Omit<Launch, "place"> {
  panes: readonly (Assignment & { label: string })[];
  /** Tells each agent of the others, and how to reach them. */
  isTeam?: boolean | undefined;
}

function sizeWarning(programs: readonly Program[], { width, height }: Size): string | undefined {
  const title = programs.find(({ adapter }) => adapter)?.adapter?.title;
  if (!title || (width >= COMFORTABLE.width && height >= COMFORTABLE.height)) return undefined;
  return `Panes of ${width}x${height} are small for ${title}. Prompts wait while its input box is off screen.`;
}

/** A shell is nobody's teammate. */
function asTeam(opening: Opening): Opening {
  const members = opening.panes.filter(({ program }) => program.record.kind !== "shell");
  const panes = opening.panes.map((pane) => {
    if (!members.includes(pane)) return pane;
    const prompt = teamBrief(
      pane.label,
      members.filter((other) => other !== pane).map(({ label }) => label),
      pane.prompt,
    );
    // With no mission of its own it has nothing to wait for.
    return {
      ...pane,
      prompt,
      after: pane.prompt ? pane.after : undefined,
      program: withTraits(pane.program, { isTeammate: true }),
    };
  });
  return { ...opening, panes };
}

export async function openGrid(context: Context, asked: Opening): Promise<Launched> {
  const opening = asked.isTeam ? asTeam(asked) : asked;
  const { ids: _ids, ...launched } = await launchAgents(context, {
    ...opening,
    async place(programs, project = opening.project) {
      if (opening.isTeam) {
        const { dropFolderOf, makeDropFolder } = await import("./drop_folder.ts");
        for (const { record } of programs) makeDropFolder(dropFolderOf(record.cwd));
      }
      const panes = opening.panes.map((pane, at) => ({ ...pane, program: programs[at] as Program }));
      const { agentIds, paneSize } = await createGrid(context, { ...opening, panes, project });
      return { ids: agentIds, warning: sizeWarning(programs, paneSize) };
    },
  });
  return launched;
}
