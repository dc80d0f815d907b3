import { namesIn, readText, statOf } from "../../platform/files.ts";
import { ancestry } from "../../platform/paths.ts";
import { parseSettings } from "../../platform/settings_json.ts";
import type { Place } from "../probe.ts";

function namesPlugins(path: string): boolean {
  const { plugin = [], plugins = [] } = parseSettings(readText(path) ?? "", path) as Record<string, unknown[]>;
  return plugin.length + plugins.length > 0;
}

/** A file by which a folder has OpenCode run its code. Neither --pure nor any variable keeps it from that. */
export function folderPlugin({ cwd, settings }: Place): string | undefined {
  for (const folder of ancestry(Deno.realPathSync(cwd))) {
    const own = `${folder}/.opencode`;
    const scripts = [`${own}/plugin`, `${own}/plugins`]
      .flatMap((path) => namesIn(path).filter((name) => /\.[jt]s$/.test(name)).map((name) => `${path}/${name}`));
    const configs = [folder, own].flatMap((path) => [`${path}/opencode.json`, `${path}/opencode.jsonc`]);
    const found = folder === settings.HOME ? undefined : scripts[0] ?? configs.find(namesPlugins);
    if (found || statOf(`${folder}/.git/HEAD`)) return found;
  }
}
