import type { Context } from "../platform/context.ts";
import { selfCommand } from "../platform/self.ts";
import { shellLine, shellQuote } from "../platform/shell.ts";
import { type Command, commandLine, literal } from "../platform/tmux/syntax.ts";
import { OPTION } from "../terminal/panes/options.ts";

export const KEYS: readonly (readonly [keys: string, action: string])[] = [
  ["Alt+h/j/k/l, Alt+arrows, click", "Move between panes"],
  ["Alt+z", "Zoom"],
  ["Alt+n, prefix N", "Jump to the agent that has needed you longest"],
  ["prefix |, prefix -", "Add a shell to the right, or below"],
  ["prefix .", "Label the pane"],
  ["prefix E", "Make the panes even"],
];

const MOVES = { L: ["M-h", "M-Left"], D: ["M-j", "M-Down"], U: ["M-k", "M-Up"], R: ["M-l", "M-Right"] };
const NEW_LABEL = "@ag_new_label";

/** The tmux file. Outside a grid each key does tmux's nearest own thing. */
export function bindingsFile({ state }: Context): string {
  const self = literal(`AGENTGRID_HOME=${shellQuote(state.root)} ${shellLine(selfCommand())}`);
  // tmux 3.5a sets SHELL to /bin/sh for what it runs, and a new pane should get the user's.
  const variables = "TMUX_PANE=#{pane_id} SHELL=#{q:default-shell}";
  // tmux shows a command's output over the pane, which is right for an error alone.
  const run = (
    words: string,
  ): Command => ["run-shell", "-b", `${variables} ${self} ${words} 2>&1 >/dev/null; :`];
  const inGrid = (
    key: string,
    ours: Command,
    otherwise: Command,
  ): Command => ["bind", key, "if-shell", "-F", `#{${OPTION.id}}`, commandLine([ours]), commandLine([otherwise])];
  const split = (key: string, direction: string, flag: string): Command =>
    inGrid(key, run(`add ${direction} shell --cwd #{q:pane_current_path}`), [
      "split-window",
      flag,
      "-c",
      "#{pane_current_path}",
    ]);
  // The label goes by way of an option, so that no character of it reaches a shell unquoted.
  const rename = `set -p ${NEW_LABEL} "%%%" ; ${commandLine([run(`name --pane #{pane_id} -- #{q:${NEW_LABEL}}`)])}`;
  const next = run("next --client #{q:client_name}");
  const commands = [
    ["set", "-g", "mouse", "on"],
    ...Object.entries(MOVES).flatMap(([flag, keys]) =>
      keys.map((key) => ["bind", "-n", key, "select-pane", `-${flag}`])
    ),
    ["bind", "-n", "M-z", "resize-pane", "-Z"],
    ["bind", "-n", "M-n", ...next],
    ["bind", "N", ...next],
    split("|", "right", "-h"),
    split("-", "down", "-v"),
    inGrid(".", ["command-prompt", "-p", "Label:", rename], ["command-prompt", "-p", "Title:", 'select-pane -T "%%%"']),
    inGrid("E", run("equalize"), ["select-layout", "-E"]),
  ];
  const heading = "# Written by `agentgrid terminal-setup`, which replaces it each time. Remove it with --undo.";
  return `${[heading, ...commands.map((command) => commandLine([command]))].join("\n")}\n`;
}
