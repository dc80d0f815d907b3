// The user's git hooks. They are looked up in one work tree, so that they can run in another whose own hooks are not
// trusted.
import { findProgram } from "../files.ts";
import { absolute } from "../paths.ts";
import { shellLine } from "../shell.ts";
import type { Git } from "./client.ts";

export class Hooks {
  /** Absolute, also where `core.hooksPath` is not. */
  readonly folder: string;
  /** The events for which the settings name a command, as newer releases of git allow. */
  readonly #configured: readonly string[];

  private constructor(folder: string, configured: readonly string[]) {
    this.folder = folder;
    this.#configured = configured;
  }

  static async of(git: Git): Promise<Hooks> {
    const [folder, events] = await Promise.all([
      git.line(["rev-parse", "--git-path", "hooks"]),
      git.attempt(["config", "--get-regexp", "^hook\\..*\\.event$"]),
    ]);
    return new Hooks(absolute(folder.replace(/^\.\//, ""), git.folder), events.stdout.match(/\S+$/gm) ?? []);
  }

  fileOf(name: string): string | undefined {
    return findProgram(`${this.folder}/${name}`, "", "/");
  }

  has(name: string): boolean {
    return this.#configured.includes(name) || this.fileOf(name) !== undefined;
  }

  /** The shell line that runs a hook from the top of a work tree. */
  lineFor(name: string, args: readonly string[] = []): string {
    const input = name === "pre-push" ? ["--to-stdin=/dev/stdin"] : [];
    const runner = this.#configured.includes(name)
      ? ["git", "-c", `core.hooksPath=${this.folder}`, "hook", "run", "--ignore-missing", ...input, name, "--"]
      : [`${this.folder}/${name}`];
    return shellLine([...runner, ...args]);
  }
}
