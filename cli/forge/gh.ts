// Calls GitHub through the user's own `gh`, which keeps the token to itself.
import type { Context } from "../platform/context.ts";
import { refusal } from "../platform/errors.ts";
import { findProgram, readText } from "../platform/files.ts";
import { collect, definedVariables, feed } from "../platform/programs.ts";
import { withoutSecrets } from "../platform/secrets.ts";
import type { Environment } from "../platform/state_folder.ts";
import { type Answer, type Call, CALL_LIMIT_MS, type Transport, unreachable } from "./api.ts";
import { ForgeError } from "./forge.ts";

const NEEDS_LOGIN = 4;
/** Newer releases print a log with colours only under this flag, which older ones refuse. */
const WITH_ESCAPES = "--allow-escape-sequences";
/** No question, no colour, no trace of the calls, and no call of its own. */
const QUIET = {
  GH_PROMPT_DISABLED: "1",
  GH_NO_UPDATE_NOTIFIER: "1",
  NO_COLOR: "1",
  GH_DEBUG: undefined,
  DEBUG: undefined,
  GH_FORCE_TTY: undefined,
  CLICOLOR_FORCE: undefined,
};

/** `gh` gives GH_ENTERPRISE_TOKEN to any host that it is asked to call, so it is asked only for those that it knows. */
export function isGitHubHost(env: Environment, hostname: string): boolean {
  if (hostname === "github.com" || hostname.endsWith(".ghe.com")) return true;
  const folder = env.GH_CONFIG_DIR || `${env.XDG_CONFIG_HOME || `${env.HOME}/.config`}/gh`;
  const hosts = (readText(`${folder}/hosts.yml`) ?? "").matchAll(/^\ufeff?["']?([\w.-]+)["']?:/gm);
  return [env.GH_HOST, ...hosts.map(([, host]) => host)].some((host) => host?.toLowerCase() === hostname);
}

function answerIn(output: string): Answer | undefined {
  const [head, status, lines = ""] = /^HTTP\/\S+ (\d{3}).*\r?\n((?:.+\r?\n)*)\r?\n/.exec(output) ?? [];
  if (!head) return undefined;
  const headers = new Headers();
  for (const [, name = "", value = ""] of lines.matchAll(/^([\w-]+): ([ -~]*)\r?$/gm)) headers.append(name, value);
  return { status: Number(status), headers, text: output.slice(head.length) };
}

export function requireGh({ env, cwd }: Context, host: string): void {
  if (findProgram("gh", env.PATH, cwd)) return;
  const hint = "Install it from https://cli.github.com, and run `gh auth login`.";
  throw refusal("not_installed", `\`gh\` is not on PATH, and pull requests on ${host} need it`, hint);
}

async function runGh(
  { env, signal }: Context,
  host: string,
  { method, path, body }: Call,
  flags: readonly string[] = [],
): Promise<{ code: number; stdout: string; stderr: string }> {
  signal.throwIfAborted();
  const limit = AbortSignal.timeout(CALL_LIMIT_MS);
  const child = new Deno.Command("gh", {
    args: [
      "api",
      `--hostname=${host}`,
      `--method=${method}`,
      "--include",
      ...flags,
      ...body ? ["--input=-"] : [],
      path,
    ],
    cwd: "/",
    clearEnv: true,
    env: definedVariables({ ...env, ...QUIET }),
    stdin: body ? "piped" : "null",
    stdout: "piped",
    stderr: "piped",
    signal: AbortSignal.any([signal, limit]),
  }).spawn();
  if (body) feed(child, JSON.stringify(body));
  const { code, stdout, stderr } = await collect(child);
  signal.throwIfAborted();
  if (limit.aborted) throw unreachable(host, "it took too long");
  return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
}

export function ghTransport(context: Context, host: string): Transport {
  const loginHint = `Log in: gh auth login --hostname ${host}`;
  return {
    host,
    loginHint,
    async send(call): Promise<Answer> {
      requireGh(context, host);
      const first = await runGh(context, host, call);
      const needsFlag = call.method === "GET" && first.stderr.includes(WITH_ESCAPES);
      const { code, stdout, stderr } = needsFlag ? await runGh(context, host, call, [WITH_ESCAPES]) : first;
      if (code === NEEDS_LOGIN) throw new ForgeError("logged_out", `gh has no login for ${host}`, { hint: loginHint });
      const answer = answerIn(stdout);
      // It also fails for an error's status, and for errors in an answer of GraphQL.
      if (answer && (code === 0 || answer.status >= 300 || call.path === "graphql")) return answer;
      const [said = ""] = stderr.trim().split("\n");
      // The link to a log is signed in its query.
      throw unreachable(host, withoutSecrets(said.replace(/\?[^\s"]+/g, "")));
    },
  };
}
