import { absolute, dirname } from "../../platform/paths.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { type Grammar, grammarOf, valueOf } from "../arguments.ts";

export const GRAMMAR: Grammar = {
  ...grammarOf({
    switches:
      `-c --continue -r --resume --no-session -nt --no-tools -nbt --no-builtin-tools -ne --no-extensions --no-mcp
      -ns --no-skills -np --no-prompt-templates --no-themes -nc --no-context-files --verbose -a --approve -na --no-approve
      --offline`,
    lists: "",
    once: "--session-id -n --name",
    history: "-c --continue -r --resume --session --fork",
  }),
  wholeWords: ["-xt", "-nt", "-nbt", "-ne", "-ns", "-np", "-nc", "-na"],
};

/** A session that is given by its path makes that file's folder the one for sessions. */
export function settingsIn(args: readonly string[], cwd: string): Environment {
  const session = valueOf(args, ["--session"], GRAMMAR) ?? "";
  const folders = {
    PI_CODING_AGENT_DIR: valueOf(args, ["--agent-dir"], GRAMMAR),
    PI_CODING_AGENT_SESSION_DIR: /\/|\.jsonl$/.test(session)
      ? dirname(absolute(session, cwd))
      : valueOf(args, ["--session-dir"], GRAMMAR),
  };
  return Object.fromEntries(Object.entries(folders).filter(([, folder]) => folder));
}
