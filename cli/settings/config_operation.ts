import * as z from "zod/mini";
import { hasParentAgent } from "../agents/environment.ts";
import { TERMINAL_ADAPTERS } from "../agents/registry.ts";
import { type Context, warnOfFile } from "../platform/context.ts";
import { AgentgridError, EXIT, usageError } from "../platform/errors.ts";
import { type Fields, normalizeKey } from "../platform/fields.ts";
import { findProgram } from "../platform/files.ts";
import { defineOperation, described, optionalText } from "../platform/operation.ts";
import { readSettings } from "../platform/settings_file.ts";
import { parseSettings } from "../platform/settings_json.ts";
import { splitWords } from "../platform/shell.ts";
import { closest } from "../platform/suggest.ts";
import { warningOf } from "../platform/view.ts";
import { changeConfig } from "./change.ts";
import { loadConfig } from "./config.ts";
import { AGENT_KEYS, COUNT_KEYS, FLAG_KEYS, KEYS, POOL_KEYS, TEXT_KEYS } from "./keys.ts";
import { checkPoolSetting } from "./pool_settings.ts";

const KEY = "Such as `default_agent`, `sounds.done` or `agents.NAME`";

/** A model's name can have dots in it. */
function pathOf(key: string): string[] {
  const model = /^prices\.(.+)/i.exec(key.trim())?.[1];
  return model ? ["prices", model] : key.trim().split(".");
}

function valueAt(context: Context, key: string): unknown {
  const keys = pathOf(key);
  const last = keys.pop() ?? "";
  return keys.reduce<Fields | undefined>((fields, key) => fields?.object(key), readSettings(context.state.config))
    ?.any(last) ?? null;
}

/** Returns the key in its standard spelling. Throws for an unknown one, which would be stored and never read. */
function settableKey(key: string): string {
  if (/^prices\.\S+$/i.test(key.trim())) return key.trim().toLowerCase();
  const [, agent, inner] = /^(agents\.[\w-]+)(\.[\w-]+)?$/.exec(key.trim().toLowerCase()) ?? [];
  if (agent && !inner) return agent;
  const keys = agent ? AGENT_KEYS.map((own) => `${agent}.${own}`) : KEYS;
  const known = keys.find((known) => normalizeKey(known) === normalizeKey(key.trim()));
  if (known) return known;
  const lastOf = (key: string): string => pathOf(key).at(-1) ?? "";
  const last = closest(lastOf(key.trim()), keys.map(lastOf));
  const meant = keys.find((known) => lastOf(known) === last);
  throw usageError(
    `"${key}" is not a setting`,
    meant ? `Did you mean ${meant}?` : `Settings: ${keys.join(", ")}${agent ? "" : ", agents.NAME, prices.MODEL"}`,
  );
}

function parseValue(key: string, text: string): unknown {
  if (COUNT_KEYS.includes(key)) return /^\d+$/.test(text) ? Number(text) : text;
  if (!FLAG_KEYS.includes(key)) {
    return !TEXT_KEYS.includes(key) && /^\s*[{[]/.test(text) ? parseSettings(text, "The value") : text;
  }
  if (/^(true|on|yes|false|off|no)$/i.test(text)) return /^(true|on|yes)$/i.test(text);
  throw usageError(`${key} is true or false`, `For example: agentgrid config set ${key} true`);
}

/** Keeps an agent from raising its own limits, and from choosing where the user's code and keys are sent. */
function refuseLeadsChange({ env }: Context, key: string): void {
  if (!(key.startsWith("leads.") || POOL_KEYS.includes(key)) || !hasParentAgent(env)) return;
  throw new AgentgridError("needs_person", `${key} is not for an agent to change`, {
    hint: "Ask the user to run this in a terminal of their own.",
    exitCode: EXIT.needsPerson,
  });
}

async function isStartable(context: Context, line: string): Promise<boolean> {
  const [first = "shell"] = splitWords(line, context.env.HOME)?.filter((word) => !word.includes("=")) ?? [];
  const names = [
    "shell",
    ...[...TERMINAL_ADAPTERS, ...(await loadConfig(context)).declarations].map(({ name }) => name),
  ];
  return names.includes(first.toLowerCase()) || findProgram(first, context.env.PATH, context.cwd) !== undefined;
}

function shown(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

/** Errors are ignored, so that these commands can still show and fix a file with a wrong value. */
async function warnOfUnknownKeys(context: Context): Promise<void> {
  await loadConfig(context).catch(() => {});
}

export const getOperation = defineOperation({
  effect: "read",
  input: z.object({ key: optionalText(`${KEY} (default: the whole file)`) }),
  commandLine: { arguments: ["key"] },
  async run(context, { key }): Promise<{ key: string | null; value: unknown }> {
    const value = key === undefined ? readSettings(context.state.config)?.values ?? {} : valueAt(context, key);
    await warnOfUnknownKeys(context);
    return { key: key ?? null, value };
  },
  present: ({ value }) => value === null ? [] : [shown(value)],
});

export const setOperation = defineOperation({
  effect: "write",
  details: "Comments and unknown keys in the file are kept.",
  input: z.object({ key: described(z.string(), KEY), value: described(z.string(), "Text, true or false, or JSON") }),
  commandLine: { arguments: ["key", "value"], examples: ["config set default_agent codex"] },

  async run(context, input): Promise<{ key: string; value: unknown; warning?: string }> {
    const key = settableKey(input.key);
    refuseLeadsChange(context, key);
    const value = parseValue(key, input.value);
    if (POOL_KEYS.includes(key)) checkPoolSetting(pathOf(key), value);
    warnOfFile(context, await changeConfig(context, [[pathOf(key), value]]));
    if (key !== "default_agent" || await isStartable(context, input.value)) return { key, value };
    return { key, value, warning: "That is no known agent, and no program on PATH. See: agentgrid agents" };
  },
  present: (
    { key, value, warning },
  ) => [`${key} = ${shown(value)}`, ...warningOf(warning)],
});

export const unsetOperation = defineOperation({
  effect: "write",
  input: z.object({ key: described(z.string(), KEY) }),
  commandLine: { arguments: ["key"] },

  async run(context, input): Promise<{ key: string; value: null }> {
    // An unknown key that is in the file can be removed too.
    const isUnknownKey = /^[\w-]+(\.[\w-]+)*$/.test(input.key.trim()) &&
      !/^(agents|leads|sounds|mcp|kubernetes|e2b)$/.test(normalizeKey(input.key.trim())) &&
      !KEYS.some((known) => normalizeKey(known) === normalizeKey(input.key.trim())) &&
      valueAt(context, input.key) !== null;
    const key = isUnknownKey ? input.key.trim().toLowerCase() : settableKey(input.key);
    refuseLeadsChange(context, key);
    await changeConfig(context, [[pathOf(key), undefined]]);
    return { key, value: null };
  },
  present: ({ key }) => [`${key} is not set.`],
});

export const pathOperation = defineOperation({
  effect: "read",
  input: z.object({}),
  run: ({ state }) => ({ path: state.config }),
  present: ({ path }) => [path],
});
