import assert from "node:assert/strict";
import { installed } from "./programs.ts";
import { until } from "./world.ts";

/** A real terminal with a shell in it: the one pane of a second private tmux server. */
export class Terminal {
  #world;

  static async open(world, { width = 120, height = 40, env = {} } = {}) {
    const terminal = new Terminal();
    terminal.#world = world;
    const variables = Object.entries({ PS1: "ready> ", ...env }).map(([name, value]) => `${name}=${value}`);
    await terminal.#tmux(
      "-f",
      "/dev/null",
      "new-session",
      "-d",
      "-x",
      `${width}`,
      "-y",
      `${height}`,
      "-c",
      world.project,
      "env",
      "-u",
      "TMUX",
      "-u",
      "TMUX_PANE",
      ...variables,
      "/bin/sh",
      ";",
      "set",
      "-g",
      "status",
      "off",
    );
    await terminal.resize(width, height);
    await terminal.untilScreen(/ready>/);
    return terminal;
  }

  async #tmux(...args) {
    const { code, stdout, stderr } = await this.#world.spawn(installed("tmux"), ["-u", "-L", "terminal", ...args])
      .finished;
    assert.equal(code, 0, stderr);
    return stdout;
  }

  type(text) {
    return this.#tmux("send-keys", "-l", "--", text);
  }

  enter(line) {
    return this.type(`${line}\r`);
  }

  /** Runs a command to its end, and returns its exit code. */
  async run(command) {
    const mark = crypto.randomUUID().slice(0, 6);
    await this.enter(`${command}; echo ${mark}=$?`);
    return Number((await this.untilScreen(new RegExp(`${mark}=(\\d+)`)))[1]);
  }

  resize(width, height) {
    return this.#tmux("resize-window", "-x", `${width}`, "-y", `${height}`);
  }

  screen(...flags) {
    return this.#tmux("capture-pane", "-p", ...flags);
  }

  async untilScreen(pattern, ...flags) {
    let screen;
    try {
      return await until(
        `the terminal shows ${pattern}`,
        async () => pattern.exec(screen = await this.screen(...flags)),
      );
    } catch (error) {
      assert.fail(`${error.message}\n${screen?.trimEnd()}`);
    }
  }

  /** The pane that a client of the world's server shows; empty while none is attached. */
  async shownPane() {
    return (await this.#world.spawn("tmux", ["list-clients", "-F", "#{pane_id}"]).finished).stdout.trim();
  }

  async [Symbol.asyncDispose]() {
    await this.#tmux("kill-server");
  }
}
