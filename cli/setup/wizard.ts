import { intro, log, outro, select, text } from "@clack/prompts";
import { drawMap } from "../grids/map.ts";
import { cancelled } from "../platform/ask.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { statOf } from "../platform/files.ts";
import { type PresetDraft, presetFiles } from "../presets/library.ts";
import { defaultAgent, loadConfig } from "../settings/config.ts";
import type { Config } from "../settings/defaults.ts";
import { checkLabel, normalizeName } from "../terminal/panes/labels.ts";
import { parseSize } from "../terminal/windows/create.ts";
import { gridOfPanes } from "../terminal/windows/layout.ts";
import { resolveProgram } from "../terminal/windows/program.ts";
import { knownAgents } from "./known_agents.ts";

const OTHER = "\0other";

type Pane = PresetDraft["panes"][number];

async function answer(question: Promise<string | symbol>): Promise<string> {
  const given = await question;
  if (typeof given === "symbol") throw cancelled();
  return given;
}

/** Asks until `read` accepts the answer. Enter alone takes the suggestion. */
async function ask<T>(message: string, suggestion: string, read: (text: string) => T): Promise<T> {
  const validate = (typed: string | undefined): string | undefined => {
    try {
      read(typed?.trim() || suggestion);
    } catch (error) {
      if (!(error instanceof AgentgridError)) throw error;
      return `${error.message}. ${error.hint}`;
    }
  };
  return read(
    (await answer(text({ message, placeholder: suggestion, defaultValue: suggestion, validate }))).trim() || suggestion,
  );
}

function checkAgent(context: Context, { declarations }: Config, agent: string): string {
  resolveProgram(context, { agent, declarations });
  return agent;
}

async function askDefaultAgent(context: Context, config: Config): Promise<string> {
  const installed = (await knownAgents(context)).filter(({ installed }) => installed);
  const options = [
    ...installed.map(({ name, title }) => ({ value: name, label: name, hint: title })),
    { value: "shell", label: "shell" },
    { value: OTHER, label: "another command" },
  ];
  const initialValue = await defaultAgent(context, config);
  const chosen = await answer(select({ message: "2/4  Which agent for most panes?", options, initialValue }));
  return chosen === OTHER
    ? await ask("Its command line", "shell", (line) => checkAgent(context, config, line))
    : chosen;
}

function freeLabel(name: string, others: readonly Pane[]): string {
  if (!others.some((pane) => normalizeName(pane.name) === normalizeName(name))) return checkLabel(name);
  throw new AgentgridError("usage", "Another pane has that name", { hint: "Choose another." });
}

function presetName(context: Context, name: string): string | undefined {
  if (name === "") return undefined;
  const file = presetFiles(context).find(name);
  if (!statOf(file.path)) return file.name;
  throw new AgentgridError("usage", `You have a preset ${file.name} already`, { hint: "Choose another name." });
}

/** Asks the four questions. It changes nothing. */
export async function runWizard(context: Context): Promise<PresetDraft & { saveAs: string | undefined }> {
  const config = await loadConfig(context);
  intro("agentgrid setup");
  const { shape, count } = await ask("1/4  How many panes? ROWSxCOLS such as 2x3, or just a number", "2x2", parseSize);
  const draw = (cells: readonly string[][]): void => log.message(drawMap(gridOfPanes(shape, count), cells).join("\n"));
  draw(Array.from({ length: count }, (_, at) => [`${at + 1}`]));

  const usual = await askDefaultAgent(context, config);
  const panes: Pane[] = [];
  for (let position = 1; position <= count; position++) {
    const name = await ask(
      `3/4  Name of pane ${position} of ${count}`,
      `Agent ${position}`,
      (name) => freeLabel(name, panes),
    );
    panes.push({ name, agent: await ask(`     Agent of ${name}`, usual, (line) => checkAgent(context, config, line)) });
  }
  draw(panes.map(({ name, agent }) => [name, agent]));

  const saveAs = await ask(
    "4/4  Save it as a preset? Give a name, or press Enter for no",
    "",
    (name) => presetName(context, name),
  );
  outro("Opening the grid");
  return { shape, panes: panes.map((pane) => /^shell$/i.test(pane.agent) ? { ...pane, agent: "" } : pane), saveAs };
}
