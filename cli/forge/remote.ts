// A repository's remote: git's way there, and the forge that it is on.
import type { Context } from "../platform/context.ts";
import { refusal } from "../platform/errors.ts";
import { Git } from "../platform/git/client.ts";
import { branchOf } from "../platform/git/repository.ts";
import type { Forge } from "./forge.ts";
import { requireGh } from "./gh.ts";
import { type Hosting, hostingOf } from "./recognise.ts";
import { Transfer } from "./transfer.ts";

export class Remote extends Transfer {
  /** Undefined for a remote that is neither GitHub nor Gitea. */
  readonly forge: Forge | undefined;
  readonly #hosting: Hosting;

  constructor(context: Context, place: { folder: string; name: string }, hosting: Hosting) {
    super(context, { ...place, credentials: hosting.credentials });
    this.forge = hosting.forge;
    this.#hosting = hosting;
  }

  /** The page where a person can open a pull request, if one is known. */
  compareUrl(base: string, branch: string): string | null {
    return this.#hosting.compareUrl?.(base, branch) ?? this.offeredUrl;
  }
}

/** The one that `git push` would choose on that branch, or the only one. */
async function remoteNameFor(git: Git, branch: string | null): Promise<string> {
  const keys = [`branch.${branch}.pushRemote`, "remote.pushDefault", `branch.${branch}.remote`];
  const [names, chosen] = await Promise.all([
    git.lines(["remote"]),
    Promise.all(keys.map(async (key) => (await git.attempt(["config", "--get", key])).stdout.trim())),
  ]);
  const name = [...chosen, "origin", ...names.length === 1 ? names : []].find((name) => names.includes(name));
  if (name) return name;
  throw names.length === 0
    ? refusal("no_remote", "The repository has no remote", "Add one: git remote add origin URL")
    : refusal(
      "no_remote",
      `The repository has several remotes, and none is the default: ${names.join(", ")}`,
      "Choose one: git config remote.pushDefault NAME",
    );
}

async function urlsOf(git: Git, name: string): Promise<Record<"used" | "written", string>> {
  const [used, written] = await Promise.all([
    git.line(["remote", "get-url", "--", name]),
    git.attempt(["config", "--get", `remote.${name}.url`]).then(({ stdout }) => stdout.trim()),
  ]);
  return { used, written };
}

export async function openNamedRemote(context: Context, folder: string, name: string): Promise<Remote> {
  const git = new Git(context, folder);
  return new Remote(context, { folder, name }, await hostingOf(context, git, await urlsOf(git, name)));
}

/** What is known of a folder's remote with no call to it. It throws what would be in the way of a pull request. */
export async function describeRemote(context: Context, folder: string): Promise<string> {
  const git = new Git(context, folder);
  const name = await remoteNameFor(git, branchOf(folder));
  const urls = await urlsOf(git, name);
  if (/^https?:\/\/([^/]*:[^/]+|[^/]{30,})@/i.test(urls.written)) {
    const hint = "Take it out with `git remote set-url`, and use a credential helper.";
    throw refusal("token_in_url", `the URL of ${name} holds a password or token, which every agent can read`, hint);
  }
  const { forge, hostname = "" } = await hostingOf(context, git, { ...urls, mayAsk: false });
  if (forge?.name === "GitHub") requireGh(context, hostname);
  return forge ? `${name} is on ${forge.name}` : `${name} is on no forge that gh, tea or a variable names`;
}

/** The remote of a base branch, or of the branch that `folder` is on. */
export async function openRemote(context: Context, folder: string, base?: string | null): Promise<Remote> {
  return await openNamedRemote(
    context,
    folder,
    await remoteNameFor(new Git(context, folder), base ?? branchOf(folder)),
  );
}
