// A world in which the real agent CLIs are installed, and a scripted model answers them.
import assert from "node:assert/strict";
import { REPOSITORY, until, World } from "../../tests/support/world.ts";
import { Script } from "../models/script.ts";
import { serveModel } from "../models/server.ts";
import { AGENTS, MAIN_AGENTS, prepareHome } from "./homes.ts";

/** Starting an agent on a busy machine takes tens of seconds. */
export const PATIENCE_MS = Number(Deno.env.get("EVAL_PATIENCE_SECONDS") ?? 120) * 1000;
const PATIENCE = ["--timeout", String(PATIENCE_MS / 1000)];

export { AGENTS, ALL_AGENTS, MAIN_AGENTS } from "./homes.ts";

/** Some agents need a newer Node than agentgrid does, which `.ci/run` puts in `.ci/node`. */
const PROGRAMS = `${REPOSITORY}/evals/node_modules/.bin:${REPOSITORY}/.ci/node/bin`;

/** Shared by all stages, since compiling is much of the time that an agent written for Node takes to start. */
const NODE_COMPILE_CACHE = `${REPOSITORY}/evals/node_modules/.cache/node`;

const NODE_VERSION = parseInt(
  new TextDecoder().decode(
    new Deno.Command("node", {
      args: ["-p", "process.versions.node"],
      clearEnv: true,
      env: { PATH: `${PROGRAMS}:${Deno.env.get("PATH")}` },
    }).outputSync().stdout,
  ),
);

export class Stage extends World {
  model = new Script();
  #server = serveModel(this.model);

  constructor() {
    // Codex will not put its helpers under the system's temporary folder.
    super("/var/tmp");
    const { files, env } = prepareHome(this.home, {
      url: this.#server.url,
      trusted: this.project,
    });
    this.settings = files;
    Object.assign(this.env, env, { PATH: `${PROGRAMS}:${this.env.PATH}`, NODE_COMPILE_CACHE });
  }

  /** Only a subscriber's Claude Code takes note of when a limit ends, and goes on by itself then. */
  subscribe() {
    this.env.CLAUDE_CODE_OAUTH_TOKEN = this.env.ANTHROPIC_API_KEY;
    delete this.env.ANTHROPIC_API_KEY;
  }

  /** Opens a grid, waits until its agents are ready, and returns them. */
  async open(size, agent, ...options) {
    const { grid } = await this.json([size, agent, ...options]);
    return (await this.json(["wait", "all", "--grid", grid, ...PATIENCE]))
      .panes;
  }

  /** Sends a prompt to one pane, and returns its result with the exit code. */
  async send(pane, text, ...options) {
    const { results, code, error } = await this.attempt([
      "send",
      pane,
      "-",
      ...options,
      ...PATIENCE,
    ], { stdin: text });
    assert(results, JSON.stringify(error));
    return { ...results[0], code };
  }

  wait(pane, ...options) {
    return this.attempt(["wait", pane, ...options, ...PATIENCE]);
  }

  async status(pane) {
    return (await this.json(["status", pane])).panes[0];
  }

  async prompt(id) {
    return (await this.json(["queue", "show", id])).prompt;
  }

  /** Types as a person would, with no agentgrid command. */
  async type(pane, text) {
    await this.tmux("send-keys", "-t", pane, "-l", "--", text);
    await this.untilScreen(pane, new RegExp(RegExp.escape(text)));
  }

  /** Types a prompt and submits it. Agents take an Enter that follows typing closely for a line break. */
  async submit(pane, text) {
    await this.type(pane, text);
    const before = this.model.requests.length;
    let pressedAt = Date.now();
    await until(`the model gets "${text}"`, async () => {
      if (this.model.requests.length > before) return true;
      if (
        Date.now() - pressedAt < 400 ||
        await this.format(pane, "#{@pane_status}") === "running"
      ) return false;
      pressedAt = Date.now() + 5000;
      await this.tmux("send-keys", "-t", pane, "Enter");
    });
  }

  untilModelGets(text) {
    return until(
      `the model gets "${text}"`,
      () => this.model.promptsWith(text).length > 0,
      PATIENCE_MS,
    );
  }

  /** The model had the prompt in one request, and no conversation holds it twice. */
  assertArrivedOnce(text) {
    assert.equal(
      this.model.promptsWith(text).length,
      1,
      `requests that began with "${text}"`,
    );
    for (const { history } of this.model.requests) {
      assert(history.join().split(text).length <= 2, `"${text}" is doubled`);
    }
  }

  exists(name) {
    return Array.from(Deno.readDirSync(this.project)).some((entry) => entry.name === name);
  }

  /** The process that a pane's wrapper started. */
  async pidOf(pane) {
    const wrapper = Number(await this.format(pane, "#{pane_pid}"));
    return (await this.processes()).find(({ parent }) => parent === wrapper)
      .pid;
  }

  async watchers() {
    return (await this.processes()).filter(({ command }) => /^\S*(deno|agentgrid) (.* )?_watch$/.test(command));
  }

  untilNoWatcher() {
    return until(
      "no process of ours runs",
      async () => (await this.watchers()).length === 0,
    );
  }

  /** What a failed task leaves to go on. */
  async report() {
    const { stdout } = await this.run(["status", "--explain"]);
    const panes = stdout.match(/%\d+/g) ?? [];
    const screens = await Promise.all(
      panes.map((pane) => this.tmux("capture-pane", "-p", "-t", pane).catch(String)),
    );
    const log = await Deno.readTextFile(`${this.state}/logs/watcher.log`).catch(
      () => "",
    );
    const queue = (await this.run(["queue", "list", "--all"])).stdout;
    return [
      stdout,
      queue,
      ...screens.map((screen) => screen.replace(/\n\s*\n/g, "\n")),
      log,
    ].join("\n");
  }

  async [Symbol.asyncDispose]() {
    await super[Symbol.asyncDispose]();
    await this.#server.stop();
  }
}

/** A golden task, run on a stage of its own for each of some agents. */
export function golden(
  name,
  task,
  agents = MAIN_AGENTS,
  { ignore = false } = {},
) {
  for (const agent of agents) {
    const node = AGENTS[agent.replace(/-acp$/, "")]?.node ?? 0;
    const lacksNode = node > NODE_VERSION;
    const title = `${agent}: ${name}${lacksNode ? ` (skipped: it needs Node ${node})` : ""}`;
    Deno.test({
      name: title,
      ignore: ignore || lacksNode,
      sanitizeOps: false,
      sanitizeResources: false,
    }, async () => {
      await using stage = new Stage();
      try {
        await task(stage, agent);
      } catch (error) {
        throw new Error(await stage.report(), { cause: error });
      }
    });
  }
}
