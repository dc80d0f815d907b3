// The first run of an npm installation builds into FOLDER, which npm does not own and so never deletes under a server.
import { bundle, bundleCommand, ROOT, writeBundle, writeLauncher } from "../bundle.ts";

const [folder] = Deno.args;
if (!folder) throw new Error("Usage: build.ts FOLDER");

writeBundle(`${folder}/bundle`, await bundle({ method: "npm", path: `${ROOT}/scripts/npm/agentgrid` }));
writeLauncher(`${folder}/agentgrid`, bundleCommand(Deno.execPath(), `${folder}/bundle`));
