// What `agentgrid/sdk` exports. Its types are in sdk/index.d.ts.
import type * as Sdk from "../../../sdk/index.d.ts";
import { type NetworkAgent, readAgent } from "../../network/agents/config.ts";
import { tool } from "../../network/agents/custom_tools.ts";
import { runAgents } from "../../network/agents/run.ts";
import { foldName, NAME } from "../../network/protocol.ts";
import { createContext } from "../../platform/context.ts";
import { Fields } from "../../platform/fields.ts";
import { write } from "../command/terminal.ts";
import { printable } from "../render.ts";
import { lineFor } from "./events.ts";
import { ToolServer } from "./tool_server.ts";

function agentFrom(config: Sdk.AgentConfig): NetworkAgent {
  const fields = new Fields(config, { name: "The agent's config", lineOf: () => undefined });
  const name = foldName(fields.text("name") ?? "").replace(/[^\p{L}\p{M}\p{N}_-]+/gu, "-").replace(/^[-_]+|-$/g, "");
  if (!NAME.test(name)) throw fields.fault("name", "is needed, and has up to 64 letters and digits");
  const root = Deno.cwd();
  const folders = { tools: `${root}/tools`, skills: [`${root}/skills`], kb: [] };
  return readAgent({ name, project: "sdk", layers: [fields], root, folders, env: Deno.env.toObject() });
}

function notice(message: string): void {
  write(Deno.stderr, `agentgrid: ${printable(message)}\n`);
}

/** `command` starts agentgrid. */
export function sdkFor(command: readonly string[]): Pick<typeof Sdk, "AgentDispatcher" | "GridAgent" | "tool"> {
  class AgentDispatcher {
    readonly #agents: NetworkAgent[] = [];
    #running: { stopping: AbortController; ended: Promise<void> } | undefined;

    register(agent: Sdk.GridAgent | Sdk.AgentConfig): this {
      if (this.#running) throw new Error("Agents are registered before run()");
      this.#agents.push(agentFrom(agent instanceof GridAgent ? agent.config : agent as Sdk.AgentConfig));
      return this;
    }

    async run(options: Sdk.RunOptions = {}): Promise<void> {
      if (this.#running) throw new Error("It is running already");
      if (this.#agents.length === 0) throw new Error("No agent is registered");
      const stopping = new AbortController();
      const signal = options.signal ? AbortSignal.any([stopping.signal, options.signal]) : stopping.signal;
      this.#running = { stopping, ended: this.#serve({ ...options, signal }).finally(() => this.#running = undefined) };
      await this.#running.ended;
    }

    async stop(): Promise<void> {
      this.#running?.stopping.abort();
      // `run` has the failure, if there is one.
      await this.#running?.ended.catch(() => {});
    }

    async #serve({ port, invite, signal }: Sdk.RunOptions & { signal: AbortSignal }): Promise<void> {
      using context = createContext({
        env: Deno.env.toObject(),
        cwd: Deno.cwd(),
        signal,
        isInteractive: false,
        progress() {},
        notice,
      });
      await using tools = new ToolServer(context.cwd);
      await runAgents(context, { agents: this.#agents, teams: new Map() }, {
        command,
        port,
        invitation: invite,
        offerTools: tools.offer,
        networkTools: tools.names,
        onReady() {},
        onEvent(event): void {
          const line = lineFor(event);
          if (line?.tone === "attention") notice(line.text);
        },
      }).catch((error) => signal.aborted ? undefined : Promise.reject(error));
    }
  }

  class GridAgent {
    readonly config: Sdk.AgentConfig;
    readonly #dispatcher: AgentDispatcher;

    constructor(config: Sdk.AgentConfig) {
      this.config = config;
      this.#dispatcher = new AgentDispatcher().register(config);
    }

    run(options?: Sdk.RunOptions): Promise<void> {
      return this.#dispatcher.run(options);
    }

    stop(): Promise<void> {
      return this.#dispatcher.stop();
    }
  }

  return { AgentDispatcher, GridAgent, tool };
}
