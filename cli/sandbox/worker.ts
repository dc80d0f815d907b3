// The sandbox for an agent or a command that may run anything. It works in its worktree itself, not in a copy.
import type { Adapter } from "../agents/adapter.ts";
import type { OwnState, Setup } from "../agents/unattended.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { findProgram, makeFolder, realPathOf, replaceFile, statOf, unlessMissing } from "../platform/files.ts";
import { mainWorkTreeOf, repositoryOf } from "../platform/git/repository.ts";
import { markSandboxed } from "../platform/git/sandboxed_repositories.ts";
import { isWithin } from "../platform/paths.ts";
import { pickVariables } from "../platform/programs.ts";
import type { Environment } from "../platform/state_folder.ts";
import { runWrapped, WrapperError } from "../platform/wrapped_script.ts";
import { privatePaths, type WorkerPolicy } from "./confinement.ts";
import { CONFINEMENT } from "./local.ts";
import { pictureFolderOf, stateFolderOf, workFolderOf } from "./own_state.ts";
import { repositoryView } from "./repository_view.ts";
import { programPaths, toolchainPaths } from "./toolchains.ts";

/** Variables that say how to work, and hold no key. A proxy's may, but nothing is reached without it. */
const EVERYDAY = new RegExp(
  `^(${
    String.raw`PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_\w+ TZ TERM COLORTERM NO_COLOR FORCE_COLOR CI PORT NODE_ENV
    AGENTGRID_(PORT|PROMPT|TASK) (HTTPS?|ALL|NO)_PROXY SSL_CERT_(FILE|DIR) NODE_EXTRA_CA_CERTS \w+_CA_BUNDLE
    (JAVA|RUSTUP|VOLTA|PNPM)_HOME (PYENV|RBENV)_ROOT NVM_DIR ASDF_\w*DIR GOROOT GOFLAGS VIRTUAL_ENV CONDA_PREFIX
    NPM_CONFIG_(REGISTRY|OFFLINE)`.split(/\s+/).join("|")
  })$`,
  "i",
);
/** Variables that name a file without which a service cannot be reached. */
const NAMES_FILE = /(_CERTS?|_CERT_FILE|_CERT_DIR|_CERTIFICATE|_CLIENT_KEY|_CA_BUNDLE|_CREDENTIALS)$/;

export interface Worker extends Setup {
  adapter: Adapter | undefined;
  /** Variables that were set for this worker, and so are meant for it. */
  given: readonly string[];
}

export interface Access {
  /** Programs and scripts that it is started with. */
  programs: readonly string[];
  readable?: readonly string[];
  writable?: readonly string[];
}

export interface WorkerSandbox {
  /** All the variables that it may have. */
  env: Environment;
  /** The words to put before its command line. */
  wrapper(access: Access): string[];
}

const working = new Set<string>();

/** Returns the system's sandbox program, or throws why there is none that works. It changes nothing. */
export async function requireSandbox({ env, signal }: Context): Promise<string> {
  const { program, workerHints: hints, planWorker } = CONFINEMENT;
  const unavailable = (reason: string, hint: string): AgentgridError =>
    new AgentgridError("sandbox_unavailable", `--allow all needs the local sandbox, and ${program} ${reason}`, {
      hint,
    });
  const wrapper = findProgram(program, env.PATH, "/");
  if (!wrapper) throw unavailable("is not installed", hints.missing);
  if (working.has(wrapper)) return wrapper;
  const args = planWorker({ scratch: [], hidden: [], readable: [], writable: [], fixed: [], shared: [] });
  await runWrapped([wrapper, ...args], ":", { output() {}, signal }).catch((error) => {
    throw error instanceof WrapperError ? unavailable(`could not start one (${error.message})`, hints.refused) : error;
  });
  working.add(wrapper);
  return wrapper;
}

