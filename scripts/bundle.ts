// Bundles cli/, split so that a command loads only its own code.
import * as esbuild from "esbuild";
import { isBuiltin } from "node:module";
import { fileURLToPath } from "node:url";
import { modifiedAt, namesIn, readText, unlessMissing } from "../cli/platform/files.ts";
import { DENO_RUN, type Installation } from "../cli/platform/self.ts";
import { shellLine } from "../cli/platform/shell.ts";
import { keepTiersWhole, noAjvForMcpServer, separateZodForMcp } from "./chunks.ts";

export const ROOT = Deno.realPathSync(`${import.meta.dirname}/..`);

/** A running MCP server loads its chunks lazily, so those of a replaced build are kept this long. */
const KEEP_OLD_CHUNKS_MS = 30 * 24 * 60 * 60 * 1000;

export interface Module {
  name: string;
  text: string;
}

/** The web app's script and styles, which the server imports as text, are each bundled for the browser first. */
const bundleWebApp: esbuild.Plugin = {
  name: "web app",
  setup(build): void {
    build.onLoad({ filter: /\/web\/app\/.*main\.(tsx|css)$/ }, async ({ path }) => {
      const { outputFiles: [file] } = await esbuild.build({
        absWorkingDir: ROOT,
        entryPoints: [path],
        bundle: true,
        minify: true,
        format: "esm",
        jsx: "automatic",
        jsxImportSource: "preact",
        write: false,
      });
      return { contents: file?.text, loader: "text" };
    });
  },
};

/** The libraries under web-push are CommonJS, and a bundle of modules has no require() for Node's own. */
const requireBuiltIns: esbuild.Plugin = {
  name: "require",
  setup(build): void {
    const namespace = "built-in";
    build.onResolve(
      { filter: /^[\w:/]+$/ },
      ({ path, kind }) => kind === "require-call" && isBuiltin(path) ? { path, namespace } : undefined,
    );
    build.onLoad({ filter: /./, namespace }, ({ path }) => (
      { contents: `module.exports = process.getBuiltinModule(${JSON.stringify(path)});` }
    ));
  },
};

/** Every command loads the migrations, and the minifier leaves the comments and the indentation of their SQL. */
const minifySql: esbuild.Plugin = {
  name: "sql",
  setup(build): void {
    build.onLoad({ filter: /\/store\/migrations\.ts$/ }, ({ path }) => (
      { contents: Deno.readTextFileSync(path).replace(/^\s*(-- .*\n\s*)*/gm, ""), loader: "ts" }
    ));
  },
};

/** The chunks, each named after its content, and last `main.js`. */
export async function bundle(installation?: Installation): Promise<Module[]> {
  const options = {
    absWorkingDir: ROOT,
    entryPoints: ["cli/main.ts"],
    outdir: "dist/bundle",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "esnext",
    mainFields: ["module", "main"],
    // The yaml package's build for Node is CommonJS, and would call require().
    alias: { yaml: fileURLToPath(new URL("browser/index.js", import.meta.resolve("yaml/package.json"))) },
    define: { STAMPED_INSTALLATION: JSON.stringify(installation) ?? "undefined" },
    write: false,
  } satisfies esbuild.BuildOptions;
  // This pass only finds out which of our own files import which.
  const { metafile } = await esbuild.build({
    ...options,
    splitting: false,
    packages: "external",
    alias: {},
    metafile: true,
  });
  const { outputFiles } = await esbuild.build({
    ...options,
    minify: true,
    plugins: [
      bundleWebApp,
      minifySql,
      requireBuiltIns,
      noAjvForMcpServer,
      separateZodForMcp,
      keepTiersWhole(metafile, ROOT),
    ],
  });
  await esbuild.stop();
  return outputFiles.map(({ path, text }) => ({ name: path.slice(path.lastIndexOf("/") + 1), text }))
    .sort((a, b) => Number(a.name === "main.js") - Number(b.name === "main.js"));
}

/** Open grids keep starting this program during a build, so no file may be seen half-written. */
function writeAtomically(path: string, text: string, mode = 0o644): void {
  const temporary = `${path}.${Deno.pid}.tmp`;
  Deno.writeTextFileSync(temporary, text, { mode });
  Deno.renameSync(temporary, path);
}

export function writeBundle(folder: string, modules: readonly Module[]): void {
  Deno.mkdirSync(folder, { recursive: true });
  const now = new Date();
  for (const name of readText(`${folder}/current`)?.split("\n") ?? []) {
    unlessMissing(() => Deno.utimeSync(`${folder}/${name}`, now, now));
  }
  for (const { name, text } of modules) {
    // Deno reads every chunk that a literal import() names before it runs any, which would undo the splitting.
    writeAtomically(`${folder}/${name}`, text.replace(/\bimport\(("\.\/[\w-]+\.js")\)/g, "import(String($1))"));
  }
  writeAtomically(`${folder}/current`, modules.map(({ name }) => name).join("\n"));
  for (const path of namesIn(folder).map((name) => `${folder}/${name}`)) {
    if (modifiedAt(path) < now.getTime() - KEEP_OLD_CHUNKS_MS) unlessMissing(() => Deno.removeSync(path));
  }
}

/** Absolute paths let a launcher be linked from anywhere, with no process spent on finding itself. */
export function writeLauncher(path: string, words: readonly string[]): void {
  writeAtomically(path, `#!/bin/sh\nexec ${shellLine(words)} "$@"\n`, 0o755);
}

export function bundleCommand(deno: string, folder: string): string[] {
  return [deno, ...DENO_RUN, `${folder}/main.js`];
}
