// For install.sh, where no binary compiles: puts the bundle and its own Deno in FOLDER, and a launcher at DRAFT, which
// install.sh tries out and then moves to PROGRAM.
import { bundle, bundleCommand, writeBundle, writeLauncher } from "./bundle.ts";

const [folder, draft, program] = Deno.args;
if (!folder || !draft || !program) throw new Error("Usage: install_bundle.ts FOLDER DRAFT PROGRAM");

const modules = await bundle({ method: "bundle", path: program });
Deno.mkdirSync(folder, { recursive: true });
const deno = `${folder}/deno`;
Deno.copyFileSync(Deno.execPath(), `${deno}.tmp`);
Deno.renameSync(`${deno}.tmp`, deno);
writeBundle(`${folder}/bundle`, modules);
writeLauncher(draft, bundleCommand(deno, `${folder}/bundle`));
