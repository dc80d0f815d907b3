// Where a check runs: a folder, a state and a tmux server of its own, with the user's variables and so their login.
import { type Context, createContext } from "../../platform/context.ts";
import { refusal } from "../../platform/errors.ts";
import { makeFolder, replaceFile, unlessMissing } from "../../platform/files.ts";
import { Git } from "../../platform/git/client.ts";
import { tryLock } from "../../platform/locks.ts";
import { ProcessGuard } from "../../platform/process_guard.ts";
import { makeScratchFolder } from "../../platform/scratch_folder.ts";
import { readSettings } from "../../platform/settings_file.ts";

/** It is the same at each check, so an agent that is told to trust it notes that once, and nobody else can make it. */
export function projectFolderFor({ state }: Context, agent: string): string {
  return `${state.root}/check-${agent}/project`;
}

/** The user's declaration of the agent and their rules for leads, with no alerts. */
function configFor({ state }: Context, agent: string): string {
  const settings = readSettings(state.config);
  const declared = Object.entries(settings?.map("agents")?.values ?? {}).filter(([name]) =>
    name.toLowerCase() === agent
  );
  return JSON.stringify({
    agents: Object.fromEntries(declared),
    leads: settings?.any("leads"),
    sounds: { muted: true },
    desktop_notifications: false,
  });
}

/** All of it goes when this is disposed of, or when this process dies. */
export async function openScratch(user: Context, agent: string): Promise<AsyncDisposable & { context: Context }> {
  await using held = new AsyncDisposableStack();
  user.state.create();
  if (!held.use(tryLock(user.state.lockFile(`check-${agent}`)))) {
    throw refusal("already_checking", `${agent} is being checked already`, "Wait for that check to end.");
  }
  const project = projectFolderFor(user, agent);
  const folder = project.slice(0, project.lastIndexOf("/"));
  unlessMissing(() => Deno.removeSync(folder, { recursive: true }));
  // A socket's path holds only about 100 bytes.
  const sockets = held.use(await makeScratchFolder(user));
  const guard = held.use(new ProcessGuard(folder));
  makeFolder(project);
  // Agents ask about trust for the whole of a repository, and a home folder can be one.
  await new Git(user, project).lines(["init", "--quiet"]);
  const { signal, progress, isTool = false } = user;
  const own = { AGENTGRID_HOME: `${folder}/state`, TMUX: `${sockets.path}/s,0,0`, TMUX_PANE: "" };
  const caller = { env: { ...user.env, ...own }, cwd: Deno.realPathSync(project), signal, progress, isTool };
  const context = held.use(createContext({ ...caller, isInteractive: false }));
  replaceFile(context.state.config, configFor(user, agent));
  await guard.hold(await context.tmux.startBareServer());
  const all = held.move();
  return { context, [Symbol.asyncDispose]: () => all.disposeAsync() };
}
