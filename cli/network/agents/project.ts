import { basename, resolve } from "node:path";
import { AgentgridError } from "../../platform/errors.ts";
import { brokenFile, type Fields } from "../../platform/fields.ts";
import { namesIn, statOf, typedPath } from "../../platform/files.ts";
import { readSmallFile } from "../../platform/settings_file.ts";
import { fieldsInYaml } from "../../platform/settings_yaml.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { foldName, NAME } from "../protocol.ts";
import { type NetworkAgent, readAgent } from "./config.ts";

export const PROJECT_FILE = "grid-project.yaml";
const FOLDERS = ["agents", "tools", "skills", "kb"] as const;

export interface Project {
  agents: NetworkAgent[];
  /** The members of each team. */
  teams: ReadonlyMap<string, readonly string[]>;
}

/** Finds a file whatever its letter case, and with `.yml` for `.yaml`. */
function fileIn(folder: string, name: string): string | undefined {
  const [found, other] = namesIn(folder).filter((one) => one.toLowerCase().replace(/\.yml$/, ".yaml") === name).sort();
  if (other) throw brokenFile(`${folder} has both ${found} and ${other}; keep one`);
  return found && `${folder}/${found}`;
}

function yamlAt(path: string): Fields {
  return fieldsInYaml(readSmallFile(path) ?? "", path);
}

function teamsIn(project: Fields, names: readonly string[]): Project["teams"] {
  const teams = project.map("teams");
  if (!teams) return new Map();
  return new Map(
    Object.keys(teams.values).map((team) => {
      const value = teams.any(team);
      const isLong = typeof value === "object" && !Array.isArray(value);
      const members = ((isLong ? teams.object(team)?.texts("members") : teams.texts(team)) ?? []).map(foldName);
      const stray = members.find((member) => !names.includes(member));
      if (stray !== undefined) throw teams.fault(team, `names "${stray}", which is not one of: ${names.join(", ")}`);
      if (members.length === 0) throw teams.fault(team, "needs a list of members");
      return [team, members];
    }),
  );
}

export function readProject(root: string, env: Environment): Project {
  const path = fileIn(root, PROJECT_FILE);
  if (!path) {
    throw new AgentgridError("no_project", `There is no ${PROJECT_FILE} in ${root}`, {
      hint: "Make an example with: agentgrid run --init",
    });
  }
  const fields = yamlAt(path);
  fields.refuseUnknownKeys(["name", "description", ...FOLDERS, "teams", "defaults", "grid_url"]);
  const [agentsFolder, tools, skills, kb] = FOLDERS.map((key) => {
    const folder = resolve(typedPath(fields.text(key) ?? key, root, env.HOME));
    // Git keeps no empty folder, so the usual ones may be missing.
    if (folder === resolve(root, key) || statOf(folder)?.isDirectory) return folder;
    throw fields.fault(key, `is ${folder}, which is not a folder`);
  }) as [string, string, string, string];
  const defaults = fields.object("defaults");

  const agents = namesIn(agentsFolder).sort().flatMap((entry) => {
    const folder = `${agentsFolder}/${entry}`;
    if (/^[._]/.test(entry) || !statOf(folder)?.isDirectory) return [];
    const [settings, prompt] = [fileIn(folder, "agent.yaml"), fileIn(folder, "prompt.md")];
    if (!settings) throw brokenFile(`${folder} has no agent.yaml`);
    if (!NAME.test(foldName(entry))) {
      throw brokenFile(`${folder}: an agent's folder is its name, of up to 64 letters, digits, - and _`);
    }
    return readAgent({
      name: foldName(entry),
      project: fields.text("name")?.trim() || basename(root),
      layers: defaults ? [yamlAt(settings), defaults] : [yamlAt(settings)],
      prompt: prompt && readSmallFile(prompt),
      root,
      folders: { tools, skills: [folder, skills], kb: [kb, `${folder}/kb`] },
      env: { ...env, GRID_URL: fields.text("grid_url") ?? env.GRID_URL },
    });
  });
  if (agents.length === 0) {
    throw brokenFile(`${agentsFolder} has no agent. Each is a folder with agent.yaml and prompt.md`);
  }
  return { agents, teams: teamsIn(fields, agents.map(({ name }) => name)) };
}
