// @ts-self-types="./index.d.ts"
// The package is TypeScript, which Deno does not run under node_modules. So this loads the built program, which the
// package's own command builds if need be.
import { fileURLToPath } from "node:url";

const launcher = fileURLToPath(new URL("../scripts/npm/agentgrid", import.meta.url));
const { success, stdout } = await new Deno.Command(launcher, { args: ["_sdk", "--json"], stderr: "inherit" }).output();
if (!success) throw new Error(`Could not build agentgrid. ${new TextDecoder().decode(stdout)}`);
const { module, command } = JSON.parse(new TextDecoder().decode(stdout));
const { loadSdk } = await import(module);

export const { AgentDispatcher, GridAgent, tool } = await loadSdk(command);
