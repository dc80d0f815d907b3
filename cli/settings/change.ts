import type { Context } from "../platform/context.ts";
import { messageOf, usageError } from "../platform/errors.ts";
import { Fields } from "../platform/fields.ts";
import { lock } from "../platform/locks.ts";
import { type Edit, editSettings } from "../platform/settings_file.ts";
import { configOf, readConfig } from "./config_file.ts";
import type { Config } from "./defaults.ts";

function checkChanged(path: string, changed: Fields): Config {
  try {
    return configOf(changed);
  } catch {
    // If the file was already invalid, this throws that error instead, with its line.
    readConfig(path);
  }
  try {
    // This throws the same error, without a line of a file that was never written.
    return configOf(new Fields(changed.values, { name: "That value is refused", lineOf: () => undefined }));
  } catch (error) {
    throw usageError(messageOf(error), "Nothing was changed.");
  }
}

/**
 * Changes config.json under a lock, so that concurrent changes are both kept, and gives the new file's warnings. An
 * invalid change is refused.
 */
export async function changeConfig({ state }: Context, edits: readonly Edit[]): Promise<Config["warnings"]> {
  state.create();
  using _lock = await lock(state.lockFile("config"));
  let warnings: Config["warnings"] = [];
  editSettings(state.config, edits, (changed) => void ({ warnings } = checkChanged(state.config, changed)));
  return warnings;
}
