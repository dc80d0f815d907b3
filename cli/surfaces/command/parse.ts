import { usageError } from "../../platform/errors.ts";
import type { Operation } from "../../platform/operation.ts";
import { COMMON_PARAMETERS, type Parameter, parametersOf } from "./parameters.ts";
import { closest } from "./suggest.ts";

export type Input = Record<string, unknown>;

/** Anything else that starts with a dash, such as `- a bullet` or `-5`, is a plain word. */
const FLAG = /^(--[a-z][\w-]*|-[a-z])(?:=(.*))?$/is;

/** Splits words into flags and the rest, or says what is wrong. Whether a value is any good is the schema's business. */
function scan(flags: readonly Parameter[], words: readonly string[]): { input: Input; rest: string[] } | string {
  const input: Input = {};
  const rest: string[] = [];
  const remaining = words.values();
  for (const word of remaining) {
    const [, name, joined] = FLAG.exec(word) ?? [];
    if (name === undefined) {
      rest.push(word);
      continue;
    }
    const parameter = flags.find(({ flag, short }) => name === `--${flag}` || name === `-${short}`);
    if (!parameter) {
      const meant = closest(name, flags.map(({ flag }) => `--${flag}`));
      return `Unknown flag ${name}${meant ? `. Did you mean ${meant}?` : ""}`;
    }
    const { key, type } = parameter;
    if (type === "boolean") {
      if (joined !== undefined) return `${name} takes no value`;
      input[key] = true;
      continue;
    }
    const value = joined ?? remaining.next().value;
    if (value === undefined || (joined === undefined && FLAG.test(value))) return `${name} needs a value`;
    if (key in input) return `${name} is given twice`;
    input[key] = type === "number" ? Number(value) : value;
  }
  return { input, rest };
}

/** Turns a command's words into an operation's input. After `--`, nothing is a flag. */
export function parseInput(operation: Operation, words: readonly string[], name: string): Input {
  const parameters = [...parametersOf(operation), ...COMMON_PARAMETERS];
  const placed = (place: Parameter["place"]): Parameter[] =>
    parameters.filter((parameter) => parameter.place === place);
  const [[text], [passthrough]] = [placed("text"), placed("passthrough")];
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const hint = `See: agentgrid ${name} --help`;

  const scanned = scan(placed("flag"), words.slice(0, end));
  if (typeof scanned === "string") {
    throw usageError(scanned, text ? `Put -- before text that looks like a flag. ${hint}` : hint);
  }
  const { input } = scanned;
  const rest = passthrough ? scanned.rest : [...scanned.rest, ...words.slice(end + 1)];
  if (passthrough && end < words.length) input[passthrough.key] = words.slice(end + 1);
  for (const { key, choices } of placed("argument")) {
    const word = rest.shift();
    input[key] = choices ? word?.toLowerCase() : word;
  }
  if (text && rest.length > 0) input[text.key] = rest.splice(0).join(" ");
  if (rest.length > 0) {
    throw usageError(`Unexpected argument "${rest[0]}"`, passthrough ? `Quote a command line. ${hint}` : hint);
  }
  return input;
}
