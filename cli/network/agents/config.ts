// A network agent's settings, from agent.yaml or from code.
// deno-fmt-ignore
import type { AgentConfig, Tool } from "../../../sdk/index.d.ts";
import type { Adapter } from "../../agents/adapter.ts";
import { type McpServer, PERMISSION_MODES, type TurnSettings } from "../../agents/headless.ts";
import { adapterNamed, ADAPTERS } from "../../agents/registry.ts";
import type { Fields } from "../../platform/fields.ts";
import { statOf, typedPath } from "../../platform/files.ts";
import { absolute } from "../../platform/paths.ts";
import { readSmallFile } from "../../platform/settings_file.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { hubUrlFrom } from "../connect.ts";
import { foldName, METHODS, type Profile } from "../protocol.ts";
import { isTool } from "./custom_tools.ts";
import { serversIn } from "./mcp_servers.ts";

export const KEYS = [
  "name",
  "description",
  "system_prompt",
  "skills",
  "autonomous",
  "agent",
  "model",
  "tools",
  "mcp_servers",
  "skill_files",
  "max_turns",
  "permission_mode",
  "allowed_tools",
  "disallowed_tools",
  "initial_prompt",
  "enable_human_input",
  "grid_url",
  "on_message",
  "cwd",
  "idle_timeout_s",
  "max_concurrent",
  "lessons",
  "lesson_model",
  "outside_urls",
  "kb",
  "kb_shared_with",
  "handler",
] as const satisfies readonly (keyof AgentConfig)[];

/** With a handler there is no model, and these would do nothing. */
const MODEL_KEYS =
  /^(system_prompt|agent|(lesson_)?model|(\w+_)?tools|mcp_servers|skill_files|max_turns|permission_mode|enable_human_input|cwd|outside_urls|kb(_shared_with)?)$/;
const MAX_CONCURRENT = 100;
const MODULE_ENDINGS = ["", ".ts", ".js", ".mjs", ".mts"];

/** Where an agent's settings come from, and what their paths are relative to. */
export interface Setting {
  /** Its name on the hub. */
  name: string;
  /** The agents of one project have their keys and memories in one folder. */
  project: string;
  /** Where a key is set more than once, the first source wins. */
  layers: readonly [Fields, ...Fields[]];
  /** What comes after `system_prompt`. */
  prompt?: string | undefined;
  root: string;
  folders: { tools: string; skills: readonly string[]; kb: readonly string[] };
  env: Environment;
}

export interface NetworkAgent extends Pick<Setting, "name" | "project" | "root"> {
  profile: Profile;
  adapter: Adapter;
  turn: TurnSettings;
  systemPrompt: string;
  tools: Tool[];
  toolModules: string[];
  /** The other names in `tools`. They are among the allowed tools too. */
  builtIn: string[];
  servers: Record<string, McpServer>;
  initialPrompt: string | undefined;
  hubUrl: string | undefined;
  /** A function, or a module whose default export is one. */
  onMessage: AgentConfig["on_message"] | string;
  handler: AgentConfig["handler"];
  cwd: string | undefined;
  idleMs: number;
  maxConcurrent: number;
  learns: boolean;
  lessonModel: string | undefined;
  outsideUrls: string[];
  kb: readonly string[];
  /** The members, beside its owner, for whom it may draw on `kb`. */
  kbReaders: string[];
  /** An error that points to where a key is set. */
  fault(key: string, cause: string): Error;
}

function firstFile(folders: readonly string[], name: string, endings: readonly string[]): string | undefined {
  return folders.flatMap((folder) => endings.map((ending) => absolute(name + ending, folder))).find((path) =>
    statOf(path)?.isFile
  );
}

function skillsIn(fields: Fields): Profile["skills"] {
  return (fields.objects("skills") ?? []).map((skill) => {
    skill.refuseUnknownKeys(["id", "name", "description"]);
    const id = skill.text("id") ?? skill.text("name");
    if (!id) throw skill.fault(undefined, "needs an id");
    return { id, name: skill.text("name") ?? id, description: skill.text("description") ?? "" };
  });
}

function toolsIn(
  fields: Fields,
  { folders, root }: Setting,
): Pick<NetworkAgent, "tools" | "toolModules" | "builtIn"> {
  const found = { tools: [] as Tool[], toolModules: [] as string[], builtIn: [] as string[] };
  for (const item of [fields.any("tools") ?? []].flat()) {
    if (isTool(item)) found.tools.push(item);
    else if (typeof item !== "string") throw fields.fault("tools", "must be a list of names, or of what tool() makes");
    else {
      const path = firstFile([folders.tools, ...(item.includes("/") ? [root] : [])], item, MODULE_ENDINGS);
      if (path) found.toolModules.push(path);
      else if (!/^[\w/.-]+\.m?[jt]s$/.test(item)) found.builtIn.push(item);
      else throw fields.fault("tools", `names ${item}, which is not in ${folders.tools}`);
    }
  }
  return found;
}

