import { runCommandLine } from "./surfaces/command/run.ts";

Deno.exit(await runCommandLine(Deno.args));
