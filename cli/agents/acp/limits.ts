// The protocol says nothing of a limit that an agent is waiting out, or of when one ends. Where an agent's runtime can
// load our refusal hook, that does.
import type { Environment } from "../../platform/state_folder.ts";
import { type Fault, LONG_WAIT_MS } from "../faults.ts";
import { hookVariables, readRefusal, refusalFile } from "../refusals.ts";

/** Where the hook is, and the folder that it writes to. */
export interface Hook {
  file: string;
  folder: string;
}

function asNodeOption(env: Environment, { file, folder }: Hook): Promise<Environment> {
  return Promise.resolve(hookVariables(env, file, folder));
}

async function asOpenCodePlugin(env: Environment, { file, folder }: Hook): Promise<Environment> {
  // Every `status` loads this file, and has no use for the parser.
  const { parseSettings } = await import("../../platform/settings_json.ts");
  const config = parseSettings(env.OPENCODE_CONFIG_CONTENT || "{}", "OPENCODE_CONFIG_CONTENT") as {
    plugin?: unknown[];
  };
  const url = `file://${file.split("/").map(encodeURIComponent).join("/")}`;
  const content = JSON.stringify({ ...config, plugin: [...config.plugin ?? [], url] });
  return { OPENCODE_CONFIG_CONTENT: content, AGENTGRID_REFUSALS: refusalFile(folder) };
}

/** One that `sleeps` does so through any `retry-after`. The other gives up, or turns to another model. */
const HOOKED = new Map([
  ["gemini-acp", { load: asNodeOption, sleeps: false }],
  ["opencode-acp", { load: asOpenCodePlugin, sleeps: true }],
  ["qwen-acp", { load: asNodeOption, sleeps: true }],
]);

export function takesHook(agent: string): boolean {
  return HOOKED.has(agent);
}

/** The variables with which the agent loads the hook. */
export function variablesFor(agent: string, env: Environment, hook: Hook): Promise<Environment> | undefined {
  return HOOKED.get(agent)?.load(env, hook);
}

/** The limit that its model's service has last named in a turn begun at `since`, if that has an end. */
export function limitSince(since: number, { folder }: Hook): Fault | undefined {
  const refusal = readRefusal(folder);
  return refusal?.retryAt && refusal.at >= since ? refusal : undefined;
}

export function isSleepingThrough(agent: string, { retryAt }: Fault): boolean {
  return Boolean(HOOKED.get(agent)?.sleeps) && (retryAt ?? 0) - Date.now() > LONG_WAIT_MS;
}
