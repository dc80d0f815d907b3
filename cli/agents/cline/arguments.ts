import { absolute } from "../../platform/paths.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { grammarOf, hasFlag, valueOf } from "../arguments.ts";
import type { Permissions } from "../headless.ts";

export const GRAMMAR = grammarOf({
  switches: "-a --act -i --tui -p --plan -v --verbose --worktree -y --yolo",
  lists: "",
  once: "-c --cwd --worktree",
  history: "--id",
});

/** Whether it runs every tool unasked, where its arguments say. */
export function autoApprovalIn(args: readonly string[]): boolean | undefined {
  const value = valueOf(args, ["--auto-approve"], GRAMMAR);
  return value === undefined ? hasFlag(args, ["-y", "--yolo"]) || undefined : value.toLowerCase() !== "false";
}

export function permissionsIn(args: readonly string[]): Permissions {
  return autoApprovalIn(args) && !hasFlag(args, ["-p", "--plan"]) ? { permissionMode: "bypassPermissions" } : {};
}

export function settingsIn(args: readonly string[], cwd: string): Environment {
  const [config, data] = ["--config", "--data-dir"].map((flag) => valueOf(args, [flag], GRAMMAR));
  return {
    ...(config && { CLINE_DIR: absolute(config, cwd) }),
    ...(data && { CLINE_SANDBOX: "1", CLINE_SANDBOX_DATA_DIR: absolute(data, cwd) }),
  };
}
