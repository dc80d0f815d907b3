import * as z from "zod/mini";
import { lastingArguments } from "../agents/arguments.ts";
import { terminalAdapterNamed } from "../agents/registry.ts";
import { drawMap } from "../grids/map.ts";
import { AgentgridError } from "../platform/errors.ts";
import { statOf } from "../platform/files.ts";
import { defineOperation, described, optionalText } from "../platform/operation.ts";
import { MASK } from "../platform/secrets.ts";
import { shellLine, shellQuote, splitWords } from "../platform/shell.ts";
import { parseLayout } from "../platform/tmux/layout.ts";
import { warningOf } from "../platform/view.ts";
import { savedPaneOf } from "../restore/agent_pane.ts";
import { withCurrentFolders } from "../restore/folders.ts";
import { savedLiveGrid } from "../restore/saved_grid.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import type { SavedPane } from "../terminal/panes/saved_pane.ts";
import { selectGrid } from "../terminal/panes/targets.ts";
import { observeGrids } from "../terminal/status/observe.ts";
import { gridOfPanes, shapeFor, span } from "../terminal/windows/layout.ts";
import { presetAt, presetFiles, presetNamed, presetNames, savePreset } from "./library.ts";
import { type Preset, presetOf } from "./preset.ts";

const NAME = described(z.string(), "The preset's name");

interface Listed {
  name: string;
  description: string;
  panes: number;
  /** Null for one that is built in. */
  path: string | null;
  problem: string | null;
}

export const listOperation = defineOperation({
  effect: "read",
  input: z.object({}),
  run: (context) => ({
    presets: presetNames(context).map((name): Listed => {
      try {
        const { fields, path } = presetNamed(context, name);
        const { description, panes } = presetOf(fields, name);
        return { name, description, panes: panes.length, path, problem: null };
      } catch (error) {
        if (!(error instanceof AgentgridError)) throw error;
        return {
          name,
          description: "",
          panes: 0,
          path: `${presetFiles(context).folder}/${name}.json`,
          problem: error.message,
        };
      }
    }),
  }),
  present: ({ presets }) => [
    {
      columns: ["Name", "Panes", "From", "Description"],
      rows: presets.map(({ name, panes, path, description, problem }) => [
        name,
        problem ? "" : String(panes),
        path ? "you" : "built in",
        problem ? { text: "broken", tone: "bad" } : description,
      ]),
    },
    ...presets.flatMap(({ problem }) => problem ? [{ text: problem, tone: "bad" as const }] : []),
  ],
});

function describePreset({ name = "", description, shape, panes, warnings }: Preset): string[] {
  const missions = panes.flatMap(({ label, mission, after }) => {
    const order = after.length > 0 ? `, after ${after.map((at) => panes[at]?.label).join(", ")}` : "";
    return mission || order ? [`${label}${order}${mission ? `: ${mission}` : ""}`] : [];
  });
  return [
    description ? `${name}: ${description}` : name,
    ...drawMap(
      gridOfPanes(shape, panes.length),
      panes.map(({ label, agent }) => [label, agent === "" ? "shell" : agent ?? "(default agent)"]),
    ),
    ...missions,
    ...warnings,
  ];
}

export const showOperation = defineOperation({
  effect: "read",
  details: "With --json, `preset` is the file's whole content.",
  input: z.object({ name: described(z.string(), "A preset's name, or a JSON or YAML file") }),
  commandLine: { arguments: ["name"] },

  async run(context, input): Promise<{ name: string; path: string | null; preset: object; summary: string[] }> {
    const { name, path, fields } = await (/\.(json|ya?ml)$/i.test(input.name) ? presetAt : presetNamed)(
      context,
      input.name,
    );
    return { name, path, preset: fields.values, summary: describePreset(presetOf(fields, name)) };
  },
  present: ({ summary }) => summary,
});

export const deleteOperation = defineOperation({
  effect: "destructive",
  input: z.object({ name: NAME }),
  commandLine: { arguments: ["name"] },

  run(context, input): { deleted: string } {
    const { name, path } = presetFiles(context).find(input.name);
    if (!statOf(path)) {
      throw new AgentgridError(
        "built_in_preset",
        `${presetNamed(context, name).name} is built in, and cannot be deleted`,
        {
          hint: "A preset of your own with that name takes its place.",
        },
      );
    }
    Deno.removeSync(path);
    return { deleted: name };
  },
  present: ({ deleted }) => [`Deleted ${deleted}.`],
});

/** A pane's command line, without the arguments that tie it to one conversation. */
function startingLine({ kind, agent, alias, command: own }: SavedPane): string {
  const command = alias ?? own;
  const adapter = kind === "agent" ? terminalAdapterNamed(agent) : undefined;
  const [program = agent, ...args] = splitWords(command) ?? [];
  return adapter ? shellLine([program, ...lastingArguments(args, adapter.terminal.grammar)]) : command;
}

export const saveOperation = defineOperation({
  effect: "write",
  details: "It keeps each pane's label, agent and folder, and no conversation. Saved over an earlier preset, " +
    "it keeps that one's missions and unknown keys.",
  input: z.object({ name: NAME, description: optionalText("What it is for"), grid: GRID }),
  commandLine: { arguments: ["name"] },

  async run(context, input): Promise<{ name: string; path: string; warning?: string }> {
    const allPanes = await listPanes(context);
    const live = selectGrid(context, allPanes, input.grid);
    await observeGrids(context, live, allPanes);
    const { layout, project, panes: saved } = await withCurrentFolders(
      context,
      savedLiveGrid(context, live, savedPaneOf),
    );
    // A folder within the project is kept relative, so that the preset suits any project.
    const panes = saved.map((pane) => ({
      name: pane.label,
      agent: startingLine(pane),
      folder: pane.cwd === project
        ? undefined
        : pane.cwd.startsWith(`${project}/`)
        ? pane.cwd.slice(`${project}/`.length)
        : pane.cwd,
    }));
    const columns = layout ? span(parseLayout(layout), "across") : Infinity;
    const shape = { rows: Math.ceil(panes.length / columns), columns };
    const fits = shape.rows >= 1 && Math.max(shape.rows, columns) <= 10;
    const file = savePreset(context, input.name, {
      description: input.description,
      shape: fits ? shape : shapeFor(panes.length),
      panes,
    });
    const partial = saved.filter(({ command, variables }) => command.includes(MASK) || variables?.length);
    if (partial.length === 0) return file;
    const labels = partial.map(({ label }) => label).join(", ");
    return { ...file, warning: `Secrets and variables are not saved. Check the command line of: ${labels}` };
  },
  present: ({ name, path, warning }) => [
    `Saved ${name} in ${path}. Open it with: agentgrid launch ${shellQuote(name)}`,
    ...warningOf(warning),
  ],
});
