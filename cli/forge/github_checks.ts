// The commit statuses and check runs of a commit on GitHub.
import { type Api, unlessHidden } from "./api.ts";
import type { CiCheck } from "./forge.ts";

interface RawStatus {
  id: number;
  context: string;
  state: string;
  description: string | null;
  target_url: string | null;
}

/** A job of Actions is a check run, and has its id. */
interface RawJob {
  id: number;
  name: string;
  conclusion: string | null;
  html_url: string | null;
}

interface RawCheckRun extends RawJob {
  app: { slug?: string } | null;
  check_suite: { id: number } | null;
  output: Record<"title" | "summary" | "text", string | null>;
}

interface RawWorkflowRun {
  id: number;
  workflow_id: number;
  event: string;
  check_suite_id?: number;
}

/** Any other, such as `action_required`, waits for a person. */
const CONCLUSIONS: Readonly<Record<string, CiCheck["state"]>> = {
  success: "passed",
  neutral: "passed",
  skipped: "passed",
  failure: "failed",
  error: "failed",
  timed_out: "failed",
  cancelled: "failed",
  startup_failure: "failed",
};

function checkOfJob({ id, name, conclusion, html_url }: RawJob): CiCheck {
  const state = CONCLUSIONS[conclusion ?? ""] ?? "pending";
  return { id: `job-${id}`, name, state, url: html_url, summary: conclusion ?? "" };
}

function checkOfRun(run: RawCheckRun): CiCheck {
  const { id, app, output: { title, summary, text } } = run;
  const check = checkOfJob(run);
  return {
    ...check,
    id: app?.slug === "github-actions" ? check.id : `run-${id}`,
    summary: [title, summary, text].filter(Boolean).join("\n\n") || check.summary,
  };
}

/** A workflow starts again for one commit when its pull request is edited or reopened, and its old results stay. */
function isSuperseded({ id, workflow_id, event }: RawWorkflowRun, all: readonly RawWorkflowRun[]): boolean {
  return all.some((other) => other.workflow_id === workflow_id && other.event === event && other.id > id);
}

async function checkRunsOn(api: Api, repository: string, commit: string): Promise<CiCheck[]> {
  const workflowRuns = (): Promise<RawWorkflowRun[]> =>
    api.all(`${repository}/actions/runs?head_sha=${commit}`, "workflow_runs");
  const runs = await unlessHidden(api.all<RawCheckRun>(`${repository}/commits/${commit}/check-runs`, "check_runs"));
  if (!runs) {
    // A fine-grained token cannot be given the right to read a private repository's check runs.
    const [all, jobs]: [RawWorkflowRun[], RawJob[]] = [await workflowRuns(), []];
    for (const { id } of all.filter((run) => !isSuperseded(run, all))) {
      jobs.push(...await api.all<RawJob>(`${repository}/actions/runs/${id}/jobs`, "jobs"));
    }
    return jobs.map(checkOfJob);
  }
  // A name alone does not tell, since two workflows may each have a job of that name.
  const repeated = runs.filter((run) => runs.some(({ id, name }) => name === run.name && id > run.id));
  const all = repeated.some(({ conclusion }) => CONCLUSIONS[conclusion ?? ""] !== "passed")
    ? await unlessHidden(workflowRuns()) ?? []
    : [];
  const oldSuites = all.filter((run) => isSuperseded(run, all)).map(({ check_suite_id }) => check_suite_id);
  const replaced = repeated.filter(({ conclusion, check_suite }) =>
    conclusion === "cancelled" || (check_suite && oldSuites.includes(check_suite.id))
  );
  return runs.filter((run) => !replaced.includes(run)).map(checkOfRun);
}

/** `repository` is its path in the API. */
export async function checksOn(api: Api, repository: string, commit: string): Promise<CiCheck[]> {
  const statuses = await api.all<RawStatus>(`${repository}/commits/${commit}/status`, "statuses");
  return [
    ...statuses.map(({ id, context, state, description, target_url }) => ({
      id: `status-${id}`,
      name: context,
      state: CONCLUSIONS[state] ?? "pending",
      url: target_url,
      summary: description ?? "",
    })),
    ...await checkRunsOn(api, repository, commit),
  ];
}