function permissionModeIn(fields: Fields): TurnSettings["permissionMode"] {
  const typed = (fields.text("permission_mode") ?? "default").toLowerCase().replace(/[-_]/g, "");
  const mode = PERMISSION_MODES.find((mode) => mode.toLowerCase() === typed);
  if (mode) return mode;
  throw fields.fault("permission_mode", `must be one of: ${PERMISSION_MODES.join(", ")}`);
}

export function readAgent(setting: Setting): NetworkAgent {
  const { name, project, layers, root, folders, env } = setting;
  for (const layer of layers) layer.refuseUnknownKeys(KEYS);
  const at = (key: string): Fields => layers.find((layer) => layer.any(key) !== undefined) ?? layers[0];
  const fault = (key: string, cause: string): Error => at(key).fault(key, cause);
  const text = (key: string): string | undefined => at(key).text(key)?.trim() || undefined;
  const texts = (key: string): string[] => at(key).texts(key) ?? [];
  function positive(key: string, most: number): number | undefined {
    const value = at(key).count(key);
    if (value === undefined || (value >= 1 && value <= most)) return value;
    throw fault(key, `must be from 1 to ${most}`);
  }
  function folder(key: string): string | undefined {
    const path = text(key) && typedPath(text(key) as string, root, env.HOME);
    if (!path || statOf(path)?.isDirectory) return path;
    throw fault(key, `is ${path}, which is not a folder`);
  }

  const adapter = adapterNamed(text("agent")?.toLowerCase() ?? ADAPTERS[0]?.name ?? "");
  if (!adapter || adapter.isDeclared) {
    throw fault(
      "agent",
      `must be one of: ${ADAPTERS.map(({ name }) => name).join(", ")}`,
    );
  }
  const skillFiles = texts("skill_files").map((file) => {
    const path = firstFile([...folders.skills, root], file, ["", ".md", "/SKILL.md"]);
    if (path) return readSmallFile(path);
    throw fault("skill_files", `names ${file}, which is not in ${folders.skills.join(" or ")}`);
  });
  const tools = toolsIn(at("tools"), setting);
  const [listener, handler, idleSeconds = 300] = ["on_message", "handler", "idle_timeout_s"].map((key) =>
    at(key).any(key)
  );
  const onMessage = typeof listener === "string"
    ? firstFile([folders.tools, root], listener, MODULE_ENDINGS)
    : listener;
  if (listener !== undefined && !/^(string|function)$/.test(typeof onMessage)) {
    throw fault("on_message", "must be a function, or the path of a module that exports one");
  }
  if (handler !== undefined && typeof handler !== "function") throw fault("handler", "must be a function");
  const unused = handler && KEYS.find((key) => MODEL_KEYS.test(key) && at(key).any(key));
  if (unused) throw fault(unused as string, "is for a model, and with a handler there is none");
  if (typeof idleSeconds !== "number" || !(idleSeconds >= 0)) {
    throw fault("idle_timeout_s", "must be a number of seconds");
  }
  const outsideUrls = texts("outside_urls").map((typed) => {
    const url = URL.parse(typed);
    if (url && /^https?:$/.test(url.protocol)) return url.href;
    throw fault("outside_urls", `has ${typed}, which is not an address`);
  });
  const hubUrl = text("grid_url") ?? env.GRID_URL;

  const profile = METHODS.register.safeParse({
    title: text("name") ?? name,
    description: text("description") ?? "",
    skills: skillsIn(at("skills")),
    autonomous: at("autonomous").flag("autonomous") ?? true,
    may_ask_owner: at("enable_human_input").flag("enable_human_input") ?? false,
  });
  if (!profile.success) {
    const key = String(profile.error.issues[0]?.path[0]).replace("title", "name");
    throw fault(key, "is too long. The limits are 100 skills, 200 characters for a name, and 10,000 for a description");
  }
  return {
    name,
    project,
    root,
    profile: profile.data,
    adapter,
    turn: {
      model: text("model"),
      maxTurns: positive("max_turns", 100_000),
      permissionMode: permissionModeIn(at("permission_mode")),
      allowedTools: [...tools.builtIn, ...texts("allowed_tools")],
      disallowedTools: texts("disallowed_tools"),
    },
    systemPrompt: [text("system_prompt"), setting.prompt, ...skillFiles].map((part) =>
      part?.replace(/\r\n?/g, "\n").trim()
    )
      .filter(Boolean).join("\n\n"),
    ...tools,
    servers: serversIn(at("mcp_servers").map("mcp_servers"), setting),
    initialPrompt: text("initial_prompt"),
    hubUrl: hubUrl ? hubUrlFrom(hubUrl) : undefined,
    onMessage: onMessage as NetworkAgent["onMessage"],
    handler: handler as NetworkAgent["handler"],
    cwd: folder("cwd"),
    idleMs: idleSeconds * 1000,
    maxConcurrent: positive("max_concurrent", MAX_CONCURRENT) ?? 4,
    learns: at("lessons").flag("lessons") ?? true,
    lessonModel: text("lesson_model"),
    outsideUrls,
    kb: [...folders.kb, folder("kb") ?? []].flat(),
    kbReaders: texts("kb_shared_with").flatMap((names) => names.split(",")).map(foldName),
    fault,
  };
}
