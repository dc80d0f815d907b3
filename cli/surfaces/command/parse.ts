import { buildApplication, buildCommand, run, type StricliProcess } from "@stricli/core";
import { usageError } from "../../platform/errors.ts";
import type { Operation } from "../../platform/operation.ts";
import { COMMON_PARAMETERS, type Parameter, parametersOf } from "./parameters.ts";

export type Input = Record<string, unknown>;

/** stricli would answer these with a help text of its own. */
const LIBRARY_HELP = /^(-[hH]|--help(All|-all)?)$/;

/** Splits words into flags and the rest. Whether the values are any good is the schema's business. */
async function scan(
  flags: readonly Parameter[],
  words: readonly string[],
): Promise<{ values: Input; rest: string[] } | string> {
  const helpFlag = words.find((word) => LIBRARY_HELP.test(word));
  if (helpFlag) return `No flag registered for ${helpFlag}`;
  // stricli takes `--flag=value` for a plain word if the value is empty or has a line break, so it gets a stand-in.
  const joined: Input = {};
  const safeWords = words.map((word) => {
    const flag = flags.find(({ flag, type }) => type === "string" && word.startsWith(`--${flag}=`))?.flag;
    if (flag === undefined) return word;
    joined[flag] = word.slice(`--${flag}=`.length);
    return `--${flag}=_`;
  });

  let scanned: { values: Input; rest: string[] } | undefined;
  const command = buildCommand<Input, string[]>({
    func: (values, ...rest) => void (scanned = { values: { ...values, ...joined }, rest }),
    parameters: {
      flags: Object.fromEntries(flags.map(({ flag, type }) => [
        flag,
        type === "boolean"
          ? { kind: "boolean", brief: "", optional: true, withNegated: false }
          : { kind: "parsed", brief: "", optional: true, parse: type === "number" ? Number : String },
      ])),
      aliases: Object.fromEntries(flags.flatMap(({ short, flag }) => short ? [[short, flag]] : [])),
      positional: { kind: "array", parameter: { brief: "", parse: String } },
    } as never,
    docs: { brief: "" },
  });
  let complaint = "";
  const stream = { write: (text: string) => void (complaint += text) };
  const process: StricliProcess = { stdout: stream, stderr: stream };
  await run(buildApplication(command, { name: "agentgrid" }), safeWords, { process });
  return scanned ?? complaint.trim();
}

/** Turns a command's words into an operation's input. After `--`, nothing is a flag. */
export async function parseInput(operation: Operation, words: readonly string[], name: string): Promise<Input> {
  const parameters = [...parametersOf(operation), ...COMMON_PARAMETERS];
  const placed = (place: Parameter["place"]): Parameter[] =>
    parameters.filter((parameter) => parameter.place === place);
  const [[text], [passthrough]] = [placed("text"), placed("passthrough")];
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const hint = `See: agentgrid ${name} --help`;

  const scanned = await scan(placed("flag"), words.slice(0, end));
  if (typeof scanned === "string") {
    throw usageError(scanned, text ? `Put -- before text that looks like a flag. ${hint}` : hint);
  }
  const input: Input = Object.fromEntries(placed("flag").map(({ key, flag }) => [key, scanned.values[flag]]));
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
