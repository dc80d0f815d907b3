import { readText, unlessMissing } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { dirname, isWithin } from "../../platform/paths.ts";
import { hasFlag } from "../arguments.ts";
import type { Place, Probe } from "../probe.ts";
import { geminiFolder } from "./home.ts";

/** Whether no decision covers the folder yet. In doubt it says yes, which only delays the first prompt. */
export function willAskForTrust(probe: Place & Pick<Probe, "args">): boolean {
  const { settings, args } = probe;
  if (hasFlag(args, ["--skip-trust"]) || /^(true|false)$/.test(settings.GEMINI_CLI_TRUST_WORKSPACE ?? "")) return false;
  const folder = geminiFolder(probe);
  const own = parseObject<{ security?: { folderTrust?: { enabled?: boolean } } }>(readText(`${folder}/settings.json`));
  if (own?.security?.folderTrust?.enabled === false) return false;
  return decisionsOn(probe).length === 0;
}

/** The user's decisions that cover a folder. */
function decisionsOn(place: Place): unknown[] {
  const file = place.settings.GEMINI_CLI_TRUSTED_FOLDERS_PATH || `${geminiFolder(place)}/trustedFolders.json`;
  return Object.entries(parseObject(readText(file)) ?? {}).flatMap(([path, decision]) => {
    const covered = unlessMissing(() => Deno.realPathSync(decision === "TRUST_PARENT" ? dirname(path) : path));
    return covered !== undefined && isWithin(place.cwd, covered) ? [decision] : [];
  });
}

/** In doubt it says no, and Gemini asks. */
export function isTrusted(place: Place): boolean {
  const decisions = decisionsOn(place);
  return place.settings.GEMINI_CLI_TRUST_WORKSPACE !== "false" && decisions.length > 0 &&
    decisions.every((decision) => decision === "TRUST_FOLDER" || decision === "TRUST_PARENT");
}
