import type { Allowance } from "../agents/allowance.ts";
import { type Declaration, declarationNamed, DECLARED, withoutSecretValues } from "../agents/declared.ts";
import { refusal } from "../platform/errors.ts";
import { basename } from "../platform/paths.ts";
import { withoutSecrets } from "../platform/secrets.ts";
import type { AgentLine } from "./protocol.ts";

/** `NAME=$NAME` takes the worker's own. */
const PASSED_ON = /\b(\w+)="?\$\{?\w+\}?"?(?=\s|$)/g;
/** As in `--session-key {id}`. */
const FILLED_IN = /\S*[ =]\{\w+\}/g;

/** A command line as a job gets it, with the user's own declaration of its agent. Throws if either holds a secret. */
export function agentLineOf(
  line: string,
  declarations: readonly Declaration[],
  allow: Allowance | undefined,
): AgentLine {
  const name = line.trim().split(/\s+/).find((word) => !/^\w+=/.test(word)) ?? "";
  const found = declarationNamed(declarations, name.toLowerCase());
  const declaration = found && !DECLARED.includes(found) ? found : undefined;
  const { command = "", startArgs = [], promptArgs = [], resumeArgs = [] } = declaration ?? {};
  for (
    const typed of [
      line,
      command,
      ...[startArgs, promptArgs, resumeArgs].map((args) => args.join(" ").replace(FILLED_IN, "")),
    ]
  ) {
    const words = typed.replace(PASSED_ON, "$1").split(/\s+/);
    const masked = withoutSecrets(withoutSecretValues(basename(name).toLowerCase(), words).join(" "));
    if (masked === words.join(" ")) continue;
    throw refusal(
      "secret_in_line",
      `A command line with a secret is not sent to a pool: ${masked}`,
      "Give the key to the pool instead: in the host's profile, in kubernetes.secrets, or in e2b.env.",
    );
  }
  return { line, declaration, allow };
}
