// Tells which forge, if any, a remote is on.
import type { Context } from "../platform/context.ts";
import type { Git, GitSettings } from "../platform/git/client.ts";
import { outputOf } from "../platform/programs.ts";
import { shellQuote } from "../platform/shell.ts";
import { type Address, addressOf, encodePath } from "./address.ts";
import { type Forge, ForgeError } from "./forge.ts";
import { ghTransport, isGitHubHost } from "./gh.ts";
import { Gitea } from "./gitea.ts";
import { giteaTransport, isGitea } from "./gitea_http.ts";
import { authorizationOfGit, type GiteaLogin, loginFor } from "./gitea_login.ts";
import { GitHub } from "./github.ts";

export interface Hosting {
  forge?: Forge;
  hostname?: string;
  /** The page where a person can open a pull request. */
  compareUrl?(base: string, branch: string): string;
  /** Lends git the forge's login, for when it has none of its own. */
  credentials?: GitSettings;
}

const SSH_LIMIT_MS = 5000;

const OTHER_HOSTS: Readonly<Record<string, (base: string, branch: string) => string>> = {
  "gitlab.com": (base, branch) =>
    `-/merge_requests/new?${new URLSearchParams({
      "merge_request[source_branch]": branch,
      "merge_request[target_branch]": base,
    })}`,
  "bitbucket.org": (base, branch) => `pull-requests/new?${new URLSearchParams({ source: branch, dest: base })}`,
};

/** What servers have answered, by their URLs. */
const probed = new Map<string, boolean>();

function comparing(page: string): Hosting["compareUrl"] {
  return (base, branch) => `${page}/compare/${encodePath(base)}...${encodePath(branch)}`;
}

/** With the user's own helpers out of the list, none of them stores the token. */
function helperFor(origin: string, helper: string): string[] {
  return ["credential.helper=", `credential.${origin}.helper=!${helper}`];
}

function onGitHub(context: Context, { hostname, origin, path }: Address): Hosting {
  const site = origin ?? `https://${hostname}`;
  const answer = `printf 'username=token\\npassword='; gh auth token --hostname ${shellQuote(hostname)}; :`;
  return {
    hostname,
    forge: new GitHub(ghTransport(context, hostname), path),
    compareUrl: comparing(`${site}/${path}`),
    // A token crosses no network in the clear.
    ...(/^https:|^http:\/\/(127\.0\.0\.1|localhost)(:|$)/.test(site) &&
      { credentials: { config: helperFor(site, answer) } }),
  };
}

function onGitea(
  context: Context,
  git: Git,
  { path }: Address,
  login: GiteaLogin | Omit<GiteaLogin, "token"> & { gitUrl: string },
): Hosting {
  const repository = path.split("/").slice(-2).join("/");
  const authorize = async (): Promise<string | undefined> =>
    "token" in login ? `token ${login.token}` : await authorizationOfGit(git, login.gitUrl);
  const answer = `printf ${shellQuote("username=token\\npassword=%s\\n")} "$AGENTGRID_FORGE_TOKEN"; :`;
  return {
    forge: new Gitea(giteaTransport(login.url, authorize, context.signal), repository),
    compareUrl: comparing(`${login.url}/${repository}`),
    ...("token" in login && {
      credentials: {
        config: helperFor(new URL(login.url).origin, answer),
        env: { AGENTGRID_FORGE_TOKEN: login.token },
      },
    }),
  };
}

/** What can be told with no call to the server. */
async function knownHosting(context: Context, git: Git, address: Address): Promise<Hosting | undefined> {
  const hostname = address.hostname.replace(/^(ssh|www)\.(?=github\.com$)/, "");
  if (isGitHubHost(context.env, hostname)) return onGitHub(context, { ...address, hostname });
  const other = Object.hasOwn(OTHER_HOSTS, hostname) && OTHER_HOSTS[hostname];
  if (other) return { compareUrl: (base, branch) => `https://${hostname}/${address.path}/${other(base, branch)}` };
  const login = await loginFor(context, address);
  return login && onGitea(context, git, address, login);
}

/** People give a host another name in ssh's settings, to use a second key with it. */
async function withRealHost({ env }: Context, address: Address): Promise<Address> {
  const settings = await outputOf(["ssh", "-G", "--", address.hostname], { env, limitMs: SSH_LIMIT_MS });
  return { ...address, hostname: /^hostname (\S+)$/m.exec(settings ?? "")?.[1] ?? address.hostname };
}

async function probedHosting(context: Context, git: Git, address: Address, remoteUrl: string): Promise<Hosting> {
  const { origin, hostname, path } = address;
  const folders = path.split("/");
  if (folders.length < 2 || (origin === null && folders.length > 2)) return {};
  const url = [origin ?? `https://${hostname}`, ...folders.slice(0, -2)].join("/");
  try {
    if (!probed.has(url)) probed.set(url, await isGitea(url, context.signal));
  } catch (error) {
    // A machine that is reached over ssh need have no web server.
    if (origin !== null || !(error instanceof ForgeError)) throw error;
  }
  const gitUrl = origin ? remoteUrl : `${url}/${path}.git`;
  return probed.get(url) ? onGitea(context, git, address, { url, gitUrl }) : {};
}

/** `used` is the URL that git calls, and `written` the one in its settings, before any `insteadOf`. */
export async function hostingOf(
  context: Context,
  git: Git,
  { used, written, mayAsk = true }: { used: string; written: string; mayAsk?: boolean },
): Promise<Hosting> {
  const address = addressOf(used);
  for (const named of [address, addressOf(written)]) {
    const known = named && await knownHosting(context, git, named);
    if (known) return known;
  }
  if (!address) return {};
  const real = address.origin === null ? await withRealHost(context, address) : address;
  return await knownHosting(context, git, real) ?? (mayAsk ? await probedHosting(context, git, real, used) : {});
}
