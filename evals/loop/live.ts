// What a built checkout really offers.
import { readdirSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client";
// @ts-types="@modelcontextprotocol/sdk/client/stdio"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

export interface LiveCommand {
  names: readonly string[];
  flags: readonly string[];
  /** From its first plain word on, the flags are another program's. */
  takesProgram: boolean;
}

export interface Live {
  commands: readonly LiveCommand[];
  tools: readonly { name: string; keys: readonly string[] }[];
  /** Error codes, kinds of things, and the keys of results and settings. */
  sourceWords: readonly string[];
  /** What docs/commands.md should hold. */
  reference: string;
}

/** The names of the properties in a JSON schema, at any depth. */
function keysIn(schema: unknown): string[] {
  if (typeof schema !== "object" || schema === null) return [];
  return [
    ...Object.keys((schema as { properties?: object }).properties ?? {}),
    ...Object.values(schema).flatMap(keysIn),
  ];
}

async function liveTools(root: string): Promise<Live["tools"]> {
  const home = Deno.makeTempDirSync({ prefix: "agentgrid-live-" });
  const client = new Client({ name: "agentgrid-improve", version: "1" });
  try {
    const server = { command: `${root}/dist/agentgrid-mcp`, args: ["--toolsets", "all"], cwd: home };
    await client.connect(new StdioClientTransport({ ...server, env: { HOME: home, TMUX_TMPDIR: home } }));
    const { tools } = await client.listTools();
    return tools.map(({ name, inputSchema, outputSchema }) => ({ name, keys: keysIn([inputSchema, outputSchema]) }));
  } finally {
    await client.close();
    Deno.removeSync(home, { recursive: true });
  }
}

function sourceWords(root: string): string[] {
  return readdirSync(`${root}/cli`, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"))
    .flatMap((
      name,
    ) => [
      ...Deno.readTextFileSync(`${root}/cli/${name}`).matchAll(
        /(?<=(?:AgentgridError|refusal|super)\(\s*"|\.text\("|\btype: ")\w+|\b[a-z]+_\w+(?=\??:)|(?<=_CODES = .*")\w+(?=")/g,
      ),
    ])
    .map(([word]) => word);
}

export async function liveSurface(root: string): Promise<Live> {
  const load = (name: string) => import(pathToFileURL(`${root}/cli/surfaces/command/${name}`).href);
  const { COMMANDS }: typeof import("../../cli/surfaces/command/commands.ts") = await load("commands.ts");
  const { allParametersOf }: typeof import("../../cli/surfaces/command/parameters.ts") = await load("parameters.ts");
  const { reference }: typeof import("../../cli/surfaces/command/reference.ts") = await load("reference.ts");
  const commands = COMMANDS.filter(({ group }) => group).map(async (entry) => {
    const parameters = allParametersOf(await entry.load());
    return {
      names: entry.names,
      flags: parameters.filter(({ place }) => place === "flag").map(({ flag }) => flag),
      takesProgram: parameters.some(({ place }) => place === "program"),
    };
  });
  return {
    commands: await Promise.all(commands),
    tools: await liveTools(root),
    sourceWords: sourceWords(root),
    reference: await reference(),
  };
}
