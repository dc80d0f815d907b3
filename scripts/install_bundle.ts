// For install.sh, where no binary compiles: puts the bundle and its own Deno in FOLDER, and a launcher at DRAFT, which
// install.sh then moves to PROGRAM.
import { bundle, bundleCommand, writeBundle, writeLauncher } from "./bundle.ts";

const [folder, draft, program] = Deno.args;
if (!folder || !draft || !program) throw new Error("Usage: install_bundle.ts FOLDER DRAFT PROGRAM");

// esbuild has already printed the error.
const modules = await bundle({ method: "bundle", path: program }).catch(() => Deno.exit(1));

// An installed launcher starts whatever is in FOLDER, so the new bundle has to run elsewhere first.
writeBundle(`${draft}-bundle`, modules);
writeLauncher(draft, bundleCommand(Deno.execPath(), `${draft}-bundle`));
if (!new Deno.Command(draft, { args: ["--version"], stderr: "inherit" }).outputSync().success) Deno.exit(1);

Deno.mkdirSync(folder, { recursive: true });
const deno = `${folder}/deno`;
Deno.copyFileSync(Deno.execPath(), `${deno}.tmp`);
Deno.renameSync(`${deno}.tmp`, deno);
writeBundle(`${folder}/bundle`, modules);
writeLauncher(draft, bundleCommand(deno, `${folder}/bundle`));
