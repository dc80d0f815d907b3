import type { Context } from "../../platform/context.ts";
import { lock } from "../../platform/locks.ts";
import { type Edit, editSettings } from "../../platform/settings_file.ts";
import { configOf } from "./config_file.ts";

/** Changes config.json. Two changes at once both last, and one that would break the file is not made. */
export async function changeConfig({ state }: Context, edits: readonly Edit[]): Promise<void> {
  state.create();
  using _turn = await lock(state.lockFile("config"));
  editSettings(state.config, edits, configOf);
}
