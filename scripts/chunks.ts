// esbuild makes a chunk for each set of commands that share some code, and Deno pays for every chunk that it loads.
// So a command that needs part of a tier is made to import all of it, which keeps each tier in one chunk.
import type { Metafile, Plugin } from "esbuild";

const MAIN = "cli/main.ts";

/** Each tier is the modules that one of these files imports, except those in an earlier tier. */
const TIER_ROOTS = [
  MAIN,
  "cli/terminal/status/status_operation.ts",
  // Both the adapters and `save` import this, and neither should have to load the other.
  "cli/agents/modes.ts",
  // Likewise the adapters, and the code that prints any result for people.
  "cli/platform/text_width.ts",
  "cli/agents/registry.ts",
  "cli/terminal/delivery/send_operation.ts",
  "cli/restore/save_operation.ts",
  "cli/grids/create_operation.ts",
  "cli/restore/restore_operation.ts",
];

export function keepTiersWhole({ inputs }: Metafile, root: string): Plugin {
  const importsOf = (path: string, kind: string): string[] =>
    inputs[path]?.imports.filter((one) => one.kind === kind && !one.external).map((one) => one.path) ?? [];
  function reachOf(paths: readonly string[]): Set<string> {
    const reach = new Set(paths);
    for (const path of reach) importsOf(path, "import-statement").forEach((next) => reach.add(next));
    return reach;
  }

  const entries = new Set(Object.keys(inputs).flatMap((path) => importsOf(path, "dynamic-import")));
  const isOwn = (path: string): boolean => /^cli\/.*\.ts$/.test(path) && path !== MAIN;
  const tiers = TIER_ROOTS.map((path, at) =>
    [...reachOf([path]).difference(reachOf(TIER_ROOTS.slice(0, at)))].filter((path) =>
      isOwn(path) && !entries.has(path)
    )
  );
  const reaches = tiers.map(reachOf);

  function additionsFor(entry: string): string[] {
    // An entry that a tier imports must not import that tier or a later one, or their order of loading would change.
    const importer = reaches.findIndex((reach) => reach.has(entry));
    return tiers.slice(0, importer < 0 ? undefined : importer).reduceRight((added, tier) => {
      const reach = reachOf([entry, ...added]);
      return tier.some((path) => reach.has(path)) ? [...tier, ...added] : added;
    }, []);
  }

  return {
    name: "tiers",
    setup(build): void {
      build.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        const name = path.slice(root.length + 1);
        if (!entries.has(name) || !isOwn(name)) return undefined;
        const imports = additionsFor(name).map((other) => `import ${JSON.stringify(`${root}/${other}`)};\n`);
        return { contents: Deno.readTextFileSync(path) + imports.join(""), loader: "ts" };
      });
    },
  };
}

/**
 * Gives the MCP and ACP code a copy of zod. It uses most of the library, and sharing one copy would make every command
 * load that.
 */
export const separateZodForMcp: Plugin = {
  name: "zod",
  setup(build): void {
    const namespace = "mcp-zod";
    build.onResolve({ filter: /^(zod($|\/)|\.)/ }, async ({ path, importer, resolveDir, kind, ...from }) => {
      const isTheirs = path.startsWith("zod") &&
        /node_modules\/(@modelcontextprotocol|@agentclientprotocol|zod-to-json-schema)\/|\/(mcp\/|custom_)tools\.ts$/
          .test(importer);
      if (!isTheirs && from.namespace !== namespace) return undefined;
      return { ...await build.resolve(path, { resolveDir, kind }), namespace };
    });
    build.onLoad({ filter: /./, namespace }, ({ path }) => (
      { contents: Deno.readTextFileSync(path), resolveDir: path.slice(0, path.lastIndexOf("/")) }
    ));
  },
};

/**
 * The MCP library's server loads Ajv and sets it up, only to check the answers to forms that it shows to a user. Ours
 * show none, and Ajv would be a sixth of the code that each of them holds in memory.
 */
export const noAjvForMcpServer: Plugin = {
  name: "ajv",
  setup(build): void {
    const namespace = "no-ajv";
    build.onResolve(
      { filter: /\/ajv-provider\.js$/ },
      ({ path, importer }) => importer.endsWith("/sdk/dist/esm/server/index.js") ? { path, namespace } : undefined,
    );
    build.onLoad({ filter: /./, namespace }, () => ({
      contents: `export class AjvJsonSchemaValidator {
        getValidator() { throw new Error("The build leaves Ajv out of the MCP server"); }
      }`,
    }));
  },
};
