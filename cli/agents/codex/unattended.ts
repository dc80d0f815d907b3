import { stringify } from "smol-toml";
import { statOf } from "../../platform/files.ts";
import { pickVariables } from "../../platform/programs.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { hasFlag, valueOf } from "../arguments.ts";
import { pickKeys } from "../headless_cli.ts";
import {
  ALLOW_HINT,
  certain,
  type Conditions,
  merged,
  type Obstacle,
  type OwnState,
  pathsIn,
  possible,
  type Setup,
  type Unattended,
  variablesIn,
} from "../unattended.ts";
import { GRAMMAR, overrideIn, sandboxIn, UNCONFINED } from "./arguments.ts";
import { type Config, configIn, LOGIN_KEYS, usesKeyring } from "./config.ts";
import { codexFolder } from "./rollouts.ts";

/** Close to a limit, it would offer a cheaper model in a dialog. */
const NO_NUDGE = ["-c", "notice.hide_rate_limit_model_nudge=true"];

function folderOf({ env, cwd }: Setup): string {
  return codexFolder({ settings: env, cwd });
}

function profileOf({ args }: Setup): string | undefined {
  return valueOf(args, ["-p", "--profile"], GRAMMAR)?.concat(".config.toml");
}

function configOf(setup: Setup): Partial<Config> {
  const names = ["config.toml", profileOf(setup) ?? []].flat();
  const provider = overrideIn(setup.args, "model_provider");
  const files = names.map((name) => configIn(`${folderOf(setup)}/${name}`));
  return merged(...files, provider ? { model_provider: provider } : {});
}

function variablesOf(setup: Setup): Environment {
  return { ...setup.env, ...variablesIn(`${folderOf(setup)}/.env`) };
}

/** The provider that it talks to, and whether that takes OpenAI's login. */
function providerOf({ args }: Setup, { model_provider: name = "openai", model_providers }: Partial<Config>): {
  key: string | undefined;
  headers: string[];
  needsLogin: boolean;
} {
  const provider = model_providers?.[name];
  return {
    key: overrideIn(args, `model_providers.${name}.env_key`) ?? provider?.env_key,
    headers: Object.values(provider?.env_http_headers ?? {}),
    needsLogin: !hasFlag(args, ["--oss"]) && (name === "openai" || provider?.requires_openai_auth === true),
  };
}

function ownState(setup: Setup, repository: string): OwnState {
  const [folder, config, profile] = [folderOf(setup), configOf(setup), profileOf(setup)];
  const { key, headers, needsLogin } = providerOf(setup, config);
  const isOwn = (name: string): boolean =>
    name === key || headers.includes(name) || (needsLogin && /^(OPENAI_|CODEX_(API_KEY|ACCESS_TOKEN)$)/.test(name)) ||
    /^CODEX_(CA_CERTIFICATE|OSS_\w+)$/.test(name);
  const trusted = { trust_level: "trusted" };
  const text = stringify({
    ...pickKeys(config, LOGIN_KEYS),
    ...pickKeys(config, /^(notice|personality|service_tier|developer_instructions)$/),
    model_providers: pickKeys(
      config.model_providers ?? {},
      new RegExp(`^${RegExp.escape(config.model_provider ?? "")}$`),
    ),
    check_for_update_on_startup: false,
    // Hooks would have to be reviewed, and apps and plugins act on other services.
    features: { hooks: false, apps: false, plugins: false },
    projects: { [repository]: trusted, [setup.cwd]: trusted },
  });
  return {
    files: { "config.toml": text, ...(profile && { [profile]: "" }) },
    logins: needsLogin ? pathsIn(folder, ["auth.json"]) : {},
    links: pathsIn(folder, ["AGENTS.md", "prompts"]),
    env: pickVariables(variablesOf(setup), isOwn),
  };
}

function loginObstacle(setup: Setup, config: Partial<Config>, { allow, isHeadless }: Conditions): Obstacle | undefined {
  const [{ key, needsLogin }, env] = [providerOf(setup, config), variablesOf(setup)];
  if (key) return env[key] ? undefined : certain("logged_out", `has no key for its provider in ${key}`, `Set ${key}.`);
  const hasKey = env.CODEX_ACCESS_TOKEN || (isHeadless && env.CODEX_API_KEY);
  if (!needsLogin || hasKey || statOf(`${folderOf(setup)}/auth.json`)) return undefined;
  if (!usesKeyring(config)) return certain("logged_out", "is not logged in", "Run `codex login`.");
  if (isHeadless || allow === "all") {
    const hint = 'Set cli_auth_credentials_store = "file" in its config.toml, and run `codex login`.';
    return certain("logged_out", "has its login in the keyring, which serves only its usual folder", hint);
  }
  return possible("logged_out", "keeps any login in the keyring", "See: codex login status");
}

function paneObstacles(setup: Setup, user: Partial<Config>, { root, mainRoot, allow }: Conditions): Obstacle[] {
  // It asks at each start in a folder that the user has declined to trust, too.
  if (user.projects?.[mainRoot]?.trust_level !== "trusted") {
    const hint = `Run it once in ${mainRoot} and trust that, or pass --allow all or --headless.`;
    return [certain("trust_dialog", `would ask whether to trust ${mainRoot}`, hint)];
  }
  const config = merged(user, configIn(`${root}/.codex/config.toml`));
  const sandbox = sandboxIn(setup.args) ?? config.sandbox_mode ?? config.default_permissions?.replace(/^:/, "");
  const policy = valueOf(setup.args, ["-a", "--ask-for-approval"], GRAMMAR) ??
    overrideIn(setup.args, "approval_policy") ?? config.approval_policy;
  const asks = sandbox === "read-only" || (policy === "untrusted" && !hasFlag(setup.args, UNCONFINED));
  return [
    !allow && asks && certain("cannot_edit", "would not edit unasked with its sandbox and approval policy", ALLOW_HINT),
    statOf(`${root}/.codex/hooks.json`) &&
    possible("start_dialog", "may ask for a review of the project's hooks", "Pass --allow all or --headless."),
  ].flatMap((obstacle) => obstacle || []);
}

function obstacles(setup: Setup, conditions: Conditions): Obstacle[] {
  const config = configOf(setup);
  const isInPane = !conditions.isHeadless && conditions.allow !== "all";
  return [loginObstacle(setup, config, conditions) ?? [], isInPane ? paneObstacles(setup, config, conditions) : []]
    .flat();
}

export const unattended: Unattended = {
  allowing: {
    edits: ["--sandbox=workspace-write", "--ask-for-approval=never", ...NO_NUDGE],
    all: ["--dangerously-bypass-approvals-and-sandbox", ...NO_NUDGE],
  },
  dropped: ["-s", "--sandbox", "-a", "--ask-for-approval", "--full-auto", "--approve-for-me", ...UNCONFINED],
  ownState,
  obstacles,
};
