import type { Context } from "../platform/context.ts";
import { messageOf, usageError } from "../platform/errors.ts";
import { Fields } from "../platform/fields.ts";
import { lock } from "../platform/locks.ts";
import { type Edit, editSettings } from "../platform/settings_file.ts";
import { configOf, readConfig } from "./config_file.ts";

function checkChanged(path: string, { values }: Fields): void {
  try {
    configOf(new Fields(values, { name: "That value is refused", lineOf: () => undefined }));
  } catch (error) {
    // If the file was already invalid, this throws that error instead, with its line.
    readConfig(path);
    throw usageError(messageOf(error), "Nothing was changed.");
  }
}

/** Changes config.json under a lock, so that concurrent changes are both kept. An invalid change is refused. */
export async function changeConfig({ state }: Context, edits: readonly Edit[]): Promise<void> {
  state.create();
  using _lock = await lock(state.lockFile("config"));
  editSettings(state.config, edits, (changed) => checkChanged(state.config, changed));
}
