import { grammarOf, hasFlag, valueOf, valuesOf } from "../arguments.ts";
import type { Permissions } from "../headless.ts";

export const GRAMMAR = grammarOf({
  switches: `--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --bare --brief --chrome -c
    --continue --dangerously-skip-permissions --disable-slash-commands --exclude-dynamic-system-prompt-sections
    --fork-session --ide --no-chrome --restricted --safe-mode --strict-mcp-config --tmux --verbose`,
  lists: `--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file --mcp-config
    --tools`,
  once: "--session-id --fork-session --file -w --worktree --tmux",
  history: "-c --continue -r --resume --from-pr --teleport",
});

export function modeIn(args: readonly string[]): string | undefined {
  const isBypassing = hasFlag(args, ["--dangerously-skip-permissions"]);
  return isBypassing ? "bypassPermissions" : valueOf(args, ["--permission-mode"], GRAMMAR);
}

/** Headless, `auto` gives what it would surely allow. */
export function permissionsIn(args: readonly string[]): Permissions {
  const mode = modeIn(args)?.replace(/^auto$/, "acceptEdits");
  const rules = valuesOf(args, ["--allowedTools", "--allowed-tools"], GRAMMAR);
  return {
    ...((mode === "acceptEdits" || mode === "bypassPermissions") && { permissionMode: mode }),
    allowedTools: rules.flatMap((list) => list.match(/[^\s,(]+(\(.*?\))?/g) ?? []),
  };
}
