// Bundles cli/ into dist/bundle, split so that a command loads only its own code, and writes the launcher.
import * as esbuild from "esbuild";
import { DENO_RUN } from "../cli/platform/self.ts";
import { shellLine } from "../cli/platform/shell.ts";

const root = Deno.realPathSync(`${import.meta.dirname}/..`);
const bundle = `${root}/dist/bundle`;

const { outputFiles } = await esbuild.build({
  entryPoints: [`${root}/cli/main.ts`],
  outdir: bundle,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "esnext",
  mainFields: ["module", "main"],
  // Its build for Node is CommonJS, and would call require().
  alias: { yaml: `${root}/node_modules/yaml/browser/index.js` },
  minify: true,
  write: false,
});
await esbuild.stop();

/** Open grids go on starting this program, so no file is ever seen half-written. */
function install(path: string, text: string, mode: number): void {
  Deno.writeTextFileSync(`${path}.tmp`, text, { mode });
  Deno.renameSync(`${path}.tmp`, path);
}

Deno.mkdirSync(bundle, { recursive: true });
const isEntry = (path: string): number => Number(path.endsWith("/main.js"));
for (const { path, text } of outputFiles.toSorted((a, b) => isEntry(a.path) - isEntry(b.path))) {
  // Deno reads every chunk that a literal import() names before it runs any, which would undo the splitting.
  install(path, text.replace(/\bimport\(("\.\/[\w-]+\.js")\)/g, "import(String($1))"), 0o644);
}
for (const { name } of Deno.readDirSync(bundle)) {
  if (!outputFiles.some(({ path }) => path === `${bundle}/${name}`)) Deno.removeSync(`${bundle}/${name}`);
}

// Absolute paths let the launcher be linked from anywhere, with no process spent on finding itself.
const launcher = `#!/bin/sh\nexec ${shellLine([Deno.execPath(), ...DENO_RUN, `${bundle}/main.js`])} "$@"\n`;
install(`${root}/dist/agentgrid`, launcher, 0o755);
