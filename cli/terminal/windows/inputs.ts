import * as z from "zod/mini";
import type { Modes } from "../../agents/modes.ts";
import { DEFAULT_ADAPTER } from "../../agents/registry.ts";
import type { Context } from "../../platform/context.ts";
import { usageError } from "../../platform/errors.ts";
import { described, optionalText } from "../../platform/operation.ts";
import { defaultAgent, loadConfig } from "../../settings/config.ts";
import { inMode, type Program, type ProgramRequest, resolveProgram } from "./program.ts";

/** The inputs that say what a new pane runs. */
export const PROGRAM_INPUTS = {
  agent: optionalText(
    "A known agent such as `claude`, any command line, or `shell` (default: `default_agent`)",
  ),
  args: described(z.optional(z.array(z.string())), "Arguments for the agent"),
  tool: optionalText("The same as AGENT"),
  model: optionalText("The agent's model"),
  effort: optionalText("How hard it thinks, for Claude Code and Codex"),
};

export interface ModelOptions {
  model?: string | undefined;
  effort?: string | undefined;
  plan?: boolean | undefined;
}

/** Resolves a program with its model and effort. An effort is left out for an agent that has no such setting. */
export function resolveWithModel(context: Context, request: ProgramRequest & ModelOptions): Program {
  const { model, effort, args = [] } = request;
  const plain = resolveProgram(context, request);
  const tuning = [
    ...(model ? ["--model", model] : []),
    ...(effort && plain.adapter?.terminal.effortArgs?.(effort)) || [],
  ];
  if (plain.record.kind === "shell") return plain;
  const planning = request.plan ? planModeOf(plain) : {};
  const more = [...tuning, ...planning.args ?? []];
  const program = more.length === 0 ? plain : resolveProgram(context, { ...request, args: [...more, ...args] });
  return planning.command ? inMode(program, "plan") : program;
}

/** Throws if the agent has no plan mode, since one that the user believes to be planning must not be free to edit. */
function planModeOf({ adapter, record }: Program): NonNullable<Modes["ways"]["plan"]> {
  if (adapter?.terminal.modes.ways.plan) return adapter.terminal.modes.ways.plan;
  throw usageError(
    `${record.name} has no plan mode that agentgrid knows of`,
    "Leave out --plan, or give its own flag.",
  );
}

export async function programFor(
  context: Context,
  input: ProgramRequest & ModelOptions & { tool?: string | undefined },
): Promise<Program> {
  if (input.tool !== undefined && input.agent !== undefined) {
    throw usageError("The agent is given twice", "Leave out --tool.");
  }
  const config = await loadConfig(context);
  const agent = input.agent ?? input.tool ?? await defaultAgent(context, config) ??
    (context.isTool ? DEFAULT_ADAPTER.name : undefined);
  const program = resolveWithModel(context, { ...input, agent, declarations: config.declarations });
  const unusable = input.effort && !program.adapter?.terminal.effortArgs
    ? "effort"
    : input.model && program.record.kind === "shell" && "model";
  if (!unusable) return program;
  throw usageError(`${program.record.name} has no setting for --${unusable}`, `Leave out --${unusable}.`);
}
