// `npm run improve`. dsip.json is its contract.
import { parseArgs } from "node:util";
import type { Caller } from "../../cli/platform/context.ts";
import { messageOf, usageError } from "../../cli/platform/errors.ts";
import { statOf } from "../../cli/platform/files.ts";
import { makeScratchFolder } from "../../cli/platform/scratch_folder.ts";
import contract from "../../dsip.json" with { type: "json" };
import { type Baseline, compare, readBaseline, recorded, writeBaseline } from "./baseline.ts";
import { driftIn } from "./drift.ts";
import { liveSurface } from "./live.ts";
import { type Assessment, passes, report } from "./report.ts";
import { readJson, score, SCORES, type Scores, type Selection } from "./scores.ts";
import { main, print, repeatsOf, ROOT, saveResult, typedPath } from "./script.ts";
import { prepareTrial, Rejection } from "./trial.ts";

const USAGE = `Usage: npm run improve -- [--repeat N] [--filter TEXT] [--from SCORES] [--record | --try PATCH | --drift]

  --from SCORES   Use what an earlier run saved (evals/results/scores.json), and run no task
  --record        Make the scores the baseline
  --try PATCH     Score a patch in a throwaway copy
  --drift         Only compare the docs with the program`;

const CLASHES = {
  drift: ["repeat", "filter", "from", "record", "try"],
  from: ["repeat", "filter", "try"],
  record: ["try"],
};

function readOptions() {
  const [text, toggle] = [{ type: "string" }, { type: "boolean" }] as const;
  const options = { repeat: text, filter: text, from: text, try: text, record: toggle, drift: toggle };
  const { values } = parseArgs({ args: Deno.args, options });
  for (const [flag, others] of Object.entries(CLASHES)) {
    const other = others.find((name) => flag in values && name in values);
    if (other) throw usageError(`--${flag} does not go with --${other}`, USAGE);
  }
  for (const path of [values.from, values.try]) {
    if (path !== undefined && !statOf(typedPath(path))?.isFile) {
      throw usageError(`No such file: ${typedPath(path)}`, USAGE);
    }
  }
  return values;
}

async function scoresOf(from: string | undefined, selection: Selection): Promise<Scores> {
  const scores = (from && readJson(typedPath(from), SCORES, "a file of scores")) || await score(ROOT, selection);
  if (!from) saveResult("scores.json", `${JSON.stringify(scores, null, 2)}\n`);
  return scores;
}

function record(scores: Scores, baseline: Baseline): number {
  if (scores.broken_runs > 0) throw new Error("A run broke outside its tasks, so nothing was recorded.");
  for (const { task, kind, now, before } of compare(scores, baseline)) {
    if (kind !== "new") print(`${kind}: ${task} (${now ?? "none"}, was ${before ?? "none"})`);
  }
  const next = recorded(scores, baseline);
  writeBaseline(`${ROOT}/${contract.baseline}`, next);
  print(`Recorded ${contract.baseline}. Tasks in it: ${Object.keys(next.tasks).length}.`);
  return 0;
}

function conclude(assessment: Assessment): number {
  const { findings, evidence } = report(assessment);
  print(`${findings}\n\nThe report is in ${saveResult("report.md", `${`${findings}\n\n${evidence}`.trim()}\n`)}.`);
  return Number(!passes(assessment));
}

async function tryPatch(path: string, selection: Selection, baseline: Baseline): Promise<number> {
  await using scratch = await makeScratchFolder({ env: Deno.env.toObject(), cwd: ROOT } as Caller);
  const copy = `${scratch.path}/agentgrid`;
  // The tasks would run that program, and not the patched one.
  Deno.env.delete("AGENTGRID_BIN");
  try {
    const patched = await prepareTrial(ROOT, copy, { path, closed: contract.closed_to_patches });
    const live = await liveSurface(copy).catch((error) => {
      throw new Rejection(`Its commands or its MCP server do not load: ${messageOf(error)}`);
    });
    return conclude({ drift: driftIn(copy, live), scores: await score(copy, selection), baseline, patched });
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    const text = `# What to improve\n\nThe patch is rejected. ${error.message}`;
    saveResult("report.md", `${text}\n`);
    print(text);
    return 1;
  }
}

await main(USAGE, async () => {
  const options = readOptions();
  const selection = { repeat: repeatsOf(options.repeat), filter: options.filter };
  const baseline = readBaseline(`${ROOT}/${contract.baseline}`);
  if (options.try) return await tryPatch(typedPath(options.try), selection, baseline);
  if (options.record) return record(await scoresOf(options.from, selection), baseline);
  const drift = driftIn(ROOT, await liveSurface(ROOT));
  return conclude({ drift, scores: options.drift ? undefined : await scoresOf(options.from, selection), baseline });
});
