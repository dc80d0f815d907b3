import type { Allowance } from "../agents/allowance.ts";
import { type Declaration, declarationNamed, DECLARED } from "../agents/declared.ts";
import { refusal } from "../platform/errors.ts";
import { withoutSecrets } from "../platform/secrets.ts";
import type { AgentLine } from "./protocol.ts";

/** `NAME=$NAME` takes the worker's own. */
const PASSED_ON = /\b(\w+)="?\$\{?\w+\}?"?(?=\s|$)/g;

/** A command line as a job gets it, with the user's own declaration of its agent. Throws if either holds a secret. */
export function agentLineOf(
  line: string,
  declarations: readonly Declaration[],
  allow: Allowance | undefined,
): AgentLine {
  const name = line.trim().split(/\s+/).find((word) => !/^\w+=/.test(word)) ?? "";
  const found = declarationNamed(declarations, name.toLowerCase());
  const declaration = found && !DECLARED.includes(found) ? found : undefined;
  for (const text of [line, declaration?.command ?? ""].map((text) => text.replace(PASSED_ON, "$1"))) {
    if (withoutSecrets(text) === text) continue;
    throw refusal(
      "secret_in_line",
      `A command line with a secret is not sent to a pool: ${withoutSecrets(text)}`,
      "Give the key to the pool instead: in the host's profile, in kubernetes.secrets, or in e2b.env.",
    );
  }
  return { line, declaration, allow };
}
