// All that a user's program may rely on: commands, flags, JSON keys and fixed values, MCP tools, routes and the SDK's exports.
import { DEFAULT_TOOLSETS, TOOLSETS } from "../cli/catalogue.ts";
import { KEYS } from "../cli/network/agents/config.ts";
import { METHODS } from "../cli/network/protocol.ts";
import { EXIT } from "../cli/platform/errors.ts";
import { readText } from "../cli/platform/files.ts";
import { COMMANDS } from "../cli/surfaces/command/commands.ts";
import { COMMON_PARAMETERS, type Parameter, parametersOf } from "../cli/surfaces/command/parameters.ts";
import { continued, stillRunning } from "../cli/surfaces/mcp/results.ts";
import { toolsOf } from "../cli/surfaces/mcp/tools.ts";
import { sdkFor } from "../cli/surfaces/network/sdk.ts";
import { OFFERED } from "../cli/surfaces/web/api.ts";
import { resultKeys } from "./result_keys.ts";

const CONTRACT_FILE = `${import.meta.dirname}/../tests/fixtures/contract.txt`;

/** A set of terms of the contract, each written `SUBJECT: WORD`. */
export type Terms = Set<string>;

/** An optional input gets an extra term ending in `?`, so that making it required shows as a removed term. */
function wordsFor({ key, flag, short, place, type, choices, isRequired }: Parameter, at: number): string[] {
  const name = place === "flag" ? `--${flag}` : `${at + 1}=${key}`;
  return [
    `${name}:${type}`,
    ...short ? [`-${short}=${name}`] : [],
    ...isRequired || type === "boolean" ? [] : [`${name}?`],
    ...choices?.map((choice) => `${name}=${choice}`) ?? [],
  ];
}

export async function currentTerms(): Promise<Terms> {
  const terms: Terms = new Set();
  function add(subject: string, words: readonly string[]): void {
    for (const word of words) terms.add(`${subject}: ${word}`);
  }
  const keys = await resultKeys();
  const recorded = recordedTerms();
  for (const { names, load } of COMMANDS.filter(({ group }) => group)) {
    const operation = await load();
    const result = keys.get(operation);
    if (!result) throw new Error(`The type of the result of ${names[0]} was not found`);
    // A command that is listed under a new name stays under the one that it was recorded with, while it answers to that.
    const subject = names.find((name) => recorded.has(`command ${name}: ${name.replaceAll(" ", "+")}`)) ?? names[0];
    add(`command ${subject}`, [
      ...names.map((name) => name.replaceAll(" ", "+")),
      ...parametersOf(operation).flatMap(wordsFor),
    ]);
    add(`json ${subject}`, result.filter((path) => !path.includes("=")));
    add("json values", result.flatMap((path) => /\w+(\[\])?=.*/.exec(path)?.[0] ?? []));
  }
  add("every command", COMMON_PARAMETERS.flatMap(wordsFor));
  add("every tool", Object.keys(continued(stillRunning("")).structuredContent ?? {}));
  for (const { definition: { name, inputSchema: { properties = {}, required } } } of await toolsOf(["all"])) {
    add(`tool ${name}`, Object.keys(properties).flatMap((key) => required?.includes(key) ? [key] : [key, `${key}?`]));
  }
  for (const [name, tools] of Object.entries(TOOLSETS)) add(`toolset ${name}`, tools);
  for (const [name, { shape }] of Object.entries(METHODS)) add(`hub ${name}`, ["()", ...Object.keys(shape)]);
  add("default toolsets", DEFAULT_TOOLSETS);
  add("web api", OFFERED.filter(({ group }) => group).map(({ id }) => id));
  add("exit codes", Object.entries(EXIT).map((pair) => pair.join("=")));
  add("sdk", Object.keys(sdkFor([])));
  add("agent config", KEYS);
  return terms;
}

/** The file has a line for each subject. */
export function recordedTerms(): Terms {
  return new Set(
    (readText(CONTRACT_FILE) ?? "").split("\n").filter(Boolean).flatMap((line) => {
      const [subject, words = ""] = line.split(": ");
      return words.split(" ").map((word) => `${subject}: ${word}`);
    }),
  );
}

// Run as a script, this adds new terms to the file and never removes one.
if (import.meta.main) {
  const pairs = [...recordedTerms().union(await currentTerms())].map((term) => term.split(": "));
  const lines = [...Map.groupBy(pairs, ([subject]) => subject)]
    .map(([subject, group]) => `${subject}: ${group.map(([, word]) => word).sort().join(" ")}\n`);
  Deno.writeTextFileSync(CONTRACT_FILE, lines.sort().join(""));
}
