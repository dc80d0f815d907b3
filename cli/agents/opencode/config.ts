import type { Environment } from "../../platform/state_folder.ts";

export function configFolder(env: Environment): string {
  return `${env.XDG_CONFIG_HOME || `${env.HOME}/.config`}/opencode`;
}

/** Where the user's own settings may be. */
export function configFiles(env: Environment): string[] {
  const folders = [configFolder(env), `${env.HOME}/.opencode`, env.OPENCODE_CONFIG_DIR || []].flat();
  const names = ["config.json", "opencode.json", "opencode.jsonc"];
  return [...folders.flatMap((folder) => names.map((name) => `${folder}/${name}`)), env.OPENCODE_CONFIG || []].flat();
}
