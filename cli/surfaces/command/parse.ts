import { usageError } from "../../platform/errors.ts";
import { statOf } from "../../platform/files.ts";
import type { Operation } from "../../platform/operation.ts";
import { closest } from "../../platform/suggest.ts";
import { allParametersOf, type Parameter } from "./parameters.ts";
import { siblingMeant } from "./suggest.ts";

export type Input = Record<string, unknown>;

/** Anything else that starts with a dash, such as `- a bullet` or `-5`, is a plain word. */
const FLAG = /^(--[a-z][\w-]*|-[a-z])(?:=(.*))?$/is;

function flagNamed(parameters: readonly Parameter[], word: string | undefined): Parameter | undefined {
  const name = FLAG.exec(word ?? "")?.[1];
  return parameters.find(({ place, flag, short }) =>
    place === "flag" && (name === `--${flag}` || name === `-${short}`)
  );
}

/** Splits words into flags and the rest, or returns an error message. Values are validated later, by the schema. */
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
    const parameter = flagNamed(flags, name);
    if (!parameter) {
      const meant = closest(name, flags.map(({ flag }) => `--${flag}`));
      return `Unknown flag ${name}${meant ? `. Did you mean ${meant}?` : ""}`;
    }
    const { key, type, isList, choices } = parameter;
    if (type === "boolean") {
      if (joined !== undefined) return `${name} takes no value`;
      input[key] = true;
      continue;
    }
    const value = joined ?? remaining.next().value;
    if (value === undefined || (joined === undefined && FLAG.test(value))) return `${name} needs a value`;
    if (isList) input[key] = [...input[key] as string[] ?? [], value];
    else if (key in input) return `${name} is given twice`;
    else if (choices) input[key] = choices.find((choice) => choice.toLowerCase() === value.toLowerCase()) ?? value;
    else input[key] = type === "number" ? Number(value) : value;
  }
  return { input, rest };
}

function isFolder(word: string): boolean {
  try {
    return statOf(word)?.isDirectory === true;
  } catch {
    // A shell line can be too long to be a path.
    return false;
  }
}

/**
 * Spells out what an operation with a `program` lets people leave out: the `--` before it, and an optional folder.
 * A first word with a space in it is a whole shell line, so flags after that are still ours.
 */
export function spellOut(operation: Operation, words: readonly string[]): readonly string[] {
  if (!operation.commandLine?.program) return words;
  const parameters = allParametersOf(operation);
  const [own, program, rest]: [string[], string[], string[]] = [[], [], [...words]];
  const isValue = (word: string | undefined): word is string => word !== undefined && word !== "--" && !FLAG.test(word);
  // A mistyped folder must not become the program, or the flags after it would go unheeded.
  const startsWithFolder = ([word, next]: string[]): boolean =>
    isValue(word) && (isFolder(word) || (!/\s/.test(word) && (next === "--" || !!flagNamed(parameters, next))));

  for (let word = rest.shift(); word !== undefined && word !== "--"; word = rest.shift()) {
    if (!FLAG.test(word)) {
      program.push(word);
      if (program.length > 1 || !/\s/.test(word)) break;
      continue;
    }
    const parameter = word.includes("=") ? undefined : flagNamed(parameters, word);
    if (parameter?.isOptionalFolder) own.push(`${word}=${startsWithFolder(rest) ? rest.shift() : "."}`);
    else own.push(word, ...rest.splice(0, parameter && parameter.type !== "boolean" && isValue(rest[0]) ? 1 : 0));
  }
  return [...own, "--", ...program, ...rest];
}

/** Suggests a subcommand, since `task ad` is parsed as `task` (short for `task list`) with a stray argument. */
function adviceWithinFamily(name: string, word: string): string {
  const family = name.replace(/ \S+$/, "");
  const meant = siblingMeant(family, word);
  return `${meant ? `Did you mean "${meant}"? ` : ""}See: agentgrid ${family} --help`;
}

/** Turns a command's words into an operation's input. After `--`, nothing is a flag. */
export function parseInput(operation: Operation, words: readonly string[], name: string): Input {
  const parameters = allParametersOf(operation);
  const placed = (place: Parameter["place"]): Parameter[] =>
    parameters.filter((parameter) => parameter.place === place);
  const [[text], [passthrough]] = [placed("text"), [...placed("passthrough"), ...placed("program")]];
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const hint = `See: agentgrid ${name} --help`;

  const scanned = scan(placed("flag"), words.slice(0, end));
  if (typeof scanned === "string") {
    throw usageError(scanned, text ? `Put -- before text that looks like a flag. ${hint}` : hint);
  }
  const { input } = scanned;
  const rest = passthrough ? scanned.rest : [...scanned.rest, ...words.slice(end + 1)];
  if (passthrough && end < words.length) input[passthrough.key] = words.slice(end + 1);
  for (const { key, choices, isList } of placed("argument")) {
    const word = rest.shift();
    input[key] = isList ? word && [word, ...rest.splice(0)] : choices ? word?.toLowerCase() : word;
  }
  if (text && rest.length > 0) input[text.key] = rest.splice(0).join(" ");
  if (rest.length > 0) {
    const isPlan = /[./]/.test(rest[0] ?? "") &&
      placed("flag").some(({ key, type }) => key === "plan" && type === "string");
    const advice = passthrough
      ? `Quote a command line. ${hint}`
      : isPlan
      ? `Did you mean --plan ${rest[0]}? ${hint}`
      : adviceWithinFamily(name, words[0] ?? "");
    throw usageError(`Unexpected argument "${rest[0]}"`, advice);
  }
  const missing = placed("flag").find(({ key, isRequired }) => isRequired && !(key in input));
  if (missing) throw usageError(`--${missing.flag} is missing`, hint);
  // The key is `target`, which is not the word that the usage line has.
  const needsPane = placed("argument").some(({ key, isRequired }) => key === "target" && isRequired);
  if (needsPane && input.target === undefined) throw usageError("No pane is named", hint);
  return input;
}
