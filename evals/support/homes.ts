// The real agent CLIs, and the settings with which each starts at its prompt and talks to the scripted model.
import { dirname } from "node:path";
import { claude } from "./agents/claude.ts";
import { cline } from "./agents/cline.ts";
import { codex } from "./agents/codex.ts";
import { copilot } from "./agents/copilot.ts";
import { gemini } from "./agents/gemini.ts";
import { opencode } from "./agents/opencode.ts";
import { pi } from "./agents/pi.ts";
import { qwen } from "./agents/qwen.ts";

const KEY = "dummy-key-for-the-scripted-model";

/**
 * `home` gives an agent's files and variables. `trust` is the keys that trust a folder, `headless` runs one turn with no
 * terminal, and `clear` starts a new conversation. `node` is the oldest Node that it runs on, if it needs a newer one
 * than agentgrid.
 *
 * Where they are not the usual ones, `quit` ends it, `dialog` matches its permission dialog, and `approve` and `refuse`
 * are the keys that answer that. `asSent` undoes what becomes of a prompt on its way to the model.
 * `byHand` starts it from a shell, and `asking` so that it asks for permission. `unasked` is a call that it makes even
 * then, `afterRefusal` its status after a refusal, and `interrupt` what it shows when it wants a second Escape.
 */
export const AGENTS = { claude, codex, gemini, opencode, copilot, cline, qwen, pi };

/** Every golden task runs on these, unless it names its agents. */
export const MAIN_AGENTS = ["claude", "codex", "gemini", "opencode"];

export const ALL_AGENTS = Object.keys(AGENTS);

/** Writes every agent's settings into a scratch home. Returns the files written, and the variables to run with. */
export function prepareHome(home, options) {
  const setUps = Object.values(AGENTS).map((agent) => agent.home({ ...options, key: KEY }));
  const files = setUps.flatMap(({ files }) => Object.entries(files))
    .map((
      [path, content],
    ) => [
      `${home}/${path}`,
      typeof content === "string" ? content : JSON.stringify(content, null, 2),
    ]);
  for (const [path, text] of files) {
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeTextFileSync(path, text);
  }
  return {
    files: Object.fromEntries(files),
    env: Object.assign({}, ...setUps.map(({ env }) => env)),
  };
}
