import { grammarOf, hasFlag, valueOf, valuesOf } from "../arguments.ts";
import type { Permissions } from "../headless.ts";

export const GRAMMAR = grammarOf({
  switches: `--all --approve-for-me --cloud --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust
    --full-auto --include-non-interactive --last --no-alt-screen --no-daemon --oss --search --strict-config --worktree
    --yolo`,
  lists: "-i --image",
  once: "--all --include-non-interactive --last -i --image --worktree",
  history: "resume fork",
});

export const UNCONFINED = ["--dangerously-bypass-approvals-and-sandbox", "--yolo"];

/** The value that `-c KEY=VALUE` gives. */
export function overrideIn(args: readonly string[], key: string): string | undefined {
  const given = valuesOf(args, ["-c", "--config"], GRAMMAR).findLast((pair) => pair.startsWith(`${key}=`));
  return given?.slice(key.length + 1).replace(/^(["'])(.*)\1$/, "$2");
}

export function sandboxIn(args: readonly string[]): string | undefined {
  if (hasFlag(args, UNCONFINED)) return "danger-full-access";
  if (hasFlag(args, ["--full-auto", "--approve-for-me"])) return "workspace-write";
  return valueOf(args, ["-s", "--sandbox"], GRAMMAR) ?? overrideIn(args, "sandbox_mode");
}

export function permissionsIn(args: readonly string[]): Permissions {
  const sandbox = sandboxIn(args);
  if (sandbox === "danger-full-access") return { permissionMode: "bypassPermissions" };
  // It reads files through its shell, which its own sandbox confines.
  return { ...(sandbox === "workspace-write" && { permissionMode: "acceptEdits" }), allowedTools: ["exec_command"] };
}
