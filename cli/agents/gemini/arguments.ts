import { grammarOf, hasFlag, valueOf, valuesOf } from "../arguments.ts";
import type { Permissions } from "../headless.ts";

export const GRAMMAR = grammarOf({
  switches: "-d --debug --skip-trust -s --sandbox -y --yolo --screen-reader --raw-output --accept-raw-output-risk",
  lists: "",
  once: "--session-id -i --prompt-interactive -w --worktree",
  history: "-r --resume --session-file",
});

export function modeIn(args: readonly string[]): string | undefined {
  return hasFlag(args, ["-y", "--yolo"]) ? "yolo" : valueOf(args, ["--approval-mode"], GRAMMAR);
}

export function permissionsIn(args: readonly string[]): Permissions {
  const mode = modeIn(args);
  return {
    ...(mode === "auto_edit" && { permissionMode: "acceptEdits" }),
    ...(mode === "yolo" && { permissionMode: "bypassPermissions" }),
    allowedTools: valuesOf(args, ["--allowed-tools"], GRAMMAR).flatMap((list) => list.split(/ *, */)),
  };
}
