import {
  builtInDeclaration,
  type Declaration,
  DECLARED,
  type DeclaredRule,
  RULE_STATUSES,
} from "../agents/declared.ts";
import { ADAPTERS } from "../agents/registry.ts";
import { messageOf } from "../platform/errors.ts";
import type { Fields } from "../platform/fields.ts";
import { readSettings } from "../platform/settings_file.ts";
import { splitWords } from "../platform/shell.ts";
import { parseDuration } from "../platform/duration.ts";
import { type Config, DEFAULT_CONFIG, SOUND_EVENTS, THEMES } from "./defaults.ts";
import { PRICE_KEYS, unknownKeysIn } from "./keys.ts";

const RULE_LINES = 10;
const NOT_FOR_ACP = /^(command|\w+_args|transcript|message_mark|rules)$/;

export function readConfig(path: string): Config {
  const fields = readSettings(path);
  return fields ? configOf(fields) : DEFAULT_CONFIG;
}

export function configOf(fields: Fields): Config {
  const sounds = fields.object("sounds");
  const [leads, defaults] = [fields.object("leads"), DEFAULT_CONFIG.leads];
  const agents = fields.map("agents");
  const own = agents ? Object.keys(agents.values).map((name) => declarationOf(agents, name)) : [];
  return {
    defaultAgent: fields.text("default_agent")?.trim(),
    sounds: Object.fromEntries(SOUND_EVENTS.map((event) => [event, sounds?.text(event)?.trim()])),
    isMuted: sounds?.flag("muted"),
    hasDesktopNotifications: fields.flag("desktop_notifications"),
    notifyCommand: fields.text("notify_command")?.trim(),
    defaultPrompt: fields.text("default_prompt")?.trim(),
    toolsets: fields.object("mcp")?.texts("toolsets"),
    theme: themeOf(fields),
    shownForMs: durationOf(fields, "duration_days") ?? DEFAULT_CONFIG.shownForMs,
    keptForMs: durationOf(fields, "remove_duration_days") ?? DEFAULT_CONFIG.keptForMs,
    sleepAfterMs: timeWithUnit(fields, "sleep_after") ?? DEFAULT_CONFIG.sleepAfterMs,
    lostAfterMs: timeWithUnit(fields, "lost_after") ?? DEFAULT_CONFIG.lostAfterMs,
    leads: {
      mayApprove: leads?.flag("may_approve") ?? defaults.mayApprove,
      mayCrossProjects: leads?.flag("may_cross_projects") ?? defaults.mayCrossProjects,
      maxPanes: leads?.count("max_panes") ?? defaults.maxPanes,
      maxDepth: leads?.count("max_depth") ?? defaults.maxDepth,
    },
    declarations: [...DECLARED.filter(({ name }) => !own.some((other) => other.name === name)), ...own],
    prices: pricesOf(fields.map("prices")),
    warnings: unknownKeysIn(fields),
  };
}

function themeOf(fields: Fields): Config["theme"] {
  const name = fields.text("theme")?.trim().toLowerCase() || DEFAULT_CONFIG.theme;
  const theme = THEMES.find((theme) => theme === name);
  if (theme) return theme;
  throw fields.fault("theme", `must be one of: ${THEMES.join(", ")}`);
}

function pricesOf(models: Fields | undefined): Config["prices"] {
  return new Map(
    Object.keys(models?.values ?? {}).flatMap((model) => {
      const fields = models?.object(model);
      if (!fields) return [];
      const [input, output, cacheRead, cacheWrite] = PRICE_KEYS.map((key) => {
        const value = fields.any(key);
        if (value === undefined || (typeof value === "number" && value >= 0 && value < Infinity)) return value;
        throw fields.fault(key, "must be a number: the dollars for a million tokens");
      });
      if (input === undefined || output === undefined) throw fields.fault(undefined, 'needs "input" and "output"');
      return [[model.trim().toLowerCase(), { input, output, cacheRead, cacheWrite }]];
    }),
  );
}