/** An earlier run may have left a link at any name, so each is removed before it is made. */
function fill(folder: string, { files, logins, links }: OwnState): Pick<WorkerPolicy, "readable" | "shared"> {
  makeFolder(folder);
  const cleared = (name: string): string => {
    unlessMissing(() => Deno.removeSync(`${folder}/${name}`, { recursive: true }));
    return `${folder}/${name}`;
  };
  const existing = (paths: OwnState["links"]): [string, string][] =>
    Object.entries(paths).filter(([, path]) => statOf(path));
  const create = (name: string, text: string): void =>
    Deno.writeTextFileSync(cleared(name), text, { createNew: true, mode: 0o600 });
  for (const name of new Set(Object.keys(files).flatMap((name) => /^([^/]+)\//.exec(name)?.[1] ?? []))) {
    makeFolder(cleared(name));
  }
  for (const [name, text] of Object.entries(files)) create(name, text);
  for (const [name, path] of existing(links)) Deno.symlinkSync(path, cleared(name));
  const shared = existing(logins).map(([name, from]) => {
    // Claude Code does not follow a link to its login.
    if (CONFINEMENT.hasMounts) create(name, "");
    else Deno.symlinkSync(from, cleared(name));
    return { from, to: `${folder}/${name}`, isWritable: true };
  });
  return { readable: existing(links).map(([, path]) => path), shared };
}

/** Those that exist, and that neither hold a private path nor lie in another of them. */
function outermost(paths: readonly string[], hidden: readonly string[]): string[] {
  const isHarmless = (real: string | undefined): boolean => !!real && !hidden.some((path) => isWithin(path, real));
  const found = [...new Set(paths)].filter((path) => isHarmless(realPathOf(path)));
  return found.filter((path) => !found.some((other) => other !== path && isWithin(path, other)));
}

/** Readies a worker's own state. Call it only while no earlier run of that worker lives. */
export async function prepareSandbox(context: Context, worker: Worker): Promise<WorkerSandbox> {
  const program = await requireSandbox(context);
  const { adapter, cwd, given } = worker;
  const [work, base, home] = [workFolderOf(context, cwd), stateFolderOf(context, cwd), worker.env.HOME ?? "/"];
  if ([home, context.state.root].some((path) => isWithin(realPathOf(path) ?? path, work))) {
    throw new AgentgridError("sandbox_unavailable", `The sandbox cannot hide your own files from a worker in ${work}`, {
      hint: "Start it in a worktree.",
    });
  }
  markSandboxed(base);
  // Only a folder that is there at the start can be mounted.
  const pictures = pictureFolderOf(context, cwd);
  makeFolder(pictures);
  const repository = repositoryOf(work);
  const place = adapter?.sandboxedAt(base);
  const state = (await adapter?.unattended())?.ownState(worker, (repository && mainWorkTreeOf(repository)) ?? work);
  const own = place && state && fill(place.folder, state);
  const { readable: history = [], config } = repository && !isWithin(repository, work)
    ? repositoryView(repository)
    : {};
  if (config) replaceFile(`${base}/git-config`, config);

  const [ownHome, tmp] = CONFINEMENT.hasMounts ? [home, "/tmp"] : [`${base}/home`, `${base}/tmp`];
  if (!CONFINEMENT.hasMounts) [ownHome, tmp].forEach(makeFolder);
  const env: Environment = {
    ...pickVariables(worker.env, (name) => EVERYDAY.test(name) || given.includes(name)),
    ...state?.env,
    ...place?.settings,
    HOME: ownHome,
    TMPDIR: tmp,
  };
  const named = Object.entries(env).flatMap(([name, value]) => NAMES_FILE.test(name) && value || []);
  const hidden = [...privatePaths(context, work), ...[realPathOf(home) ?? []].flat()];
  const isOutside = (path: string): boolean => path.startsWith("/") && !isWithin(path, work);
  return {
    env,
    wrapper({ programs, readable = [], writable = [] }): string[] {
      const scripts = programs.filter(isOutside).flatMap((path) => programPaths(path, home));
      const tools = outermost([...toolchainPaths(env, work), ...scripts, ...named.filter(isOutside)], hidden);
      const policy = {
        scratch: [tmp, ownHome],
        hidden,
        readable: [...tools, ...history, ...own?.readable ?? [], pictures, ...readable],
        writable: [work, ...place ? [place.folder] : [], ...writable],
        fixed: repository ? [`${work}/.git`] : [],
        shared: [
          ...own?.shared ?? [],
          ...config ? [{ from: `${base}/git-config`, to: `${repository}/config`, isWritable: false }] : [],
        ],
      };
      return [program, ...CONFINEMENT.planWorker(policy)];
    },
  };
}
