import * as z from "zod/mini";
import type { TerminalAdapter } from "../../agents/adapter.ts";
import { isLead } from "../../agents/caller.ts";
import { showsPrompt } from "../../agents/declared_launch.ts";
import { TERMINAL_ADAPTERS } from "../../agents/registry.ts";
import { testedVersionOf } from "../../agents/tested.ts";
import { describeRemote } from "../../forge/remote.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, asAgentgridError, EXIT } from "../../platform/errors.ts";
import { findProgram, namesIn, readText, replaceFile, statOf } from "../../platform/files.ts";
import { Git } from "../../platform/git/client.ts";
import { workTreeOf } from "../../platform/git/repository.ts";
import { gitVersion } from "../../platform/git/version.ts";
import { commandLineOnly, defineOperation, toggle } from "../../platform/operation.ts";
import { makeScratchFolder } from "../../platform/scratch_folder.ts";
import { shellQuote } from "../../platform/shell.ts";
import { type Tone, warningOf } from "../../platform/view.ts";
import { LOCAL_PROGRAM, startLocal } from "../../sandbox/local.ts";
import { loadConfig } from "../../settings/config.ts";
import { isNewer, versionAt } from "../agent_versions.ts";
import { checkDatabases, startAfresh } from "./databases.ts";

interface Finding {
  status: "ok" | "warning" | "failed";
  detail: string;
  /** How to fix it. */
  fix: string | null;
}

type Check = Finding & { name: string };

const TONES: Readonly<Record<Finding["status"], Tone>> = { ok: "good", warning: "attention", failed: "bad" };
const RECENT_MS = 86_400_000;

function ok(detail: string): Finding {
  return { status: "ok", detail, fix: null };
}

async function checkTmux({ tmux }: Context): Promise<Finding> {
  const version = await tmux.requireVersion();
  // A server left from before an upgrade refuses the new client.
  await tmux.list(["list-sessions"], { format: "", parse: () => [] });
  return ok(`${version} at ${tmux.program}`);
}

async function checkGit({ env, cwd }: Context): Promise<Finding> {
  const git = findProgram("git", env.PATH, cwd);
  return git
    ? ok(await gitVersion(git))
    : { status: "failed", detail: "not on PATH", fix: "Install git with your package manager." };
}

async function hasRemote(context: Context): Promise<boolean> {
  return (await new Git(context, context.cwd).lines(["remote"]).catch(() => [])).length > 0;
}

/** Only pull requests and issues need it, and it is judged with no call to the server. */
async function checkForge(context: Context): Promise<Finding> {
  try {
    return ok(await describeRemote(context, context.cwd));
  } catch (error) {
    const { message, hint } = asAgentgridError(error);
    return { status: "warning", detail: message, fix: hint };
  }
}

async function checkAgent(context: Context, { name, installCommand }: TerminalAdapter): Promise<Finding> {
  const path = findProgram(name, context.env.PATH, context.cwd);
  if (!path) return { status: "warning", detail: "not on PATH", fix: `To use it: ${installCommand}` };
  const [version, tested] = [await versionAt(context, path), testedVersionOf(installCommand)];
  if (!isNewer(version, tested)) return ok(path);
  return {
    status: "warning",
    detail: `${version} at ${path} is newer than ${tested}, which was tested`,
    fix: `To see whether all still works: agentgrid agents check ${name}`,
  };
}

/** Starts a sandbox, since bubblewrap is often installed where it may not run. Only `sandbox-run` needs it. */
async function checkSandbox(context: Context): Promise<Finding> {
  try {
    await using scratch = await makeScratchFolder(context);
    await startLocal(context, { scratch: scratch.path, uploaded: undefined, hasNetwork: false });
    return ok(`${LOCAL_PROGRAM} can confine a command`);
  } catch (error) {
    const { message, hint } = asAgentgridError(error);
    return { status: "warning", detail: message.replace(/^Nothing was run: /, ""), fix: hint };
  }
}

function checkState(context: Context): Finding {
  const { state } = context;
  checkDatabases(context);
  try {
    replaceFile(`${state.root}/run/doctor`, "");
    Deno.removeSync(`${state.root}/run/doctor`);
  } catch (error) {
    throw state.unusable(error);
  }
  if (((statOf(state.root)?.mode ?? 0) & 0o077) === 0) return ok(state.root);
  const detail = `${state.root} is open to other users, and holds prompts and output`;
  return { status: "warning", detail, fix: `chmod 700 ${shellQuote(state.root)}` };
}

