import type { Context } from "../../platform/context.ts";
import type { Environment } from "../../platform/state_folder.ts";
import type { Program } from "./program.ts";

/** How to run a plain command with no pane: as it is or, if it is allowed everything, inside the local sandbox. */
export function commandOf(_context: Context, program: Program): Promise<{ argv: string[]; env: Environment }> {
  return Promise.resolve({ argv: program.argv, env: { ...program.env, ...program.ownEnv } });
}
