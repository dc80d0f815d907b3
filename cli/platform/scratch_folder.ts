import type { Caller } from "./context.ts";
import { AgentgridError, messageOf } from "./errors.ts";
import { namesIn, statOf } from "./files.ts";
import { lock, tryLock } from "./locks.ts";
import { absolute } from "./paths.ts";

const PREFIX = "agentgrid-scratch-";

export interface ScratchFolder extends AsyncDisposable {
  path: string;
}

async function removeFolder(path: string): Promise<void> {
  try {
    await Deno.remove(path, { recursive: true });
  } catch {
    // Programs leave folders that nobody may write to, such as Go's module cache.
    await new Deno.Command("/bin/chmod", { args: ["-R", "u+rwx", path] }).output();
    await Deno.remove(path, { recursive: true });
  }
}

async function removeIfAbandoned(path: string): Promise<void> {
  const info = await Deno.lstat(path);
  if (!info.isDirectory || info.uid !== Deno.uid() || !statOf(`${path}/lock`)) return;
  using held = tryLock(`${path}/lock`);
  if (held) await removeFolder(path);
}

/** A private temporary folder. One that a killed process left behind is removed when the next is made. */
export async function makeScratchFolder({ env, cwd }: Caller, within?: string): Promise<ScratchFolder> {
  const parent = within ?? absolute(env.TMPDIR || "/tmp", cwd);
  const made = await Deno.makeTempDir({ dir: parent, prefix: PREFIX }).catch((error) => {
    if (within) throw error;
    throw new AgentgridError("no_temporary_folder", `Cannot make a folder in ${parent}: ${messageOf(error)}`, {
      hint: "Set TMPDIR to a folder that is yours to write.",
    });
  });
  const path = Deno.realPathSync(made);
  // The lock file is renamed only once it is held, so that a new folder never looks abandoned.
  const held = await lock(`${path}/lock.new`);
  Deno.renameSync(`${path}/lock.new`, `${path}/lock`);
  const others = namesIn(parent).filter((name) => name.startsWith(PREFIX));
  await Promise.allSettled(others.map((name) => removeIfAbandoned(`${parent}/${name}`)));
  return {
    path,
    async [Symbol.asyncDispose]() {
      using _held = held;
      await removeFolder(path);
    },
  };
}
