import { isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import { messageOf } from "./errors.ts";
import { brokenFile, Fields, type KeyPath, MAX_NESTING, pasteHint } from "./fields.ts";

export function fieldsInYaml(text: string, name: string): Fields {
  const lineCounter = new LineCounter();
  if (new RegExp(`(?:[[{]\\s*|- +){${MAX_NESTING}}`).test(text)) {
    throw brokenFile(`${name} has more than ${MAX_NESTING} levels of nesting`);
  }
  // The library's warnings would go straight to stderr, and mention options that users cannot set.
  const options = { lineCounter, prettyErrors: false, uniqueKeys: false, logLevel: "error" } as const;
  const document = parseDocument(text.replace(/\r\n?/g, "\n"), options);
  const [first] = document.errors;
  if (first) {
    const { line } = lineCounter.linePos(first.pos[0]);
    throw brokenFile(`${name} is not valid YAML: ${first.message} on line ${line}${pasteHint(text, line)}`);
  }
  // Duplicate keys are found here, because the library's own check takes quadratic time.
  visit(document, {
    Map(_, { items }): void {
      const seen = new Set<string>();
      for (const key of items.map(({ key }) => key).filter(isScalar)) {
        const { line } = lineCounter.linePos(key.range?.[0] ?? 0);
        if (seen.has(String(key.value))) {
          throw brokenFile(`${name} is not valid YAML: the key "${key.value}" is given twice on line ${line}`);
        }
        seen.add(String(key.value));
      }
    },
  });
  const lineOf = (path: KeyPath): number | undefined => {
    const node = document.getIn(path, true);
    return isNode(node) && node.range ? lineCounter.linePos(node.range[0]).line : undefined;
  };
  let values: unknown;
  try {
    values = document.toJS() ?? {};
  } catch (error) {
    throw brokenFile(`${name} is not valid YAML: ${messageOf(error)}`);
  }
  return new Fields(values, { name, lineOf });
}
