// secretlint's recommended rules. They run without its engine, which keeps timing marks of every text that it has seen,
// and obeys a `secretlint-disable` in the text.
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { MASK } from "./secrets.ts";

interface Scanner {
  file(source: { content: string }): void;
}

const found = new Set<string>();

const CONTEXT = {
  createTranslator: () => (_id: string, values: Record<string, string>) => values,
  /** The value in a message is the credential. Some rules' ranges start at its name, and end too soon. */
  report({ message }: { message: Record<string, string> }): void {
    const value = Object.values(message).reduce((longest, one) => one.length > longest.length ? one : longest, "");
    // A URL whose password is already masked need not be masked again.
    if (value && !value.includes(`:${MASK}@`)) found.add(value);
  },
};

const SCANNERS = (rules as { meta: { id: string }; create(context: object, options: object): Scanner }[])
  .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
  .map((rule) => rule.create(CONTEXT, { enableIDScanRule: true }));

export function credentialsIn(text: string): string[] {
  found.clear();
  // The rules miss a key that directly follows a letter, as it can in Chinese text or after the `\n` of JSON.
  const source = { content: text.replace(/[^\0-~]+|\\n/g, " ") };
  for (const scanner of SCANNERS) scanner.file(source);
  return [...found];
}
