import { type Context, warnOfFile } from "../platform/context.ts";
import { statOf } from "../platform/files.ts";
import { projectOf } from "../platform/git/repository.ts";
import { type Config, DEFAULT_CONFIG } from "./defaults.ts";

/** Most runs have no file to read, and then load no parser. */
export async function loadConfig(context: Context): Promise<Config> {
  const path = context.state.config;
  const config = statOf(path) ? (await import("./config_file.ts")).readConfig(path) : DEFAULT_CONFIG;
  warnOfFile(context, config.warnings);
  return config;
}

/** The agent for a pane that names none: the project's choice, or else the user's. */
export async function defaultAgent(context: Context, config: Config): Promise<string | undefined> {
  const path = `${projectOf(context.cwd)}/.agentgrid.json`;
  const own = statOf(path) && (await import("./config_file.ts")).readProjectAgent(path, config);
  return own || config.defaultAgent || undefined;
}
