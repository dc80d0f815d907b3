import type { Context } from "../../platform/context.ts";
import { shellQuote } from "../../platform/shell.ts";
import { rowFormat } from "../../platform/tmux/client.ts";
import { type Cell, formatLayout, isUnsettable, parseLayout } from "../../platform/tmux/layout.ts";
import { allOf, type Command, commandLine, equals, literal, when } from "../../platform/tmux/syntax.ts";
import type { Tone } from "../../platform/view.ts";
import { OPTION } from "../panes/options.ts";
import { BADGES } from "../status/statuses.ts";
import { runInBackground } from "../status/watcher_start.ts";
import { evenOut, fits, panesOf, type Size } from "./layout.ts";

/** The size that the window had when it was last evened out, or PENDING while that is under way. */
const EVEN_AT = "@ag_even_at";
const PENDING = "pending";
const SIZE = "#{window_width}x#{window_height}";

const STYLES: Readonly<Record<Tone, string>> = {
  plain: "#[default]",
  quiet: "#[fg=colour245]",
  busy: "#[fg=colour231]#[bg=colour26]",
  attention: "#[fg=colour16]#[bg=colour220]",
  good: "#[fg=colour16]#[bg=colour71]",
  bad: "#[fg=colour231]#[bg=colour160]",
};

/** With each `#` doubled, an option's value cannot style the border. */
function asText(option: string): string {
  return `#{s/([#])/\\1\\1/:${option}}`;
}

function borderFormat(): string {
  const badge = Object.entries(BADGES).reduceRight(
    (otherwise, [status, { text, tone }]) =>
      `#{?${equals(OPTION.status, status)},${STYLES[tone]} ${text} ,${otherwise}}`,
    "",
  );
  const ours = `${badge}#[default] #{?pane_active,#[bold],}${asText(OPTION.label)}#[default] · ${
    asText(OPTION.agent)
  }#{?${equals(OPTION.sleep, "asleep")}, · asleep,} `;
  return `#{?${OPTION.id},${ours}, ${asText("pane_title")} }`;
}

/** Borders and name for a grid's window. All of it is scoped to that window. */
export function configureWindow(window: string, name: string): Command[] {
  const options = {
    "pane-border-status": "top",
    "pane-border-format": borderFormat(),
    "automatic-rename": "off",
    "allow-rename": "off",
    "@ag_grid": name,
  };
  return [
    ...Object.entries(options).map(([option, value]) => ["set", "-w", "-t", window, option, value]),
    ["rename-window", "-t", window, "#{@ag_grid}"],
  ];
}

/** Undoes what the user's hooks on `split-window` did to a new grid, unless its size or pane count has changed too. */
export function imposeLayout(window: string, layout: Cell): Command {
  const isAsPlanned = allOf(
    equals("window_panes", String(panesOf(layout).length)),
    equals("window_width", String(layout.width)),
    equals("window_height", String(layout.height)),
  );
  return when(window, isAsPlanned, [["select-layout", "-t", window, formatLayout(layout)]]);
}

/** tmux lets proportions drift on a resize. This hook, unlike `window-resized`, is in every version that we support. */
export function keepEven(context: Context, window: string): Command[] {
  const isStale = allOf(`#{!=:#{${EVEN_AT}},${SIZE}}`, `#{!=:#{${EVEN_AT}},${PENDING}}`);
  const even = when(window, isStale, [
    ["set", "-w", "-t", window, EVEN_AT, PENDING],
    runInBackground(context, ["_resized", window]),
  ]);
  return [markEven(window), ["set-hook", "-w", "-t", window, "window-layout-changed", commandLine([even])]];
}

/** Dragging a border runs no command of ours, and the new layout should outlive a crash too. */
export function keepLayoutOnDisk({ state }: Context, window: string, grid: string): Command {
  const file = literal(shellQuote(state.layoutFile(grid)));
  const write = ["run-shell", "-b", `exec 2>/dev/null; echo '#{window_layout}' >${file}; :`];
  return ["set-hook", "-aw", "-t", window, "window-layout-changed", commandLine([write])];
}

function markEven(window: string): Command {
  return ["set", "-wF", "-t", window, EVEN_AT, SIZE];
}

/** For a caller that evens the window out itself, so that the hook starts no process for that. */
export function expectSize(window: string, { width, height }: Size): Command {
  return ["set", "-w", "-t", window, EVEN_AT, `${width}x${height}`];
}

const LAYOUT = rowFormat({ layout: "window_layout", zoomed: "window_zoomed_flag" });

export async function layoutOf(context: Context, window: string): Promise<Cell> {
  return parseLayout((await context.tmux.run([["display", "-p", "-t", window, "#{window_layout}"]])).trim());
}

/**
 * Resizes pane by pane, where `select-layout` cannot be used. One resize can disturb another, so each is done twice.
 */
function resizeEach(layout: Cell): Command[] {
  const commands = panesOf(layout).map(({ pane, width, height, top }) => // tmux adds the line that the top row's border takes.
  ["resize-pane", "-t", `%${pane}`, "-x", String(width), "-y", String(top === 0 ? height - 1 : height)]);
  return [...commands, ...commands];
}

/** Evens out a window's tiled panes, and keeps any zoom. `arrange` can give them other rows and columns first. */
export async function equalize(context: Context, window: string, arrange = (now: Cell): Cell => now): Promise<void> {
  const read = when(window, equals("window_id", window), [markEven(window), [
    "display",
    "-p",
    "-t",
    window,
    LAYOUT.format,
  ]]);
  const [found] = LAYOUT.parse(await context.tmux.run([read]));
  if (!found) return;
  const now = parseLayout(found.layout);
  const isFixed = isUnsettable(found.layout);
  const even = evenOut(isFixed ? now : arrange(now), now);
  if (!fits(even) || formatLayout(even) === formatLayout(now)) return;
  const commands = isFixed ? resizeEach(even) : [["select-layout", "-t", window, formatLayout(even)]];
  if (found.zoomed === "1") commands.push(["resize-pane", "-Z", "-t", window]);
  // A layout made for an earlier size would resize the window. If the size has changed, the hook runs this again.
  await context.tmux.run([when(window, equals("window_layout", found.layout), commands)]);
}
