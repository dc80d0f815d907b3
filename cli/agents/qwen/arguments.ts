import { grammarOf, hasFlag, valueOf, valuesOf } from "../arguments.ts";
import type { Permissions } from "../headless.ts";

export const GRAMMAR = grammarOf({
  switches: `-d --debug --bare --safe-mode --insecure --chat-recording --no-chat-recording -s --sandbox -y --yolo
    --experimental-lsp --openai-logging --screen-reader --telemetry --telemetry-log-prompts -c --continue --fork-session`,
  lists: `--fallback-model --allowed-mcp-server-names --allowed-tools -e --extensions --include-directories --add-dir
    --core-tools --exclude-tools --disabled-slash-commands`,
  once: "--session-id --fork-session -i --prompt-interactive -p --prompt --worktree",
  history: "-r --resume -c --continue",
});

export function modeIn(args: readonly string[]): string | undefined {
  return hasFlag(args, ["-y", "--yolo"]) ? "yolo" : valueOf(args, ["--approval-mode"], GRAMMAR);
}

export function permissionsIn(args: readonly string[]): Permissions {
  const mode = modeIn(args);
  return {
    ...((mode === "auto-edit" || mode === "auto") && { permissionMode: "acceptEdits" }),
    ...(mode === "yolo" && { permissionMode: "bypassPermissions" }),
    allowedTools: valuesOf(args, ["--allowed-tools"], GRAMMAR).flatMap((list) => list.split(/ *, */)),
  };
}
