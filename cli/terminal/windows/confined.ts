// How a program with an allowance is started.
import { parseArguments } from "../../agents/arguments.ts";
import type { Context } from "../../platform/context.ts";
import { findProgram } from "../../platform/files.ts";
import { definedVariables } from "../../platform/programs.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { stateFolderOf } from "../../sandbox/own_state.ts";
import type { Access, WorkerSandbox } from "../../sandbox/worker.ts";
import type { Program } from "./program.ts";

/** A known agent's record then says where it keeps its files in the sandbox, so that they are read from there. */
export function withOwnState(context: Context, program: Program): Program {
  const { adapter, record, record: { settings, traits, cwd } } = program;
  if (!adapter || traits.allow !== "all" || traits.usersSettings) return program;
  const own = definedVariables({ ...settings, ...adapter.sandboxedAt(stateFolderOf(context, cwd)).settings });
  return { ...program, record: { ...record, settings: own, traits: { ...traits, usersSettings: settings } } };
}

/** A known agent's arguments and variables, with its vendor's setting for its allowance. */
export async function allowed(
  { adapter, argv, env, record: { cwd, traits: { allow } } }: Program,
): Promise<{ args: string[]; env?: Record<string, string> | undefined }> {
  const args = argv.slice(1);
  // An allowance takes nothing away from an agent whose own arguments let it edit.
  if (!adapter || !allow || (allow === "edits" && adapter.permissionsIn(args).permissionMode)) return { args };
  const { allowing, dropped = adapter.terminal.modes.flags, editingVariables } = await adapter.unattended();
  const rest = parseArguments(args, adapter.terminal.grammar).filter(({ flag }) => !dropped.includes(flag ?? ""));
  return {
    args: [...allowing[allow], ...rest.flatMap(({ words }) => words)],
    env: allow === "edits" ? editingVariables?.({ args, env, cwd }) : undefined,
  };
}

/** Those that its command line or declaration sets. `NAME=$NAME` passes one on from the user's own. */
export function givenVariables({ assigned = [], ownEnv, record }: Program): string[] {
  const passed = [...ownEnv?.AGENTGRID_LINE?.matchAll(/\b(\w+)="?\$\{?\1\b/g) ?? []].map(([, name = ""]) => name);
  return [...assigned, ...record.traits.variables ?? [], ...passed];
}

export async function sandboxFor(
  context: Context,
  program: Program,
): Promise<Pick<WorkerSandbox, "env"> & { wrapper(access?: Omit<Access, "programs">): string[] }> {
  const { prepareSandbox } = await import("../../sandbox/worker.ts");
  const { scriptsIn } = await import("../../sandbox/toolchains.ts");
  const { adapter, argv: [name = "", ...args], env, ownEnv, record: { cwd } } = program;
  const sandbox = await prepareSandbox(context, { adapter, args, env, cwd, given: givenVariables(program) });
  // Any file among an agent's arguments is one that it is meant to read.
  const files = adapter ? args.map((word) => word.replace(/^--[\w-]+=/, "")) : [];
  const executable = name.startsWith(".") ? name : findProgram(name, env.PATH, cwd) ?? name;
  const programs = [...scriptsIn([executable, ...args], ownEnv?.AGENTGRID_LINE), ...files];
  return { env: sandbox.env, wrapper: (access) => sandbox.wrapper({ ...access, programs }) };
}

/** How to run a plain command with no pane: as it is or, if it is allowed everything, inside the local sandbox. */
export async function commandOf(context: Context, program: Program): Promise<{ argv: string[]; env: Environment }> {
  const { argv, env, ownEnv, record } = program;
  if (record.traits.allow !== "all") return { argv, env: { ...env, ...ownEnv } };
  const sandbox = await sandboxFor(context, program);
  return { argv: [...sandbox.wrapper(), ...argv], env: { ...sandbox.env, ...ownEnv } };
}
