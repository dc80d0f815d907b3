// The first run of an npm installation: builds into FOLDER a program that starts itself again as COMMAND.
import { bundle, bundleCommand, writeBundle, writeLauncher } from "../bundle.ts";

const [folder, command] = Deno.args;
if (!folder || !command) throw new Error("Usage: build.ts FOLDER COMMAND");

writeBundle(`${folder}/bundle`, await bundle({ method: "npm", path: command }));
writeLauncher(`${folder}/agentgrid`, bundleCommand(Deno.execPath(), `${folder}/bundle`));
