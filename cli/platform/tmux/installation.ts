import { AgentgridError } from "../errors.ts";
import { findProgram } from "../files.ts";
import type { Environment } from "../state_folder.ts";

const OLDEST = { major: 3, minor: 2 };

const INSTALLERS: readonly (readonly [manager: string, ...args: string[]])[] = [
  ["apt-get", "install", "-y", "tmux"],
  ["dnf", "install", "-y", "tmux"],
  ["yum", "install", "-y", "tmux"],
  ["pacman", "-S", "--noconfirm", "tmux"],
  ["zypper", "install", "-y", "tmux"],
  ["apk", "add", "tmux"],
  ["brew", "install", "tmux"],
  ["port", "install", "tmux"],
];

/** tmux is missing or too old. `install` is the command that installs it on this system. */
export class TmuxUnusableError extends AgentgridError {
  readonly install: string[];

  constructor(env: Environment, foundVersion?: string) {
    const install = installCommand(env);
    const needed = `agentgrid needs tmux ${OLDEST.major}.${OLDEST.minor} or later`;
    super(
      foundVersion ? "tmux_too_old" : "tmux_missing",
      foundVersion ? `tmux ${foundVersion} is too old: ${needed}` : `tmux is not installed: ${needed}`,
      { hint: `Install it with: ${install.join(" ")}` },
    );
    this.install = install;
  }
}

function installCommand(env: Environment): string[] {
  const searchPath = `${env.PATH}:/usr/bin:/sbin:/opt/homebrew/bin:/usr/local/bin`;
  const found = INSTALLERS.find(([manager]) => findProgram(manager, searchPath, "/"));
  const command = [...found ?? ["brew", "install", "tmux"]];
  return command[0] === "brew" || Deno.uid() === 0 ? command : ["sudo", ...command];
}

/** Versions without a number, such as `master`, are development builds and so new enough. */
export function isSupported(version: string): boolean {
  const [, major, minor] = /(\d+)\.(\d+)/.exec(version) ?? [];
  if (major === undefined) return true;
  return Number(major) > OLDEST.major || (Number(major) === OLDEST.major && Number(minor) >= OLDEST.minor);
}
