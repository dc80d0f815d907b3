// Where the user keeps a login for a Gitea or a Forgejo. Each token is kept with its server's URL, and goes only there.
import type { Context } from "../platform/context.ts";
import { readText, unlessUnreadable } from "../platform/files.ts";
import type { Git } from "../platform/git/client.ts";
import { NO_PROMPTS } from "../platform/git/prompts.ts";
import type { Environment } from "../platform/state_folder.ts";
import type { Address } from "./address.ts";

export interface GiteaLogin {
  /** The server's own, with no slash at its end. */
  url: string;
  token: string;
  /** Its name for ssh, where that is another. */
  sshHost?: string | undefined;
}

function loginsInVariables(env: Environment): GiteaLogin[] {
  return ["GITEA", "FORGEJO"].flatMap((name) => {
    const token = env[`${name}_TOKEN`]?.trim();
    const url = ["URL", "INSTANCE_URL", "SERVER_URL", "HOST"].map((end) => env[`${name}_${end}`]).find(Boolean);
    return token && url ? { url: url.includes("://") ? url : `https://${url}`, token } : [];
  });
}

async function loginsOfTea({ XDG_CONFIG_HOME, HOME }: Environment): Promise<GiteaLogin[]> {
  const folders = [XDG_CONFIG_HOME || `${HOME}/.config`, `${HOME}/Library/Application Support`];
  const text = folders.map((folder) => readText(`${folder}/tea/config.yml`)).find(Boolean);
  if (!text) return [];
  const { parse } = await import("yaml");
  // The message for a broken file would quote its lines.
  const logins = unlessUnreadable(() => parse(text, { logLevel: "error", schema: "failsafe" }).logins);
  return (Array.isArray(logins) ? logins : []).filter((login) => login?.url && login.token)
    .sort((a, b) => Number(b.default === "true") - Number(a.default === "true"))
    .map(({ url, token, ssh_host }) => ({ url: `${url}`, token: `${token}`, sshHost: ssh_host }));
}

function serves({ url, sshHost }: GiteaLogin, { hostname, origin, path }: Address): boolean {
  const server = URL.parse(url);
  if (!server) return false;
  if (origin === null) return hostname === server.hostname || hostname === sshHost?.toLowerCase().replace(/:\d+$/, "");
  return origin === server.origin && `/${path}`.startsWith(server.pathname.replace(/\/*$/, "/"));
}

/** The login of the variables, or else of `tea`, for the server that a remote is on. */
export async function loginFor({ env }: Context, address: Address): Promise<GiteaLogin | undefined> {
  const fits = (login: GiteaLogin): boolean => serves(login, address);
  const login = loginsInVariables(env).find(fits) ?? (await loginsOfTea(env)).find(fits);
  return login && { ...login, url: login.url.trim().replace(/\/+$/, "") };
}

/** What git itself would send to a URL, as the value of an `Authorization` header. */
export async function authorizationOfGit(git: Git, url: string): Promise<string | undefined> {
  const { stdout } = await git.with(NO_PROMPTS).attempt(["credential", "fill"], { input: `url=${url}\n\n` });
  const [user = "", password = ""] = ["username", "password"].map((key) =>
    new RegExp(`^${key}=(.*)$`, "m").exec(stdout)?.[1]
  );
  return user || password ? `Basic ${new TextEncoder().encode(`${user}:${password}`).toBase64()}` : undefined;
}
