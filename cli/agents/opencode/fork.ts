// OpenCode's own `--fork` goes on in the parent's folder, whichever it is started in. So the conversation is exported,
// given new ids, and imported in the new folder.
import { refusal } from "../../platform/errors.ts";
import { makeFolder, readText, replaceFile, unlessMissing } from "../../platform/files.ts";
import { newId } from "../../platform/ids.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { outputOf } from "../../platform/programs.ts";
import type { LaunchRequest } from "../adapter.ts";
import { query } from "./database.ts";

const STEP_MS = 120_000;
/** An id is a kind and a time, by which it sorts, and then this many random characters. */
const RANDOM_LENGTH = 14;

interface Exported {
  info: { id: string; title: string; time: object; share?: unknown; revert?: unknown };
  messages: { info: { id: string }; parts: { id: string }[] }[];
}

function withNewIds(exported: Exported): Exported {
  const own = [exported.info, ...exported.messages.flatMap(({ info, parts }) => [info, ...parts])];
  const ids = new Map(own.map(({ id }) => [id, id.slice(0, -RANDOM_LENGTH) + newId(RANDOM_LENGTH)]));
  return JSON.parse(JSON.stringify(exported), (_key, value) => ids.get(value) ?? value);
}

/** Returns the id of the copy. */
export async function copyConversation(
  { executable, env, place, folder }: LaunchRequest,
  conversation: string,
): Promise<string> {
  const scratch = `${folder}/fork`;
  const file = `${scratch}/conversation.json`;
  // With the user's folders it begins to install plugins, and exits holding a lock that stalls the next for a minute.
  const apart = { XDG_CONFIG_HOME: scratch, XDG_STATE_HOME: scratch, OPENCODE_DISABLE_PROJECT_CONFIG: "1" };
  const running = {
    env: { ...env, ...apart, OPENCODE_CONFIG_DIR: undefined, OPENCODE_PURE: "1" },
    cwd: place.cwd,
    limitMs: STEP_MS,
  };
  const failure = (step: string): Error =>
    refusal("cannot_fork", `OpenCode did not ${step} the conversation`, `Try: opencode export ${conversation}`);
  makeFolder(scratch);
  try {
    // It exits before a pipe has taken a long text.
    await outputOf(["/bin/sh", "-c", 'exec "$0" export "$1" >"$2"', executable, conversation, file], running);
    const exported = parseObject<Exported>(readText(file));
    if (!exported?.messages) throw failure("export");
    const { info: { share: _share, revert: _revert, ...info }, messages } = withNewIds(exported);
    const time = { created: Date.now(), updated: Date.now() };
    replaceFile(file, JSON.stringify({ info: { ...info, title: `${info.title} (fork)`, time }, messages }));
    await outputOf([executable, "import", file], running);
    const [{ count = 0 } = {}] = query<{ count: number }>(
      place,
      "SELECT count(*) AS count FROM message WHERE session_id = ?",
      info.id,
    );
    if (count < messages.length) throw failure("import");
    return info.id;
  } finally {
    unlessMissing(() => Deno.removeSync(scratch, { recursive: true }));
  }
}
