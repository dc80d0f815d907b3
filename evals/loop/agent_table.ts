// The table in docs/agents.md of what works on which agent, from the recorded scores of the golden tasks.
import { TERMINAL_ADAPTERS } from "../../cli/agents/registry.ts";
import { TESTED_OVER_ACP } from "../../cli/agents/tested.ts";
import type { Baseline } from "./baseline.ts";

/** Each row, with the name of the golden task that shows it. */
const ROWS: Readonly<Record<string, RegExp>> = {
  "The session contract": /^a pane session keeps the contract/,
  "The same with no pane": /^a headless session keeps the contract/,
  "Its border follows each turn": /^the border follows/,
  "A prompt answers no dialog": /^a prompt sent at a permission dialog/,
  "A prompt joins no draft": /^a prompt never joins/,
  "Long and awkward prompts": /prompts arrive whole$/,
  "Two in one folder": /^two panes in one folder/,
  "Started by hand": /^an agent started by hand is found/,
  "Save and restore": /^a saved grid resumes/,
  "Memory and usage": /^a prompt and its reply are found/,
  "Dispatch": /^with --allow edits it needs no dialog/,
  "Fork": /^it is forked with its work/,
  "Sleep": /sleeps and wakes in its own conversation$/,
  "Handoff": /^it is handed off/,
  "Adopt": /^one in the user's own pane is adopted/,
};

const TABLES = /(?<=<!-- From evals\/baseline\.json.* -->\n\n)[^]*?(?=\n\n<!-- End)/;

function cellOf({ tasks }: Baseline, agent: string, task: RegExp): string {
  const scores = Object.entries(tasks).flatMap(([name, score]) =>
    name.startsWith(`${agent}: `) && task.test(name.slice(agent.length + 2)) ? score : []
  );
  const failing = scores.find((score) => new Set(score.split("/")).size > 1);
  return scores.length === 0 ? "-" : failing ? `passed ${failing}` : "yes";
}

/** Padded as the formatter would. A row that was run on none of the agents is left out. */
function tableOf(baseline: Baseline, agents: readonly string[]): string {
  const head = ["Task", ...agents.map((agent) => `\`${agent}\``)];
  const body = Object.entries(ROWS)
    .map(([title, task]) => [title, ...agents.map((agent) => cellOf(baseline, agent, task))])
    .filter((row) => row.slice(1).some((cell) => cell !== "-"));
  const widths = head.map((_, at) => Math.max(...[head, ...body].map((row) => row[at]?.length ?? 0)));
  return [head, widths.map((width) => "-".repeat(width)), ...body]
    .map((row) => `| ${row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(" | ")} |`).join("\n");
}

/** The rows whose task has no score on any agent, as after it was renamed. */
export function rowsWithoutTask({ tasks }: Baseline): string[] {
  const names = Object.keys(tasks).map((name) => name.replace(/^\S+: /, ""));
  return Object.entries(ROWS).flatMap(([title, task]) => names.some((name) => task.test(name)) ? [] : title);
}

export function withAgentTables(page: string, baseline: Baseline): string {
  const groups = [TERMINAL_ADAPTERS.map(({ name }) => name), TESTED_OVER_ACP];
  return page.replace(TABLES, () => groups.map((agents) => tableOf(baseline, agents)).join("\n\n"));
}
