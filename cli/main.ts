import { runCommandLine } from "./surfaces/command/run.ts";

/** For sdk/index.js. `command` starts this program. */
export async function loadSdk(command: readonly string[]): Promise<object> {
  return (await import("./surfaces/network/sdk.ts")).sdkFor(command);
}

if (import.meta.main) Deno.exit(await runCommandLine(Deno.args));
