// Qwen Code asks about trust only where its settings turn that on.
import { readText, realPathOf, replaceFile } from "../../platform/files.ts";
import { dirname, isWithin } from "../../platform/paths.ts";
import { parseSettings } from "../../platform/settings_json.ts";
import type { Place } from "../probe.ts";
import { qwenFolder } from "./home.ts";

function decisionsOf(place: Place): Record<string, string> {
  const path = place.settings.QWEN_CODE_TRUSTED_FOLDERS_PATH || `${qwenFolder(place)}/trustedFolders.json`;
  return parseSettings(readText(path) ?? "{}", path) as Record<string, string> | null ?? {};
}

/** The user's decision on a folder. The one for the nearest folder counts, and of two for that one, a refusal. */
export function trustOf(place: Place): boolean | undefined {
  const covering = Object.entries(decisionsOf(place)).flatMap(([path, decision]) => {
    const folder = realPathOf(decision === "TRUST_PARENT" ? dirname(path) : path);
    const isTrusted = decision === "TRUST_FOLDER" || decision === "TRUST_PARENT";
    return folder && isWithin(place.cwd, folder) ? { folder, isTrusted } : [];
  });
  return covering.sort((a, b) => b.folder.length - a.folder.length || +a.isTrusted - +b.isTrusted)[0]?.isTrusted;
}

/** It has no flag for trust. So in a worktree of a trusted checkout it gets a list of its own, in our `folder`. */
export function inheritedTrust(place: Place, checkout: string, folder: string): Record<string, string> {
  if (!trustOf({ ...place, cwd: checkout }) || trustOf(place) !== undefined) return {};
  const path = `${folder}/trustedFolders.json`;
  replaceFile(path, JSON.stringify({ ...decisionsOf(place), [place.cwd]: "TRUST_FOLDER" }));
  return { QWEN_CODE_TRUSTED_FOLDERS_PATH: path };
}
