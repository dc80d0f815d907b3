import { grammarOf, hasFlag, valuesOf } from "../arguments.ts";
import type { Permissions } from "../headless.ts";

export const GRAMMAR = grammarOf({
  switches: `--allow-all --allow-all-mcp-server-instructions --allow-all-paths --allow-all-tools --allow-all-urls
    --assisted-approval --autopilot --banner --continue --disable-builtin-mcps --disable-client-telemetry
    --disallow-temp-dir --enable-all-github-mcp-tools --enable-memory --experimental --fleet --no-ask-user
    --no-auto-update --no-bash-env --no-color --no-custom-instructions --no-eager-powershell-resolution
    --no-experimental --no-mouse --no-remote --no-remote-export --plain-diff --plan --remote --remote-export
    --screen-reader -s --silent --trust-folder --yolo`,
  lists: "--allow-tool --allow-url --available-tools --deny-tool --deny-url --excluded-tools --secret-env-vars",
  once: "-i --interactive --fleet -n --name -C -w --worktree",
  history: "-r --resume --continue --connect --session-id",
});

export function allowedToolsIn(args: readonly string[]): string[] {
  return valuesOf(args, ["--allow-tool"], GRAMMAR).flatMap((list) => list.match(/[^\s,(]+(\(.*?\))?/g) ?? []);
}

export function permissionsIn(args: readonly string[]): Permissions {
  const allowedTools = allowedToolsIn(args);
  if (hasFlag(args, ["--allow-all", "--allow-all-tools", "--yolo"])) {
    return { permissionMode: "bypassPermissions", allowedTools };
  }
  return { ...(allowedTools.includes("write") && { permissionMode: "acceptEdits" }), allowedTools };
}
