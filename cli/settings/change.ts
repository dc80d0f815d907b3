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
    // A fault that the file has already is named with its line.
    readConfig(path);
    throw usageError(messageOf(error), "Nothing was changed.");
  }
}

/** Changes config.json. Two changes at once both last, and one that would break the file is not made. */
export async function changeConfig({ state }: Context, edits: readonly Edit[]): Promise<void> {
  state.create();
  using _turn = await lock(state.lockFile("config"));
  editSettings(state.config, edits, (changed) => checkChanged(state.config, changed));
}
