import { type Grammar, grammarOf, hasFlag } from "../arguments.ts";
import type { Permissions } from "../headless.ts";

export const GRAMMAR: Grammar = {
  ...grammarOf({
    switches: "-c --continue --fork --auto --mini --no-replay --print-logs --pure --mdns",
    lists: "--cors",
    once: "--fork --prompt",
    history: "-c --continue -s --session",
  }),
  takesFolder: true,
};

export function permissionsIn(args: readonly string[]): Permissions {
  return hasFlag(args, ["--auto"]) ? { permissionMode: "bypassPermissions" } : {};
}
