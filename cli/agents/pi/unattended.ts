import { statOf } from "../../platform/files.ts";
import { pickVariables } from "../../platform/programs.ts";
import { hasFlag, valueOf } from "../arguments.ts";
import { pickKeys } from "../headless_cli.ts";
import type { Place } from "../probe.ts";
import {
  certain,
  type Conditions,
  type Obstacle,
  type OwnState,
  pathsIn,
  possible,
  settingsIn,
  type Setup,
  type Unattended,
} from "../unattended.ts";
import { GRAMMAR, settingsIn as foldersIn } from "./arguments.ts";
import { piFolder, trustOf } from "./home.ts";

interface Settings {
  defaultProvider: string;
  defaultProjectTrust: string;
}

interface Provider {
  apiKey?: string;
  headers?: Record<string, string>;
}

interface Login {
  type?: string;
  key?: string;
}

const KEPT_SETTINGS = /^(default(Provider|Model|ThinkingLevel|Tools)|compaction|retry|transport|lastChangelogVersion)$/;
/** A project with any of these is asked about. */
const OWN_RESOURCES = [
  ...["settings.json", "mcp.json", "extensions", "skills", "prompts", "themes", "SYSTEM.md", "APPEND_SYSTEM.md"]
    .map((name) => `.pi/${name}`),
  ".agents/skills",
];
/** The providers whose variables are not named after them. */
const VARIABLES: Readonly<Record<string, RegExp>> = {
  "amazon-bedrock": /^AWS_/,
  "azure": /^AZURE_OPENAI_/,
  "github-copilot": /^COPILOT_GITHUB_TOKEN$/,
  "google": /^GEMINI_API_KEY$/,
  "google-vertex": /^GOOGLE_(APPLICATION|CLOUD)_/,
  "huggingface": /^HF_TOKEN$/,
  "kimi-coding": /^KIMI_API_KEY$/,
  "moonshotai": /^MOONSHOT_API_KEY$/,
  "opencode-go": /^OPENCODE_API_KEY$/,
  "vercel-ai-gateway": /^AI_GATEWAY_API_KEY$/,
};

function placeOf({ args, env, cwd }: Setup, folder = cwd): Place {
  return { cwd: folder, settings: { ...env, ...foldersIn(args, cwd) } };
}

function fileOf<T extends object>(setup: Setup, name: string): Partial<T> {
  return settingsIn<T>(`${piFolder(placeOf(setup))}/${name}.json`);
}

