import type { Context } from "../platform/context.ts";
import { type AgentgridError, asAgentgridError, type ErrorReport } from "../platform/errors.ts";
import { makeScratchFolder } from "../platform/scratch_folder.ts";
import { type Backend, backendOf } from "./backend.ts";
import type { Downloads } from "./download.ts";
import type { Sandbox, Variables } from "./sandbox.ts";
import { Tail } from "./tail.ts";
import { listTree, type Tree } from "./upload.ts";

/** How much of each stream is kept for the result. Live output has no limit. */
const KEPT_BYTES = 1024 * 1024;

export interface Job {
  backend: Backend;
  line: string;
  variables: Variables;
  upload: string | undefined;
  download: readonly string[];
  downloadTo: string | undefined;
}

export interface Outcome {
  backend: Backend["name"];
  sandbox_id: string;
  exit_code: number;
  stdout: string;
  stderr: string;
  boot_ms: number;
  duration_ms: number;
  /** Bytes missing from the start of each stream. */
  truncated?: { stdout: number; stderr: number };
  downloads?: Downloads;
  error?: ErrorReport;
}

async function start(
  context: Context,
  backend: Backend,
  { scratch, tree }: { scratch: string; tree?: Tree },
): Promise<Sandbox> {
  if (backend.name === "e2b") return await (await import("./e2b.ts")).startE2b(context, backend);
  return await (await import("./local.ts")).startLocal(context, { ...backend, scratch, uploaded: tree?.root });
}

function since(start: number): number {
  return Math.round(performance.now() - start);
}

/**
 * Starts a sandbox, runs a job and destroys it. After boot, a failure is part of the outcome, so that no output is
 * lost.
 */
export async function runInSandbox(context: Context, job: Job): Promise<Outcome> {
  const transfer = job.download.length > 0 ? await import("./download.ts") : undefined;
  const request = transfer?.requestOf(context, job.download, job.downloadTo);
  await using scratch = await makeScratchFolder(context);
  const tree = job.upload === undefined ? undefined : await listTree(context, job.upload, scratch.path);
  if (tree?.entries.length === 0) context.notice?.(`Nothing to upload: ${tree.root} is empty, or git ignores it all`);

  context.progress("Starting the sandbox");
  const bootedFrom = performance.now();
  const sandbox = await start(context, job.backend, { scratch: scratch.path, tree });
  const measured = { exit_code: 0, boot_ms: since(bootedFrom), duration_ms: 0 };
  const kept = { stdout: new Tail(KEPT_BYTES), stderr: new Tail(KEPT_BYTES) };
  let downloads: Downloads | undefined;
  let failure: AgentgridError | undefined;
  try {
    if (tree?.entries.length) {
      context.progress("Uploading");
      await sandbox.upload(tree);
    }
    context.progress("");
    const ranFrom = performance.now();
    measured.exit_code = await sandbox.run(job.line, job.variables, (stream, bytes) => {
      kept[stream].add(bytes);
      return context.output?.(stream, bytes);
    }).finally(() => measured.duration_ms = since(ranFrom));
    // No progress is shown from here on: it would wipe a last line of output that has no line end.
    if (transfer && request) {
      downloads = await transfer.download(context, sandbox, { ...request, scratch: scratch.path });
      failure = transfer.failureOf(downloads);
    }
  } catch (error) {
    failure = asAgentgridError(error);
  }
  const leak = await sandbox.destroy().catch(asAgentgridError);
  // Notices come after the sandbox is destroyed, since writing one can block on a slow reader.
  if (transfer && downloads) transfer.noticesOf(downloads).forEach((notice) => context.notice?.(notice));
  if (leak && failure) context.notice?.(failure.message);

  const error = leak || failure;
  const truncated = { stdout: kept.stdout.dropped, stderr: kept.stderr.dropped };
  return {
    backend: job.backend.name,
    sandbox_id: sandbox.id,
    exit_code: measured.exit_code || ((failure ?? error)?.exitCode ?? 0),
    stdout: kept.stdout.text,
    stderr: kept.stderr.text,
    boot_ms: measured.boot_ms,
    duration_ms: measured.duration_ms,
    ...(truncated.stdout + truncated.stderr > 0 && { truncated }),
    ...(downloads && { downloads }),
    ...(error && { error: error.toJSON() }),
  };
}

/** Runs a line on a copy of a folder, for as long as the caller's signal allows. All output is in the outcome's stdout. */
export function runLineOn(
  context: Context,
  folder: string,
  { line, ...choice }: { line: string; network: boolean; backend?: Backend["name"] },
): Promise<Outcome> {
  return runInSandbox(Object.create(context, { output: { value: undefined } }), {
    backend: backendOf(context, choice),
    line: `exec 2>&1; ${line}`,
    variables: {},
    upload: folder,
    download: [],
    downloadTo: undefined,
  });
}
