import type { Context } from "../../platform/context.ts";
import { absolute } from "../../platform/paths.ts";
import { realPathOf } from "./paths.ts";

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

/** One system's way to confine a command. */
export interface Confinement {
  program: string;
  /** What to do when the program is missing, and when it cannot start a sandbox. */
  hints: { missing: string; refused: string };
  plan(policy: Policy): Plan;
}

/** The user's own places, and the sockets through which a command could have another process act for it. */
export function privatePaths({ env, cwd, state }: Context, uploaded: string | undefined): string[] {
  const paths = [
    env.HOME,
    state.root,
    uploaded,
    env.TMPDIR,
    env.XDG_RUNTIME_DIR,
    env.TMUX?.replace(/,\d+,-?\d+$/, ""),
    `${env.TMUX_TMPDIR || "/tmp"}/tmux-${Deno.uid()}`,
    env.SSH_AUTH_SOCK,
    /^unix:\/\/(.+)/.exec(env.DOCKER_HOST ?? "")?.[1],
  ];
  return paths.flatMap((path) => {
    try {
      return (path && realPathOf(absolute(path, cwd))) || [];
    } catch (error) {
      // What we may not reach, as after `su`, the command may not either.
      if (error instanceof Deno.errors.PermissionDenied) return [];
      throw error;
    }
  });
}
