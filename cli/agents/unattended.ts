// What it takes for an agent to work with nobody there. Each agent's `unattended.ts` provides it.
import { parseEnv } from "node:util";
import { readText } from "../platform/files.ts";
import { parseSettings } from "../platform/settings_json.ts";
import type { Environment } from "../platform/state_folder.ts";
import type { Allowance } from "./allowance.ts";

/** An agent as the user would start it. */
export interface Setup {
  args: readonly string[];
  env: Environment;
  cwd: string;
}

/** What an agent has in the sandbox, in place of the user's settings. Names are those in its own folder there. */
export interface OwnState {
  /** Texts by name. They are written anew at each start, and so is the folder of one that is named `FOLDER/NAME`. */
  files: Readonly<Record<string, string>>;
  /** The user's files by name, which it may change in place. A refreshed login makes the old one worthless. */
  logins: Readonly<Record<string, string>>;
  /** The user's files and folders by name, which it may read, such as instructions and skills. */
  links: Readonly<Record<string, string>>;
  /** The variables of its own service. */
  env: Environment;
}

export interface Conditions {
  /** The user's checkout, whose files stand for those of the worktree. */
  root: string;
  /** The work tree that all others were added to. */
  mainRoot: string;
  /** The folder in which worktrees are made. */
  worktrees: string;
  allow: Allowance | undefined;
  isHeadless: boolean;
}

/** Something that would stop it, or may. */
export interface Obstacle {
  isCertain: boolean;
  code: "logged_out" | "trust_dialog" | "start_dialog" | "cannot_edit" | "cannot_start";
  /** Goes on from the agent's name. */
  message: string;
  hint: string;
}

export interface Unattended {
  /** What gives it an allowance in a pane, once `dropped`, or else `modes.flags`, are out of its arguments. */
  allowing: Record<Allowance, readonly string[]>;
  dropped?: readonly string[];
  /** For one that has no argument for editing unasked. */
  editingVariables?(setup: Setup): Record<string, string>;
  ownState(setup: Setup, repository: string): OwnState;
  /** It only reads. */
  obstacles(setup: Setup, conditions: Conditions): Obstacle[];
}

export const ALLOW_HINT = "Pass --allow edits, or --allow all to let it run anything in the sandbox.";

export function certain(code: Obstacle["code"], message: string, hint: string): Obstacle {
  return { isCertain: true, code, message, hint };
}

export function possible(code: Obstacle["code"], message: string, hint: string): Obstacle {
  return { isCertain: false, code, message, hint };
}

/** Empty for a file that is missing. */
export function settingsIn<Settings extends object>(path: string): Partial<Settings> {
  return parseSettings(readText(path) ?? "", path) as Partial<Settings> | null ?? {};
}

export function variablesIn(path: string): Environment {
  return parseEnv(readText(path)?.replace(/^\ufeff/, "") ?? "");
}

export function pathsIn(folder: string, names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, `${folder}/${name}`]));
}

/** A login may then be kept where we cannot look. */
export function hasKeyring(env: Environment): boolean {
  return Deno.build.os === "darwin" || Boolean(env.DBUS_SESSION_BUS_ADDRESS);
}

/** Later ones win, key by key at any depth. */
export function merged<Settings extends object>(...layers: readonly Partial<Settings>[]): Partial<Settings> {
  const isTable = (value: unknown): value is object => typeof value === "object" && !!value && !Array.isArray(value);
  const all = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const before = all.get(key);
    all.set(key, isTable(before) && isTable(value) ? merged(before, value) : value);
  }
  return Object.fromEntries(all) as Partial<Settings>;
}