async function checkConfig(context: Context): Promise<Finding> {
  const { warnings, declarations } = await loadConfig(Object.create(context, { notice: { value: undefined } }));
  if (warnings.length > 0) {
    return { status: "warning", detail: warnings.join("\n"), fix: "Mend each key, or remove it." };
  }
  const shown = declarations.filter(showsPrompt).map(({ name }) => name).join(", ");
  if (shown) {
    const detail = `anyone on this machine can read the first prompt of ${shown} in the process list`;
    return {
      status: "warning",
      detail,
      fix: "Use {prompt_file} in its prompt_args, or remove those to have it pasted.",
    };
  }
  return ok(statOf(context.state.config) ? context.state.config : "none, so the defaults apply");
}

function checkWatcher({ state }: Context): Finding {
  const log = statOf(state.watcherLog);
  if (!log?.size || Date.now() - (log.mtime?.getTime() ?? 0) > RECENT_MS) return ok("no recent errors");
  const last = readText(state.watcherLog)?.trim().split("\n").findLast((line) => line.startsWith("agentgrid:"));
  return { status: "warning", detail: last ?? "it logged an error", fix: `Read ${state.watcherLog}, then remove it.` };
}

function renewDatabases(context: Context): string[] {
  if (isLead(context)) {
    throw new AgentgridError("needs_person", "Only the user can give up a damaged database", {
      hint: "Tell them what `agentgrid doctor` says.",
      exitCode: EXIT.needsPerson,
    });
  }
  const { database, worktrees } = context.state;
  const renewed = startAfresh(context);
  const hasForgotten = renewed.some((line) => line.startsWith(database)) && namesIn(worktrees).length > 0;
  return hasForgotten
    ? [...renewed, `The worktrees in ${worktrees} and their branches are kept, but now only git knows them.`]
    : renewed;
}

export default defineOperation({
  effect: "read",
  details:
    "It exits 1 if something that agentgrid needs is broken. An agent that is not installed is only a warning, " +
    "and so are one that is newer than the tested version, and a local sandbox that cannot start.",
  input: z.object({
    start_afresh: commandLineOnly(toggle("Move a lost or damaged database aside, and go on with a new one")),
  }),
  tool: { omits: ["start_afresh"] },

  async run(context, { start_afresh }): Promise<{ ok: boolean; checks: Check[]; warning?: string }> {
    const warning = start_afresh && renewDatabases(context).join("\n");
    const checkers: [string, (context: Context) => Finding | Promise<Finding>][] = [
      ["tmux", checkTmux],
      ["git", checkGit],
      ...TERMINAL_ADAPTERS.map((
        adapter,
      ): [string, () => Promise<Finding>] => [adapter.name, () => checkAgent(context, adapter)]),
      ...workTreeOf(context.cwd) && await hasRemote(context)
        ? [["forge", checkForge] as [string, typeof checkForge]]
        : [],
      ["sandbox", checkSandbox],
      ["state", checkState],
      ["config", checkConfig],
      ["watcher", checkWatcher],
    ];
    const checks = await Promise.all(checkers.map(async ([name, runCheck]): Promise<Check> => {
      try {
        return { name, ...await runCheck(context) };
      } catch (error) {
        const { message, hint } = asAgentgridError(error);
        return { name, status: "failed", detail: message, fix: hint };
      }
    }));
    return { ok: checks.every(({ status }) => status !== "failed"), checks, ...(warning && { warning }) };
  },
  present: ({ checks, warning }) => [
    ...warningOf(warning),
    {
      columns: ["Check", "Result", "Detail"],
      rows: checks.map(({ name, status, detail }) => [name, { text: status, tone: TONES[status] }, detail]),
    },
    ...checks.flatMap(({ name, fix }) => fix ? [`${name}: ${fix}`] : []).flatMap((line, index) =>
      index === 0 ? ["", line] : [line]
    ),
  ],
  exitCode: (result) => result.ok ? EXIT.ok : EXIT.failed,
});
