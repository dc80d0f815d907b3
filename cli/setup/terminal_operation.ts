import * as z from "zod/mini";
import { requireConsent } from "../platform/ask.ts";
import type { Context } from "../platform/context.ts";
import { readText, replaceFile, rewriteFile, statOf, unlessMissing, writeAtomically } from "../platform/files.ts";
import { defineOperation, toggle } from "../platform/operation.ts";
import { TmuxError } from "../platform/tmux/client.ts";
import { commandLine, sourceFile } from "../platform/tmux/syntax.ts";
import { bindingsFile, KEYS } from "./key_bindings.ts";

const MARK = "# added by agentgrid terminal-setup";
const OUR_LINE = new RegExp(`^source-file .*${MARK}\\r?(\\n|$)`, "gm");

interface TerminalSetup {
  installed: boolean;
  /** The path of the file that holds the key bindings. */
  file: string;
  tmux_conf: string;
  backup: string | null;
}

function tmuxConfs({ env: { HOME, XDG_CONFIG_HOME } }: Context): [string, ...string[]] {
  const folders = [XDG_CONFIG_HOME, `${HOME}/.config`].filter(Boolean);
  return [`${HOME}/.tmux.conf`, ...folders.map((folder) => `${folder}/tmux/tmux.conf`)];
}

/** Reads a file as one character per byte, so that a file in any encoding is written back as it was. */
function bytesOf(path: string): string | undefined {
  return unlessMissing(() => Array.from(Deno.readFileSync(path), (byte) => String.fromCharCode(byte)).join(""));
}

async function install(context: Context, file: string, yes: boolean | undefined): Promise<TerminalSetup> {
  const confs = tmuxConfs(context);
  const conf = confs.find(statOf) ?? confs[0];
  const before = readText(conf);
  const keys = KEYS.map(([keys, action]) => `  ${keys.padEnd(32)}${action}`);
  await requireConsent(context, {
    lines: [`One line in ${conf} will turn the mouse on and load these keys:`, ...keys],
    yes,
  });
  replaceFile(file, bindingsFile(context));

  let backup: string | null = null;
  if (!before?.includes(MARK)) {
    if (before !== undefined) {
      backup = `${conf}.before-agentgrid`;
      for (let count = 2; statOf(backup) && bytesOf(backup) !== bytesOf(conf); count++) {
        backup = `${conf}.before-agentgrid-${count}`;
      }
      writeAtomically(backup, (temporary) => Deno.copyFileSync(conf, temporary));
    }
    const line = `${commandLine([sourceFile(file)])} ${MARK}`;
    const added = new TextEncoder().encode(!before || before.endsWith("\n") ? `${line}\n` : `\n${line}\n`);
    rewriteFile(conf, Uint8Array.from([...(before === undefined ? [] : Deno.readFileSync(conf)), ...added]));
  }
  await context.tmux.run([sourceFile(file)]).catch((error) => {
    if (!(error instanceof TmuxError && error.serverIsDown)) throw error;
  });
  return { installed: true, file, tmux_conf: conf, backup };
}

/** Only our line is taken out: the backup would also undo what the user has changed since. */
function undo(context: Context, file: string): TerminalSetup {
  const confs = tmuxConfs(context);
  const changed = confs.filter((conf) => bytesOf(conf)?.includes(MARK));
  for (const conf of changed) {
    const rest = (bytesOf(conf) ?? "").replace(OUR_LINE, "");
    if (rest === "" && !statOf(`${conf}.before-agentgrid`)) Deno.removeSync(conf);
    else rewriteFile(conf, Uint8Array.from(rest, (byte) => byte.charCodeAt(0)));
  }
  unlessMissing(() => Deno.removeSync(file));
  return { installed: false, file, tmux_conf: changed[0] ?? confs[0], backup: null };
}

export default defineOperation({
  effect: "write",
  details:
    "It writes one file of its own, and adds one line to your tmux.conf, after a backup. Your prefix stays as it is.",
  input: z.object({ undo: toggle("Take the line and the file away"), yes: toggle("Do not ask") }),
  commandLine: { shortFlags: { y: "yes" } },

  async run(context, input): Promise<TerminalSetup> {
    const file = `${context.state.root}/tmux.conf`;
    return input.undo ? undo(context, file) : await install(context, file, input.yes);
  },
  present: ({ installed, tmux_conf, backup }) =>
    installed
      ? [
        { columns: ["Keys", "Action"], rows: KEYS },
        "",
        `${tmux_conf} loads them.${backup ? ` Its backup is ${backup}.` : ""}`,
      ]
      : [`${tmux_conf} loads no keys of ours. A tmux that is running keeps them until it restarts.`],
});
