import type { Context } from "../platform/context.ts";
import { realPathOf } from "../platform/files.ts";
import { projectOf, repositoryOf } from "../platform/git/repository.ts";
import { absolute } from "../platform/paths.ts";

/** The folders that a confined command may write to. */
export interface Folders {
  work: string;
  home: string;
  tmp: string;
}

export interface Policy {
  folders: Folders;
  /** Real paths to keep out of sight even if they lie in a system folder. */
  hidden: readonly string[];
  hasNetwork: boolean;
}

/** The program's arguments, and the paths by which the command knows its folders. */
export interface Plan {
  args: string[];
  inside: Folders;
}

/** For a program that works in place, and sees each path where it really is. It always has the network. */
export interface WorkerPolicy {
  /** Each is an empty folder of its own where the system can give it one. */
  scratch: readonly string[];
  hidden: readonly string[];
  readable: readonly string[];
  writable: readonly string[];
  /** Paths inside writable folders that stay as they are. */
  fixed: readonly string[];
  /** Files that show at another path. */
  shared: readonly { from: string; to: string; isWritable: boolean }[];
}

/** One system's way to confine a command. */
export interface Confinement {
  program: string;
  /** What to do when the program is missing, and when it cannot start a sandbox. */
  hints: { missing: string; refused: string };
  /** The same for a program that works in place, which E2B cannot run. */
  workerHints: { missing: string; refused: string };
  plan(policy: Policy): Plan;
  planWorker(policy: WorkerPolicy): string[];
  /** It can give a program empty folders, and show a file at another path. */
  hasMounts: boolean;
}

/** Ignores a path that we may not access, as after `su`, since the command cannot access it either. */
function ifReachable(find: () => string | undefined): string | undefined {
  try {
    return find();
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return undefined;
    throw error;
  }
}

/** The work tree around a folder, and its git folder. Outside a repository, nothing tells a project from the system. */
function repositoryAround(folder: string | undefined): string[] {
  const repository = folder && ifReachable(() => repositoryOf(folder));
  return repository ? [projectOf(folder), repository] : [];
}

/** The user's own places, and the sockets through which a command could have another process act for it. */
export function privatePaths({ env, cwd, state }: Context, uploaded: string | undefined): string[] {
  const paths = [
    env.HOME,
    state.root,
    uploaded,
    ...[cwd, uploaded].flatMap(repositoryAround),
    env.TMPDIR,
    env.XDG_RUNTIME_DIR,
    env.TMUX?.replace(/,\d+,-?\d+$/, ""),
    `${env.TMUX_TMPDIR || "/tmp"}/tmux-${Deno.uid()}`,
    env.SSH_AUTH_SOCK,
    /^unix:\/\/(.+)/.exec(env.DOCKER_HOST ?? "")?.[1],
  ];
  return paths.flatMap((path) => (path && ifReachable(() => realPathOf(absolute(path, cwd)))) || []);
}
