import { readText, typedPath } from "../../platform/files.ts";
import type { Place } from "../probe.ts";

export function qwenFolder({ settings, cwd }: Place): string {
  return typedPath(settings.QWEN_HOME || "~/.qwen", cwd, settings.HOME);
}

/** Its settings may have comments, and `status` has no use for a parser of those. */
function runtimeSettingIn(folder: string): string | undefined {
  return /^[^/\n]*"runtimeOutputDir"\s*:\s*"([^"]+)"/m.exec(readText(`${folder}/settings.json`) ?? "")?.[1];
}

export function projectsFolder(place: Place): string {
  const { settings, cwd } = place;
  const chosen = settings.QWEN_RUNTIME_DIR || runtimeSettingIn(`${cwd}/.qwen`) || runtimeSettingIn(qwenFolder(place));
  return `${chosen ? typedPath(chosen, cwd, settings.HOME) : qwenFolder(place)}/projects`;
}

export function projectFolder(place: Place): string {
  return `${projectsFolder(place)}/${place.cwd.replace(/[^a-zA-Z0-9]/g, "-")}`;
}
