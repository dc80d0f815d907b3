import type { Caller } from "../../platform/context.ts";
import { AgentgridError, messageOf } from "../../platform/errors.ts";
import { unlessMissing } from "../../platform/files.ts";
import { dirname } from "../../platform/paths.ts";
import { outputOf } from "../../platform/programs.ts";
import { throwIfStopped, UNCHANGED } from "./releases.ts";

export interface Replacement {
  path: string;
  version: string;
  /** Downloads the new program, gzipped. It is called only once the destination is known to be writable. */
  fetch(): Promise<Blob>;
}

function openTemporary(temporary: string): Deno.FsFile {
  try {
    return Deno.openSync(temporary, { createNew: true, write: true, mode: 0o755 });
  } catch (error) {
    throw new AgentgridError("not_writable", `Cannot write to ${dirname(temporary)}: ${messageOf(error)}`, {
      hint: "Run the update as the owner of that folder, or install a copy of your own with install.sh.",
    });
  }
}

async function writeTemporary(temporary: string, fetch: Replacement["fetch"]): Promise<void> {
  using file = openTemporary(temporary);
  const unpacked = (await fetch()).stream().pipeThrough(new DecompressionStream("gzip"));
  // `file.writable` holds back the last bytes until it is closed, and a closed file cannot be synced.
  await Deno.writeFile(temporary, unpacked).catch((error) => {
    throw new AgentgridError("bad_release", `Could not unpack the release: ${messageOf(error)}`, {
      hint: UNCHANGED,
    });
  });
  file.syncSync();
}

/** Replaces the program in one rename, after checking that the new one runs. Running processes are not affected. */
export async function replaceProgram(caller: Caller, { path, version, fetch }: Replacement): Promise<void> {
  const temporary = `${dirname(path)}/.agentgrid-update.${crypto.randomUUID()}`;
  try {
    await writeTemporary(temporary, fetch);
    Deno.chmodSync(temporary, 0o755);
    const answer = await outputOf([temporary, "--version"], { env: caller.env, limitMs: 60_000 });
    throwIfStopped(caller);
    if (answer?.trim() !== `agentgrid ${version}`) {
      throw new AgentgridError("bad_release", `The new program does not run here as agentgrid ${version}`, {
        hint: UNCHANGED,
      });
    }
    Deno.renameSync(temporary, path);
  } finally {
    unlessMissing(() => Deno.removeSync(temporary));
  }
}
