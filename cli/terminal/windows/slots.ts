import type { ServerLaunch } from "../../agents/clients.ts";
import { launchDeclared } from "../../agents/declared_launch.ts";
import type { Context } from "../../platform/context.ts";
import { makeFolder, readText, replaceFile } from "../../platform/files.ts";
import { newId } from "../../platform/ids.ts";
import { definedVariables, outputOf, pickVariables } from "../../platform/programs.ts";
import { selfCommand } from "../../platform/self.ts";
import { insideFolderOf } from "../../sandbox/own_state.ts";
import { LOCATION_VARIABLES } from "../leads/host.ts";
import { allowed, sandboxFor, withOwnState } from "./confined.ts";
import type { Program } from "./program.ts";

const FIRST_RUN_MS = 30_000;

/** The launch of a program in one pane. */
export interface Slot {
  id: string;
  program: Program;
  argv: string[];
  /** Goes before `argv`, and before the sandbox. */
  client?: string[] | undefined;
  /** Variables for the program alone. */
  env: Record<string, string>;
  conversation: string | null;
}

function discussionServer(): ServerLaunch {
  const [command = "", ...args] = selfCommand();
  return { command, args: [...args, "mcp-serve", "--toolsets", "discuss"], variables: LOCATION_VARIABLES };
}

async function launchOf({ state }: Context, program: Program, id: string, folder: string): Promise<Slot> {
  const { adapter, declared, argv, env, ownEnv, record: { traits: { resumed: resume, forked, seat, allow } } } =
    program;
  const seatEnv = seat && { AGENTGRID_DISCUSSION: seat.discussion, AGENTGRID_PARTICIPANT: seat.participant };
  const slot = { id, program, argv, env: { ...ownEnv, ...seatEnv }, conversation: null };
  if (declared) {
    const folder = state.keptFolder(declared.declaration.name);
    const request = { ...declared, folder, promptFile: state.promptFile(id), resume };
    const { args, conversation = null } = launchDeclared(declared.declaration, request);
    return { ...slot, argv: [...argv, ...args], conversation };
  }
  if (!adapter) return slot;
  const { checkout, record: { cwd, settings } } = program;
  const trust = checkout ? adapter.terminal.inheritedTrustArgs?.({ cwd: checkout, settings }, argv) ?? [] : [];
  const way = await allowed(program);
  const launch = await adapter.terminal.launch({
    executable: argv[0] ?? adapter.name,
    args: [...trust, ...way.args],
    addedModel: program.addedModel,
    resume,
    fork: forked && { conversation: forked.conversation, from: { cwd: forked.cwd, settings } },
    place: { cwd, settings },
    checkout,
    env,
    server: seat && discussionServer(),
    isSandboxed: allow === "all",
    allow,
    folder,
    assetFolder: state.assetFolder(adapter.name),
  });
  return {
    ...slot,
    argv: [...argv.slice(0, 1), ...launch.args],
    client: launch.client,
    env: { ...slot.env, ...way.env, ...launch.env },
    conversation: launch.conversation ?? null,
  };
}

async function sandboxedLaunchOf(context: Context, program: Program, id: string): Promise<Slot> {
  const { state } = context;
  const { adapter, declared } = program;
  const sandbox = await sandboxFor(context, program);
  const folder = insideFolderOf(state.agentFolder(id));
  const slot = await launchOf(context, { ...program, env: sandbox.env }, id, folder);
  const env = definedVariables(pickVariables({ ...sandbox.env, ...slot.env }, (name) => /^[A-Za-z_]\w*$/.test(name)));
  const wrapper = sandbox.wrapper({
    readable: [state.promptFile(id), ...(adapter ? [state.assetFolder(adapter.name)] : [])],
    writable: [folder, ...(declared ? [state.keptFolder(declared.declaration.name)] : [])],
  });
  // They are taken away outside the sandbox, whose first process would otherwise still show them.
  const dropped = [...Object.keys(program.env), "TMUX", "TMUX_PANE"].filter((name) => !(name in env));
  const argv = [
    "/usr/bin/env",
    ...dropped.flatMap((name) => ["-u", name]),
    ...slot.client ?? [],
    ...wrapper,
    ...slot.argv,
  ];
  return { ...slot, program: withOwnState(context, program), argv, env };
}

export async function planSlot(context: Context, program: Program): Promise<Slot> {
  const id = program.id ?? newId(6);
  if (program.record.traits.allow === "all") return await sandboxedLaunchOf(context, program, id);
  const slot = await launchOf(context, program, id, context.state.agentFolder(id));
  return { ...slot, argv: [...slot.client ?? [], ...slot.argv] };
}

/** Only what differs is written: agents that are running may be watching these files. */
export function writeAsset(path: string, text: string, mode?: number): void {
  if (readText(path) !== text) replaceFile(path, text, mode);
}

/** Creates the files and folders that a program needs at launch. */
export async function prepareFiles(
  { state }: Context,
  program: Program,
  { isAlone }: { isAlone: boolean },
): Promise<void> {
  const { adapter, declared, argv, env, record } = program;
  if (declared) makeFolder(state.keptFolder(declared.declaration.name));
  if (!adapter) return;
  for (const [path, text] of Object.entries(await adapter.terminal.assets?.() ?? {})) {
    writeAsset(`${state.assetFolder(adapter.name)}/${path}`, text, path.startsWith("bin/") ? 0o700 : undefined);
  }
  const args = isAlone || record.traits.allow === "all" ? undefined : adapter.terminal.firstRunArgs?.(record);
  // If this fails, the panes will show why.
  if (args) await outputOf([...argv.slice(0, 1), ...args], { env, cwd: record.cwd, limitMs: FIRST_RUN_MS });
}
