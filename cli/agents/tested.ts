// What the golden tasks run on. Their own list of packages is the one place that has the versions.
import evals from "../../evals/package.json" with { type: "json" };
import { acpNameOf } from "./acp/shipped.ts";
import { type Declaration, DECLARED } from "./declared.ts";

const VERSIONS = new Map<string, string>(Object.entries(evals.dependencies ?? {}));

/** The agents that the session contract runs on over ACP. */
export const TESTED_OVER_ACP: readonly string[] = ["copilot", "gemini", "opencode", "qwen"].map(acpNameOf);

export function isTestedOverAcp({ name, command }: Declaration): boolean {
  return TESTED_OVER_ACP.includes(name) && DECLARED.some((ours) => ours.name === name && ours.command === command);
}

/** Of the package that an agent's `npm install` command names. */
export function testedVersionOf(installCommand: string | null | undefined): string | undefined {
  return installCommand?.split(" ").map((word) => VERSIONS.get(word)).find(Boolean);
}
