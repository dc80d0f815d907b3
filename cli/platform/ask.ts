import type { Context } from "./context.ts";
import { AgentgridError, EXIT } from "./errors.ts";

export function cancelled(): AgentgridError {
  return new AgentgridError("cancelled", "Cancelled", { hint: "Nothing was changed." });
}

/** Shows what is about to happen, and throws unless the person agrees or `--yes` was given. */
export async function requireConsent(
  context: Context,
  plan: { lines: readonly string[]; yes: boolean | undefined },
): Promise<void> {
  if (plan.yes) return;
  if (!context.isInteractive) {
    throw new AgentgridError("needs_consent", plan.lines.join("\n"), {
      hint: "Pass --yes to go ahead.",
      exitCode: EXIT.needsPerson,
    });
  }
  const { confirm } = await import("@clack/prompts");
  // Plain lines, which can be copied whole.
  Deno.stdout.writeSync(new TextEncoder().encode(`${plan.lines.join("\n")}\n`));
  if (await confirm({ message: "Go ahead?", initialValue: false }) !== true) throw cancelled();
}
