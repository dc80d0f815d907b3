import { type Baseline, compare, type Finding, isFailing } from "./baseline.ts";
import { fraction, scored, type Scores, total } from "./scores.ts";

export interface Assessment {
  drift: readonly string[];
  /** Missing if only drift was looked for. */
  scores?: Scores | undefined;
  baseline: Baseline;
  /** The files that a patch on trial changes. */
  patched?: readonly string[] | undefined;
}

const FAILURE_LINES = 60;

const SECTIONS: Record<Finding["kind"], readonly [title: string, advice: string]> = {
  "dropped": ["Below the baseline", "Find the cause, and fix it. If an agent's version has changed, start there."],
  "new and failing": ["Failing, with no baseline", "A task with no baseline is held to a full score."],
  "vanished": ["Vanished", "If these were renamed or removed on purpose, record the baseline again."],
  "skipped": ["Skipped", "These have a baseline, and did not run."],
  "weak": ["Weak", "No worse than the baseline, but a task that fails at times is a fault to find."],
  "risen": ["Above the baseline", "Record the baseline again, so that these stay up."],
  "new": ["Passing, with no baseline", "Record the baseline again, so that it is noticed if these vanish."],
};

export function passes({ drift, scores, baseline }: Assessment): boolean {
  return drift.length === 0 && (!scores || (scores.broken_runs === 0 && !compare(scores, baseline).some(isFailing)));
}

function section(title: string, advice: string, items: readonly string[]): string[] {
  return items.length === 0 ? [] : [`## ${title}`, advice, items.map((item) => `- ${item}`).join("\n")];
}

function aboutScores(scores: Scores, baseline: Baseline): string[] {
  const findings = compare(scores, baseline);
  const tasks = scored(scores);
  const line = ({ task, now, before }: Finding) =>
    `${task} (${[now, before && `was ${before}`].filter(Boolean).join(", ")})`;
  const versions = Object.entries(scores.agents).flatMap(([name, now]) => {
    const before = baseline.agents[name];
    return before && before !== now ? [`${name}: ${now}, was ${before}`] : [];
  });
  return [
    `Score: ${fraction(total(tasks.map(([, task]) => task)))}` +
    `${scores.filter ? `, of the tasks that match \`${scores.filter}\`` : ""}.`,
    ...scores.broken_runs > 0 ? ["A run broke outside its tasks, as when a file does not load. See its output."] : [],
    ...section("Agents", "These differ from the versions of the baseline.", versions),
    ...Object.entries(SECTIONS).flatMap(([kind, [title, advice]]) =>
      section(title, advice, findings.filter((finding) => finding.kind === kind).map(line))
    ),
  ];
}

/** The report, in Markdown: first its findings, then what each failed task left to go on. */
export function report(assessment: Assessment): { findings: string; evidence: string } {
  const { drift, scores, baseline, patched } = assessment;
  const [good, bad] = patched ? ["The patch is accepted.", "The patch is rejected."] : ["Passed.", "Failed."];
  const tests = patched?.filter((name) => /^(evals\/|tests\/support\/)/.test(name)) ?? [];
  const findings = [
    "# What to improve",
    passes(assessment) ? good : bad,
    ...scores ? aboutScores(scores, baseline) : [],
    ...section("Drift", "These differ from the live commands and MCP tools.", drift),
    ...section("To read before merging", "The patch changes the tasks that scored it.", tests),
  ];
  const evidence = (scores ? scored(scores) : []).flatMap(([name, { failure }]) =>
    failure ? [`## Failure of ${name}`, ends(failure).replace(/^/gm, "    ")] : []
  );
  return { findings: findings.join("\n\n"), evidence: evidence.join("\n\n") };
}

/** A failure starts with the panes' screens, and ends with its cause. */
function ends(text: string): string {
  const lines = text.split("\n");
  if (lines.length <= FAILURE_LINES) return text;
  return [...lines.slice(0, FAILURE_LINES / 2), "…", ...lines.slice(-FAILURE_LINES / 2)].join("\n");
}
