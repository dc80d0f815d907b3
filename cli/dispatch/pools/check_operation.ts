// `hosts check`: whether each host answers, and whether a job goes through it, or through Kubernetes or E2B.
import * as z from "zod/mini";
import { hostStatusAfter } from "../../hosts/all_hosts.ts";
import { callHost } from "../../hosts/call.ts";
import { type HostStatus, presentHostErrors } from "../../hosts/host_status.ts";
import { type Host, hostNamed, NO_HOSTS, readHosts } from "../../hosts/hosts.ts";
import type { Context } from "../../platform/context.ts";
import { asAgentgridError, type ErrorReport, EXIT } from "../../platform/errors.ts";
import { makeFolder } from "../../platform/files.ts";
import { Git } from "../../platform/git/client.ts";
import { scratchCommit } from "../../platform/git/merges.ts";
import { lock } from "../../platform/locks.ts";
import { defineOperation, described, optionalText } from "../../platform/operation.ts";
import { VERSION } from "../../platform/version.ts";
import type { Cell } from "../../platform/view.ts";
import { agentLineOf } from "../../pools/agent_line.ts";
import { gitForJobs } from "../../pools/job_refs.ts";
import { SERVICES } from "../../pools/names.ts";
import type { AgentLine } from "../../pools/protocol.ts";
import { tryPool } from "../../pools/trial.ts";
import { loadConfig } from "../../settings/config.ts";
import { agentsIn } from "../../terminal/windows/agent_lists.ts";
import type { Finding } from "../preflight/finding.ts";

interface JobCheck {
  passed: boolean;
  duration_ms: number;
  /** What would keep the agents that were named from working there. */
  findings: Finding[];
  error?: ErrorReport;
}

interface Checked extends HostStatus {
  target: string;
  version: string | null;
  tmux: string | null;
  latency_ms: number | null;
  /** Null if it was not tried. */
  job: JobCheck | null;
}

type Sample = { repository: string; commit: string; agents: readonly AgentLine[] };

const UNKNOWN = { version: null, tmux: null, latency_ms: null, job: null };

async function ping(context: Context, host: Host, isOneOfMany: boolean): Promise<Checked> {
  const { name, target } = host;
  const startedAt = Date.now();
  try {
    const call = { operation: "ping", input: { tmux: true }, changes: false, isOneOfMany };
    const { version, result: { tmux } } = await callHost<{ tmux: string }>(context, host, call);
    const latency_ms = isOneOfMany ? Date.now() - startedAt : null;
    return { name, status: "up", target, version, tmux, latency_ms, job: null };
  } catch (error) {
    return { ...hostStatusAfter(name, error), target, ...UNKNOWN };
  }
}

/** A repository with one empty commit, so that none of the user's code is sent. */
async function emptyRepository(context: Context): Promise<Omit<Sample, "agents">> {
  const folder = `${context.state.root}/pools`;
  context.state.create();
  makeFolder(folder);
  using _lock = await lock(context.state.lockFile("caches"), context.signal);
  await new Git(context, folder).run(["init", "-q", "--bare", "--template=", "--object-format=sha1", "empty.git"]);
  const repository = Deno.realPathSync(`${folder}/empty.git`);
  const git = gitForJobs(context, repository);
  return { repository, commit: await scratchCommit(git, await git.line(["mktree"], { input: "" }), []) };
}

async function withJob(context: Context, checked: Checked, sample: () => Promise<Sample>): Promise<Checked> {
  const startedAt = Date.now();
  try {
    const { version, findings } = await tryPool(context, checked.name, await sample());
    const passed = !findings.some(({ level }) => level === "refuse");
    return { ...checked, version, job: { passed, duration_ms: Date.now() - startedAt, findings } };
  } catch (thrown) {
    context.signal.throwIfAborted();
    const error = asAgentgridError(thrown).toJSON();
    return { ...checked, job: { passed: false, duration_ms: Date.now() - startedAt, findings: [], error } };
  }
}

function presentJob({ name, job, error }: Checked): Cell[] {
  const troubles = [...job?.error && !error ? [job.error] : [], ...job?.findings ?? []];
  return troubles.flatMap(({ message, hint }): Cell[] => [
    { text: `On ${name}: ${message}`, tone: job?.passed ? "attention" : "bad" },
    { text: `  ${hint}`, tone: "quiet" },
  ]);
}

export default defineOperation({
  effect: "read",
  details:
    "It also sends each a job with no files, as `dispatch --on` would. In a terminal, ssh may ask for a password " +
    "or about a host key. It exits with 1 unless all are up and their jobs pass.",
  input: z.object({
    name: optionalText("A host, `kubernetes` or `e2b` (default: all hosts)"),
    agents: described(
      z.optional(z.array(z.string())),
      "Also see whether these agents are installed and logged in there",
    ),
  }),
  needsCleanUp: true,
  commandLine: { arguments: ["name"], examples: ["hosts check kubernetes --agents claude"] },

  async run(context, input): Promise<{ hosts: Checked[]; exit_code: number }> {
    const known = readHosts(context);
    const service = SERVICES.find((name) =>
      name === input.name?.trim().toLowerCase() && !known.some((host) => host.name === name)
    );
    const chosen = service ? [] : input.name === undefined ? known : [hostNamed(known, input.name)];
    const declarations = input.agents ? (await loadConfig(context)).declarations : [];
    const agents = agentsIn(input.agents ?? []).map((line) => agentLineOf(line, declarations, "edits"));
    let made: Promise<Sample> | undefined;
    const sample = (): Promise<Sample> => made ??= emptyRepository(context).then((empty) => ({ ...empty, agents }));

    const pinged = await Promise.all(chosen.map((host) => ping(context, host, true)));
    // Hosts that need an interactive login are retried one at a time, since they share the terminal.
    for (const [at, host] of chosen.entries()) {
      if (context.isInteractive && pinged[at]?.error?.code === "host_login") {
        pinged[at] = await ping(context, host, false);
      }
    }
    const hosts = await Promise.all(pinged.map((one) => one.status === "up" ? withJob(context, one, sample) : one));
    if (service) {
      const tried = await withJob(context, { name: service, status: "up", target: service, ...UNKNOWN }, sample);
      hosts.push(tried.job?.error ? { ...tried, status: "down", error: tried.job.error } : tried);
    }
    const isSound = hosts.every(({ status, job }) => status === "up" && job?.passed);
    return { hosts, exit_code: isSound ? EXIT.ok : EXIT.failed };
  },
  present: ({ hosts }) =>
    hosts.length === 0 ? [NO_HOSTS] : [
      {
        columns: ["Name", "Status", "agentgrid", "tmux", "Took", "Jobs", "Target"],
        rows: hosts.map(({ name, status, version, tmux, latency_ms: took, job, target }) => [
          name,
          { text: status, tone: status === "up" ? "good" : "bad" },
          version && version !== VERSION ? { text: `${version} (${VERSION} here)`, tone: "attention" } : version ?? "",
          tmux ?? "",
          took === null ? "" : `${took} ms`,
          job ? { text: job.passed ? "work" : "fail", tone: job.passed ? "good" : "bad" } : "",
          target,
        ]),
      },
      ...presentHostErrors(hosts),
      ...hosts.flatMap(presentJob),
    ],
  exitCode: ({ exit_code }) => exit_code,
});
