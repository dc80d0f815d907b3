// An agent's modules of tools run in a child process, so that one that crashes or hangs takes no agent with it.
import { Client } from "@modelcontextprotocol/sdk/client";
// @ts-types="@modelcontextprotocol/sdk/server/stdio"
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types";
import { PassThrough } from "node:stream";
import { TOOL_LIMIT_MS } from "../../agents/headless.ts";
import { messageOf } from "../../platform/errors.ts";
import { brokenFile } from "../../platform/fields.ts";
import { startPiped } from "../../platform/programs.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { VERSION } from "../../platform/version.ts";
import { type ServedTool, textResult } from "./custom_tools.ts";

interface Launch {
  /** The command line that starts agentgrid. */
  command: readonly string[];
  env: Environment;
  cwd: string;
}

export class ToolModules implements AsyncDisposable {
  readonly #paths: readonly string[];
  readonly #launch: Launch;
  #running: { child: Deno.ChildProcess; client: Promise<Client> } | undefined;

  constructor(paths: readonly string[], launch: Launch) {
    this.#paths = paths;
    this.#launch = launch;
  }

  /** Throws if a module cannot be loaded. */
  async list(): Promise<ServedTool[]> {
    if (this.#paths.length === 0) return [];
    const { tools } = await this.#client().then((client) => client.listTools()).catch((error) => {
      throw brokenFile(
        messageOf(error).replace(/^MCP error -?\d+: /, "").replace(
          /^Connection closed/,
          `${this.#paths.join(", ")} ended its process`,
        ),
      );
    });
    return tools.map((definition) => ({
      definition,
      call: async (args, { signal }) => {
        try {
          const request = { name: definition.name, arguments: args };
          return await (await this.#client()).callTool(request, undefined, {
            signal,
            timeout: TOOL_LIMIT_MS,
          }) as CallToolResult;
        } catch (error) {
          return textResult(`The tool's process failed: ${messageOf(error)}`, true);
        }
      },
    }));
  }

  /** A child that has ended is started again. */
  #client(): Promise<Client> {
    if (this.#running) return this.#running.client;
    const child = startPiped([...this.#launch.command, "_tools", "--", ...this.#paths], this.#launch);
    const [input, output, writer] = [new PassThrough(), new PassThrough(), child.stdin.getWriter()];
    // The child's exit is noticed when its stdout closes.
    output.on("data", (bytes) => writer.write(bytes).catch(() => {}));
    const client = new Client({ name: "agentgrid", version: VERSION });
    child.stdout.pipeTo(new WritableStream({ write: (bytes) => void input.write(bytes) })).finally(() => {
      this.#running = undefined;
      return client.close();
    });
    // The library's client transport is CommonJS in part, and this one speaks the same lines.
    this.#running = { child, client: client.connect(new StdioServerTransport(input, output)).then(() => client) };
    return this.#running.client;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const child = this.#running?.child;
    await Promise.try(() => child?.kill("SIGKILL")).catch(() => {});
    await child?.status;
  }
}
