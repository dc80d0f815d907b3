import { reference } from "../cli/surfaces/command/reference.ts";

Deno.writeTextFileSync(new URL("../docs/commands.md", import.meta.url), await reference());
