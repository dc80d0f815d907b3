import type { ServerLaunch } from "../../agents/clients.ts";
import { launchDeclared } from "../../agents/declared_launch.ts";
import type { Context } from "../../platform/context.ts";
import { makeFolder, readText, replaceFile } from "../../platform/files.ts";
import { newId } from "../../platform/ids.ts";
import { outputOf } from "../../platform/programs.ts";
import { selfCommand } from "../../platform/self.ts";
import { LOCATION_VARIABLES } from "../leads/host.ts";
import type { Program } from "./program.ts";

const FIRST_RUN_MS = 30_000;

/** The launch of a program in one pane. */
export interface Slot {
  id: string;
  program: Program;
  argv: string[];
  /** Variables for the program alone. */
  env: Record<string, string>;
  conversation: string | null;
}

function discussionServer(): ServerLaunch {
  const [command = "", ...args] = selfCommand();
  return { command, args: [...args, "mcp-serve", "--toolsets", "discuss"], variables: LOCATION_VARIABLES };
}

export async function planSlot({ state }: Context, program: Program): Promise<Slot> {
  const { adapter, declared, argv, env, ownEnv, record: { traits: { resumed: resume, seat } } } = program;
  const seatEnv = seat && { AGENTGRID_DISCUSSION: seat.discussion, AGENTGRID_PARTICIPANT: seat.participant };
  const slot = { id: program.id ?? newId(6), program, argv, env: { ...ownEnv, ...seatEnv }, conversation: null };
  if (declared) {
    const folder = state.keptFolder(declared.declaration.name);
    const request = { ...declared, folder, promptFile: state.promptFile(slot.id), resume };
    const { args, conversation = null } = launchDeclared(declared.declaration, request);
    return { ...slot, argv: [...argv, ...args], conversation };
  }
  if (!adapter) return slot;
  const folders = { folder: state.agentFolder(slot.id), assetFolder: state.assetFolder(adapter.name) };
  const { checkout, record: { settings } } = program;
  const trust = checkout ? adapter.terminal.inheritedTrustArgs?.({ cwd: checkout, settings }, argv) ?? [] : [];
  const launch = await adapter.terminal.launch({
    args: [...trust, ...argv.slice(1)],
    resume,
    env,
    server: seat && discussionServer(),
    ...folders,
  });
  return {
    ...slot,
    argv: [...argv.slice(0, 1), ...launch.args],
    env: { ...slot.env, ...launch.env },
    conversation: launch.conversation ?? null,
  };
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
  const args = isAlone ? undefined : adapter.terminal.firstRunArgs?.(record);
  // If this fails, the panes will show why.
  if (args) await outputOf([...argv.slice(0, 1), ...args], { env, cwd: record.cwd, limitMs: FIRST_RUN_MS });
}
