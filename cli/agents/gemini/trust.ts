import { readText, unlessMissing } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { dirname } from "../../platform/paths.ts";
import type { Probe } from "../adapter.ts";
import { hasFlag } from "../arguments.ts";
import { geminiFolder } from "./home.ts";

/** Whether no decision covers the folder yet. In doubt it says yes, which only delays the first prompt. */
export function willAskForTrust(probe: Probe): boolean {
  const { settings, args, cwd } = probe;
  if (hasFlag(args, ["--skip-trust"]) || /^(true|false)$/.test(settings.GEMINI_CLI_TRUST_WORKSPACE ?? "")) return false;
  const folder = geminiFolder(probe);
  const own = parseObject<{ security?: { folderTrust?: { enabled?: boolean } } }>(readText(`${folder}/settings.json`));
  if (own?.security?.folderTrust?.enabled === false) return false;

  const decisions = parseObject(readText(settings.GEMINI_CLI_TRUSTED_FOLDERS_PATH || `${folder}/trustedFolders.json`));
  return !Object.entries(decisions ?? {}).some(([path, decision]) => {
    const covered = unlessMissing(() => Deno.realPathSync(decision === "TRUST_PARENT" ? dirname(path) : path));
    return covered !== undefined && `${cwd}/`.startsWith(covered.replace(/\/?$/, "/"));
  });
}
