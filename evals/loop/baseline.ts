import * as z from "zod/mini";
import { fraction, isPicked, readJson, type Score, scored, type Scores } from "./scores.ts";

const BASELINE = z.object({
  agents: z.record(z.string(), z.string()),
  /** Passed runs over runs, so that a task is one line of the file. */
  tasks: z.record(z.string(), z.string().check(z.regex(/^\d+\/[1-9]\d*$/))),
});
export type Baseline = z.infer<typeof BASELINE>;

export interface Finding {
  task: string;
  kind: "dropped" | "new and failing" | "vanished" | "skipped" | "weak" | "new" | "risen";
  now: string | undefined;
  before: string | undefined;
}

const FAILING: readonly Finding["kind"][] = ["dropped", "new and failing", "vanished", "skipped"];

export function isFailing({ kind }: Finding): boolean {
  return FAILING.includes(kind);
}

export function readBaseline(path: string): Baseline {
  return readJson(path, BASELINE, "a baseline") ?? { agents: {}, tasks: {} };
}

function kindOf(now: Score | undefined, before: string | undefined): Finding["kind"] | undefined {
  if (!now) return "vanished";
  if (now.runs === 0) return before ? "skipped" : undefined;
  if (!before) return now.passed === now.runs ? "new" : "new and failing";
  const [passed = 0, runs = 1] = before.split("/").map(Number);
  const change = now.passed * runs - passed * now.runs;
  return change < 0 ? "dropped" : now.passed < now.runs ? "weak" : change > 0 ? "risen" : undefined;
}

/** Each picked task that is anything but as good as ever. */
export function compare(scores: Scores, baseline: Baseline): Finding[] {
  const names = new Set([...Object.keys(scores.tasks), ...scores.lists_every_task ? Object.keys(baseline.tasks) : []]);
  return [...names].filter((task) => isPicked(task, scores.filter)).sort().flatMap((task) => {
    const [now, before] = [scores.tasks[task], baseline.tasks[task]];
    const kind = kindOf(now, before);
    return kind ? [{ task, kind, now: now?.runs ? fraction(now) : undefined, before }] : [];
  });
}

/** The baseline after a run. Tasks that it did not pick keep their scores. */
export function recorded(scores: Scores, baseline: Baseline): Baseline {
  const wasPicked = (task: string) =>
    isPicked(task, scores.filter) && (scores.lists_every_task || task in scores.tasks);
  const kept = Object.entries(baseline.tasks).filter(([task]) => !wasPicked(task));
  const fresh = scored(scores).map(([task, score]) => [task, fraction(score)] as const);
  return { agents: scores.agents, tasks: Object.fromEntries([...kept, ...fresh].sort(([a], [b]) => a < b ? -1 : 1)) };
}

export function writeBaseline(path: string, baseline: Baseline): void {
  Deno.writeTextFileSync(path, `${JSON.stringify(baseline, null, 2)}\n`);
}