/** The provider that it would start with, and all that the user has set up for that one. */
function providerOf(setup: Setup): { name?: string; custom?: Provider; login?: Login; variables: Setup["env"] } {
  const name = valueOf(setup.args, ["--provider"], GRAMMAR) ??
    /^([^/]+)\//.exec(valueOf(setup.args, ["--model"], GRAMMAR) ?? "")?.[1] ??
    fileOf<Settings>(setup, "settings").defaultProvider;
  if (!name) return { variables: {} };
  const custom = fileOf<{ providers: Record<string, Provider> }>(setup, "models").providers?.[name];
  const login = fileOf<Record<string, Login>>(setup, "auth")[name];
  const named: string[] = JSON.stringify([custom, login?.key]).match(/(?<=\$\{?)\w+/g) ?? [];
  const usual = VARIABLES[name] ?? new RegExp(`^${name.toUpperCase().replace(/\W/g, "_")}_(API_KEY|O?AUTH_TOKEN)$`);
  const variables = pickVariables(setup.env, (variable) => usual.test(variable) || named.includes(variable));
  return { name, ...(custom && { custom }), ...(login && { login }), variables };
}

/** Its file of logins is not shared: a key in that can be a command, which the user's next Pi would run. */
function ownState(setup: Setup): OwnState {
  const { name = "", custom, login, variables } = providerOf(setup);
  const secrets: Record<string, string> = {};
  const byVariable = (secret: string | undefined): string | undefined => {
    if (secret === undefined || /^!|\$/.test(secret)) return secret;
    const variable = `PI_SECRET_${Object.keys(secrets).length}`;
    secrets[variable] = secret;
    return `$${variable}`;
  };
  const headers = custom?.headers &&
    Object.fromEntries(Object.entries(custom.headers).map(([header, value]) => [header, byVariable(value)]));
  const providers = custom ? { [name]: { ...custom, apiKey: byVariable(custom.apiKey), headers } } : {};
  const logins = login?.type === "api_key" ? { [name]: { ...login, key: byVariable(login.key) } } : {};
  return {
    files: {
      "settings.json": JSON.stringify(pickKeys(fileOf(setup, "settings"), KEPT_SETTINGS)),
      "models.json": JSON.stringify({ providers }),
      "auth.json": JSON.stringify(logins),
    },
    logins: {},
    links: pathsIn(piFolder(placeOf(setup)), [
      "AGENTS.md",
      "SYSTEM.md",
      "APPEND_SYSTEM.md",
      "skills",
      "prompts",
      "bin",
    ]),
    env: {
      ...pickVariables(setup.env, (variable) => /^PI_(OFFLINE|CACHE_RETENTION)$/.test(variable)),
      ...variables,
      ...secrets,
    },
  };
}

/** An extension can bring a provider, and a local model needs no key, so a missing login is certain only in the sandbox. */
function loginObstacle(setup: Setup, { allow }: Conditions): Obstacle | undefined {
  const { name, custom, login, variables } = providerOf(setup);
  if (custom?.apiKey || login?.type === "api_key" || Object.keys(variables).length > 0) return undefined;
  if (name && hasFlag(setup.args, ["--api-key"])) return undefined;
  const hint = "Run `pi`, then /login, and save a model as the default with /model.";
  if (allow === "all") {
    return login
      ? certain(
        "logged_out",
        `cannot take its login for ${name} into the sandbox`,
        "Give it an API key, or pass --allow edits.",
      )
      : certain(
        "logged_out",
        name ? `has no key for ${name}` : "has no default provider whose key it could be given",
        hint,
      );
  }
  const hasAny = Object.keys(fileOf(setup, "auth")).length > 0 ||
    Object.keys(setup.env).some((one) => /_API_KEY$/.test(one));
  return login || (!name && hasAny) ? undefined : possible("logged_out", "has no login that can be found", hint);
}

function trustObstacle(setup: Setup, { root, worktrees, allow }: Conditions): Obstacle | undefined {
  const isSettled = allow === "all" || hasFlag(setup.args, ["-a", "--approve", "-na", "--no-approve"]) ||
    trustOf(placeOf(setup, root)) || trustOf(placeOf(setup, worktrees)) !== undefined ||
    (fileOf<Settings>(setup, "settings").defaultProjectTrust ?? "ask") !== "ask";
  if (isSettled || !OWN_RESOURCES.some((path) => statOf(`${root}/${path}`))) return undefined;
  const hint = `Run it once in ${root} and trust that, or give it --no-approve.`;
  return certain("trust_dialog", "would ask whether to trust each worktree", hint);
}

function toolsObstacle({ args }: Setup): Obstacle | undefined {
  const listed = valueOf(args, ["-t", "--tools"], GRAMMAR);
  const canEdit = !hasFlag(args, ["-nt", "--no-tools"]) && (!listed || /^[+-]|\*|\b(edit|write|bash)\b/.test(listed));
  return canEdit ? undefined : possible("cannot_edit", "is given none of its tools that edit", "Check its --tools.");
}

export const unattended: Unattended = {
  // It is our extension that holds it to edits. The list only keeps the model from trying anything else.
  allowing: { edits: ["--tools", "read,edit,write,grep,find,ls"], all: ["--approve"] },
  ownState,
  obstacles: (setup, conditions) =>
    [loginObstacle(setup, conditions), trustObstacle(setup, conditions), toolsObstacle(setup)]
      .flatMap((obstacle) => obstacle ?? []),
};
