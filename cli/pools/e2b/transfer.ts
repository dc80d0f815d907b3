// The git objects that go to a sandbox and come back from it, as files.
import type { Context } from "../../platform/context.ts";
import { classifyFileError } from "../../platform/errors.ts";
import { readText, replaceFile } from "../../platform/files.ts";
import type { Git } from "../../platform/git/client.ts";
import { gitForJobs, JobRemote } from "../job_refs.ts";
import { reportRef } from "../pool.ts";
import { HISTORY_DEPTH } from "../protocol.ts";

/**
 * Packs a request with its recent history, since each sandbox starts empty. A bundle cannot hold a history that is cut
 * short. `shallow` lists the commits at which this one is.
 */
export async function packRequest(
  git: Git,
  request: string,
  folder: string,
): Promise<{ path: string; shallow: string[] }> {
  const tips = await git.lines(["rev-parse", `${request}^@`]);
  const histories = await Promise.all(
    tips.map((tip) => git.lines(["rev-list", "--parents", `-${HISTORY_DEPTH}`, tip])),
  );
  const parentsOf = new Map(histories.flat().map((line) => line.split(" ")).map(([id = "", ...rest]) => [id, rest]));
  const own = readText(`${git.folder}/shallow`) ?? "";
  const shallow = [...parentsOf].filter(([id, parents]) => own.includes(id) || parents.some((id) => !parentsOf.has(id)))
    .map(([id]) => id);
  const input = [...shallow.map((id) => `--shallow ${id}`), request, ""].join("\n");
  // Git drafts a pack among the repository's objects, and could not rename it to another file system.
  const env = { GIT_OBJECT_DIRECTORY: `${folder}/objects`, GIT_ALTERNATE_OBJECT_DIRECTORIES: objectsOf(git) };
  Deno.mkdirSync(env.GIT_OBJECT_DIRECTORY);
  const packing = ["pack-objects", "-q", "--revs", "--delta-base-offset", `${folder}/request`];
  const name = await git.line(packing, { input, env, config: ["pack.packSizeLimit=0"] });
  return { path: `${folder}/request-${name}.pack`, shallow };
}

/** Quoted, since git would split a path at a colon. */
function objectsOf(git: Git): string {
  return `"${git.folder.replace(/["\\]/g, "\\$&")}/objects"`;
}

/**
 * Fetches a job's report from the file `report.bundle` in `folder`. Git before 2.46 checks no object of a bundle, so
 * that is opened in a scratch repository, and fetched from there. One that cannot be opened moves nothing.
 */
export async function fetchBundle(
  context: Context,
  git: Git,
  { id, folder, format }: { id: string; folder: string; format: string },
): Promise<void> {
  const scratch = gitForJobs(context, folder);
  await scratch.run(["init", "-q", "--bare", "--template=", `--object-format=${format}`]);
  replaceFile(`${folder}/objects/info/alternates`, `${objectsOf(git)}\n`);
  const shallow = readText(`${git.folder}/shallow`);
  if (shallow) replaceFile(`${folder}/shallow`, shallow);
  const opened = await scratch.attempt([
    "fetch",
    "-q",
    "--no-tags",
    "./report.bundle",
    `${reportRef(id)}:${reportRef(id)}`,
  ]);
  if (opened.code === 0) await new JobRemote(git, folder).fetchReports([id]);
  else if (classifyFileError(opened.stderr)) throw scratch.failure(opened);
}
