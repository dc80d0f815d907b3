import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { ageOf, isoSeconds } from "../platform/time.ts";
import type { View } from "../platform/view.ts";
import { pastGrids } from "./past.ts";
import type { SavedGrid } from "./saved_grid.ts";
import { readSession, sessionFiles } from "./session_file.ts";

const SHOWN_PAST = 20;

interface Summary {
  name: string;
  panes: number;
  agents: string[];
}

export interface Listing {
  /** `problem` says why a file does not load. */
  sessions: (Summary & { path: string; saved_at: string | null; problem: string | null })[];
  recorded: (Summary & { id: string; cause: string; ended_at: string })[];
}

function summaryOf(name: string, grids: readonly SavedGrid[]): Summary {
  const panes = grids.flatMap(({ panes }) => panes);
  return { name, panes: panes.length, agents: [...new Set(panes.map(({ agent }) => agent))] };
}

export async function listRestorable(context: Context): Promise<Listing> {
  const sessions = sessionFiles(context).all().map((file) => {
    try {
      const { grids = [], saved_at = null } = readSession(file) ?? {};
      return { ...summaryOf(file.name, grids), path: file.path, saved_at, problem: null };
    } catch (error) {
      if (!(error instanceof AgentgridError)) throw error;
      return { ...summaryOf(file.name, []), path: file.path, saved_at: null, problem: error.message };
    }
  });
  const recorded = (await pastGrids(context)).filter(({ restored_at }) => restored_at === null)
    .filter(({ cause }, at) => at < SHOWN_PAST || cause === "crash")
    .map(({ id, cause, ended_at, grid }) => ({
      ...summaryOf(grid.name, [grid]),
      id,
      cause,
      ended_at: isoSeconds(ended_at),
    }));
  return { sessions, recorded };
}

export function presentListing({ sessions, recorded }: Listing): View {
  const rows = [
    ...sessions.map(({ name, panes, agents, saved_at, problem }) =>
      problem
        ? [name, "", "", "", { text: "broken", tone: "bad" as const }]
        : [name, "", `${panes}`, agents.join(", "), `saved ${ageOf(saved_at ?? "")} ago`]
    ),
    ...recorded.map(({ id, name, panes, agents, cause, ended_at }) => [
      id,
      name,
      `${panes}`,
      agents.join(", "),
      `${cause === "crash" ? "lost with tmux" : cause}, last active ${ageOf(ended_at)} ago`,
    ]),
  ];
  if (rows.length === 0) return ["Nothing has been saved or recorded yet. Try: agentgrid save"];
  return [
    { columns: ["Name", "Grid", "Panes", "Agents", "What"], rows },
    ...sessions.flatMap(({ problem }) => problem ? [{ text: problem, tone: "bad" as const }] : []),
    "",
    "Bring one back with `agentgrid restore NAME`, or what was last lost with `agentgrid restore --last`.",
  ];
}
