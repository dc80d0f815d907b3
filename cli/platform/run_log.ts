import { makeFolder, readRange, statOf } from "./files.ts";
import { readLastLines } from "./json_lines.ts";
import { dirname } from "./paths.ts";

/** Past this the log moves to `.1`, replacing the one before. */
const CAP_BYTES = 2 * 1024 * 1024;
const NEWLINE = 10;

export interface Run {
  ts: string;
  command: string;
  args: string[];
  duration_ms: number;
  outcome: "ok" | "error";
  error?: string;
}

export function appendRun(path: string, run: Run): void {
  const size = statOf(path)?.size ?? 0;
  if (size === 0) makeFolder(dirname(path));
  if (size > CAP_BYTES) Deno.renameSync(path, `${path}.1`);
  const endsMidLine = size > 0 && size <= CAP_BYTES && readRange(path, size - 1, size)[0] !== NEWLINE;
  Deno.writeTextFileSync(path, `${endsMidLine ? "\n" : ""}${JSON.stringify(run)}\n`, { append: true, mode: 0o600 });
}

/** The last runs, oldest first. */
export function readRuns(path: string, limit: number): Run[] {
  const read = (file: string): Run[] =>
    readLastLines<Run>(file, (entries) => entries.filter(isRun).length >= limit).filter(isRun)
      // The earlier agentgrid wrote `durationMs`.
      .map(({ durationMs, ...run }: Run & { durationMs?: number }) => ({
        ...run,
        duration_ms: run.duration_ms ?? durationMs,
      }));
  const recent = read(path);
  return (recent.length >= limit ? recent : [...read(`${path}.1`), ...recent]).slice(-limit);
}

function isRun(entry: Partial<Run>): boolean {
  return typeof entry.ts === "string" && typeof entry.command === "string" && Array.isArray(entry.args);
}
