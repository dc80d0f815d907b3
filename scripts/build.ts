// Builds the checkout's own program: dist/bundle, and the launchers dist/agentgrid and dist/agentgrid-mcp.
import { bundle, bundleCommand, ROOT, writeBundle, writeLauncher } from "./bundle.ts";

const folder = `${ROOT}/dist/bundle`;
writeBundle(folder, await bundle());
const command = bundleCommand(Deno.execPath(), folder);
writeLauncher(`${ROOT}/dist/agentgrid-mcp`, [...command, "mcp-serve"]);
writeLauncher(`${ROOT}/dist/agentgrid`, command);
