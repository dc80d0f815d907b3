// Runs the golden tasks, and counts for each how many of its runs passed.
import * as z from "zod/mini";
import { usageError } from "../../cli/platform/errors.ts";
import { readText } from "../../cli/platform/files.ts";
import { write } from "./script.ts";

const COUNT = z.int().check(z.nonnegative());
export const SCORE = z.object({ passed: COUNT, runs: COUNT });
export type Score = z.infer<typeof SCORE>;

export const SCORES = z.object({
  /** The version of each agent's package. */
  agents: z.record(z.string(), z.string()),
  filter: z.nullable(z.string()),
  /** False if only some files were run, so that a task which is not listed may still exist. */
  lists_every_task: z.boolean(),
  /** Runs that failed outside any task, as when a file does not load. */
  broken_runs: COUNT,
  /** Tasks that were skipped or filtered out have no runs. */
  tasks: z.record(z.string(), z.extend(SCORE, { failure: z.optional(z.string()) })),
});
export type Scores = z.infer<typeof SCORES>;

export interface Selection {
  repeat: number;
  filter?: string | undefined;
  files?: readonly string[];
}

export interface Outcome {
  name: string;
  result: "passed" | "failed" | "skipped";
  failure: string;
}

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

function unescaped(xml: string): string {
  return xml.replace(/&(amp|lt|gt|quot|apos);/g, (_, name) => ENTITIES[name] ?? "");
}

/** Reads the JUnit report of `deno test`. */
export function outcomesIn(report: string): Outcome[] {
  return [...report.matchAll(/<testcase name="([^"]*)"[^>]*?(?:\/>|>(.*?)<\/testcase>)/gs)].map((
    [, name, body = ""],
  ) => ({
    name: unescaped(name ?? ""),
    result: /<(failure|error)\b/.test(body) ? "failed" : body.includes("<skipped") ? "skipped" : "passed",
    failure: unescaped(body.replace(/<[^>]*>/g, "")).trim(),
  }));
}

/** As `deno test --filter` does: some text, or a /pattern/. */
export function isPicked(name: string, filter: string | null): boolean {
  const pattern = /^\/(.*)\/$/s.exec(filter ?? "")?.[1];
  return pattern === undefined ? name.includes(filter ?? "") : new RegExp(pattern).test(name);
}

function agentVersions(root: string): Record<string, string> {
  const manifestIn = (folder: string) => JSON.parse(readText(`${root}/evals/${folder}/package.json`) ?? "{}");
  const names = Object.keys(manifestIn(".").dependencies ?? {});
  return Object.fromEntries(names.map((name) => [name, manifestIn(`node_modules/${name}`).version ?? "missing"]));
}

async function runOnce(root: string, { filter, files = [] }: Selection): Promise<[Outcome[], isBroken: boolean]> {
  const report = Deno.makeTempFileSync({ prefix: "agentgrid-eval-", suffix: ".xml" });
  try {
    const args = ["evals/run.sh", ...files, `--junit-path=${report}`, ...filter ? [`--filter=${filter}`] : []];
    const child = new Deno.Command("sh", { args, cwd: root, stdin: "null", stdout: "piped" }).spawn();
    let said = "";
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      write(text);
      said += text;
    }
    const { success } = await child.status;
    const outcomes = outcomesIn(Deno.readTextFileSync(report));
    // The JUnit report has no word of a file that throws outside its tests.
    const isExplained = outcomes.some(({ result }) => result === "failed") && !/^Uncaught error from /m.test(said);
    return [outcomes, !success && !isExplained];
  } finally {
    Deno.removeSync(report);
  }
}

export async function score(root: string, selection: Selection): Promise<Scores> {
  const tasks: Scores["tasks"] = {};
  let broken = 0;
  for (let round = 0; round < selection.repeat; round++) {
    const [outcomes, isBroken] = await runOnce(root, selection);
    if (isBroken) broken++;
    for (const { name, result, failure } of outcomes) {
      const task = tasks[name] ??= { passed: 0, runs: 0 };
      if (result !== "skipped") task.runs++;
      if (result === "passed") task.passed++;
      if (result === "failed") task.failure ??= failure;
    }
  }
  const filter = selection.filter || null;
  if (broken === 0 && !Object.keys(tasks).some((name) => isPicked(name, filter))) {
    throw usageError(`No golden task matches "${filter ?? ""}"`, "A task is named `agent: what it shows`.");
  }
  return {
    agents: agentVersions(root),
    filter,
    lists_every_task: !selection.files?.length,
    broken_runs: broken,
    tasks,
  };
}

export function fraction({ passed, runs }: Score): string {
  return `${passed}/${runs}`;
}

export function total(scores: readonly Score[]): Score {
  return scores.reduce((sum, one) => ({ passed: sum.passed + one.passed, runs: sum.runs + one.runs }), {
    passed: 0,
    runs: 0,
  });
}

/** The tasks that ran, by name. */
export function scored({ tasks }: Scores): [string, Scores["tasks"][string]][] {
  return Object.entries(tasks).filter(([, { runs }]) => runs > 0).sort(([a], [b]) => a < b ? -1 : 1);
}

export function readJson<T>(path: string, schema: z.ZodMiniType<T>, what: string): T | undefined {
  const text = readText(path);
  try {
    return text === undefined ? undefined : schema.parse(JSON.parse(text.replace(/^\ufeff/, "")));
  } catch (error) {
    const cause = error instanceof z.core.$ZodError ? `see "${error.issues[0]?.path.join(".")}"` : "it is not JSON";
    throw new Error(`${path} is not ${what}: ${cause}`);
  }
}