function durationOf(fields: Fields, key: string): number | undefined {
  const text = fields.text(key);
  const milliseconds = text === undefined ? undefined : parseDuration(text);
  if (text === undefined || milliseconds !== undefined) return milliseconds;
  throw fields.fault(key, "must be a length of time such as 30d or 12h, or never");
}

/** A number alone could be meant in any unit. */
export function timeWithUnit(fields: Fields, key: string): number | undefined {
  const text = fields.text(key)?.trim();
  if (!text) return undefined;
  const milliseconds = /[a-z]/i.test(text) && parseDuration(text);
  if (milliseconds) return milliseconds;
  throw fields.fault(key, "must be a length of time with its unit, such as 30m or 2h, or never");
}

/** A file that came with a repository may choose among the agents, but never a command. */
export function readProjectAgent(path: string, { declarations }: Config): string | undefined {
  const fields = readSettings(path);
  const name = fields?.text("default_agent")?.trim().toLowerCase();
  if (!fields || !name || name === "shell" || ADAPTERS.some((adapter) => adapter.name === name)) return name;
  if (declarations.some((declaration) => declaration.name === name)) return name;
  throw fields.fault("default_agent", "must name a known agent; a project's file cannot give a command");
}

/** An entry with the name of a built-in declaration overrides only the keys that it gives. */
function declarationOf(agents: Fields, key: string): Declaration {
  const name = key.toLowerCase();
  if (!/^[a-z][\w.-]{0,39}$/.test(name) || name === "shell") {
    throw agents.fault(key, "cannot be an agent's name; use up to 40 letters, digits and dashes");
  }
  const value = agents.any(key);
  const fields = typeof value === "string" ? undefined : agents.object(key);
  const acp = fields?.text("acp");
  const unused = Object.keys(fields?.values ?? {}).find((key) => NOT_FOR_ACP.test(key));
  if (acp !== undefined && unused) throw agents.fault(key, `has "acp", and so cannot also have "${unused}"`);
  const given = {
    isAcp: acp !== undefined || (unused && unused !== "command" ? false : undefined),
    title: fields?.text("title"),
    command: typeof value === "string" ? value : acp ?? fields?.text("command"),
    install: fields?.text("install"),
    startArgs: argumentsWith(fields, "start_args"),
    promptArgs: argumentsWith(fields, "prompt_args", "{prompt_file}", "{prompt}"),
    resumeArgs: argumentsWith(fields, "resume_args", "{id}"),
    transcript: fields?.texts("transcript"),
    settingsVariables: fields?.texts("settings_variables"),
    messageMark: fields?.text("message_mark"),
    rules: fields?.objects("rules")?.map(ruleOf),
  };
  const declaration: Declaration = {
    ...builtInDeclaration(name) ?? { name, title: key, command: name },
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
    isSpelledOut: [given.startArgs, given.promptArgs, given.resumeArgs, given.transcript].some(Boolean),
  };
  if (splitWords(declaration.command, "/")?.length) return declaration;
  throw agents.fault(key, "needs a command that is a program and its arguments; put pipes and variables in a script");
}

function argumentsWith(fields: Fields | undefined, key: string, ...placeholders: string[]): string[] | undefined {
  const value = fields?.any(key);
  const args = typeof value === "string" ? value.split(/\s+/).filter(Boolean) : fields?.texts(key);
  const isHeld = (placeholder: string): boolean => args?.some((word) => word.includes(placeholder)) ?? false;
  if (!fields || !args || placeholders.length === 0 || placeholders.some(isHeld)) return args;
  throw fields.fault(key, `must hold ${placeholders.join(" or ")}`);
}

function ruleOf(fields: Fields): DeclaredRule {
  const status = RULE_STATUSES.find((status) => status === fields.text("status")?.toLowerCase());
  if (!status) throw fields.fault("status", `must be one of: ${RULE_STATUSES.join(", ")}`);
  const pattern = fields.text("pattern");
  if (!pattern) throw fields.fault("pattern", "is missing");
  try {
    new RegExp(pattern, "m");
  } catch (error) {
    throw fields.fault("pattern", `is not a regular expression (${messageOf(error)})`);
  }
  return { status, pattern, lastLines: fields.count("last_lines") || RULE_LINES, reason: fields.text("reason") };
}
