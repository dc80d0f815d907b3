import { readText, realPathOf, typedPath } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { isWithin } from "../../platform/paths.ts";
import type { Place } from "../probe.ts";

export function piFolder({ settings, cwd }: Place): string {
  return typedPath(settings.PI_CODING_AGENT_DIR || "~/.pi/agent", cwd, settings.HOME);
}

export function readJson<T extends object>(path: string): Partial<T> {
  return parseObject<T>(readText(path)?.trim()) ?? {};
}

/** The user's decision on a folder's own settings and extensions. The one for the nearest folder counts. */
export function trustOf(place: Place): boolean | undefined {
  const cwd = realPathOf(place.cwd) ?? place.cwd;
  return Object.entries(readJson<Record<string, boolean | null>>(`${piFolder(place)}/trust.json`))
    .filter(([folder, decision]) => decision !== null && isWithin(cwd, folder))
    .sort(([a], [b]) => b.length - a.length)[0]?.[1] ?? undefined;
}
