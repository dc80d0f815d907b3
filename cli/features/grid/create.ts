import type { Context } from "../../platform/context.ts";
import { AgentgridError, usageError } from "../../platform/errors.ts";
import { projectOf } from "../../platform/git/repository.ts";
import { newId } from "../../platform/ids.ts";
import { basename } from "../../platform/paths.ts";
import { rowFormat, Tmux, TmuxError } from "../../platform/tmux/client.ts";
import { type Command, literal } from "../../platform/tmux/syntax.ts";
import { checkName, firstFree, fold } from "../panes/labels.ts";
import { listPanes, type Pane } from "../panes/roster.ts";
import { guestHook } from "../status/wake.ts";
import { type Cell, fits, gridLayout, type Size } from "./layout.ts";
import type { Program } from "./program.ts";
import { findSession, keepSession, type Session, sessionName, takeLaunchTurn } from "./sessions.ts";
import { Starter } from "./starter.ts";
import { dressWindow, imposeLayout, keepEven } from "./window.ts";

const MAX_SIDE = 10;
/** What each pane gets in a window that nobody is looking at yet. */
const ROOMY: Size = { width: 100, height: 30 };
const WINDOW = rowFormat({ window: "window_id", pane: "pane_id", width: "window_width", height: "window_height" });

export interface Shape {
  rows: number;
  columns: number;
}

export interface NewGrid {
  name: string;
  agentIds: string[];
  paneSize: Size;
}

export function parseShape(size: string): Shape {
  const [rows = 0, columns = 0] = /^(\d+)[x×](\d+)$/i.exec(size.trim())?.slice(1).map(Number) ?? [];
  if (Math.min(rows, columns) >= 1 && Math.max(rows, columns) <= MAX_SIDE) return { rows, columns };
  throw usageError(`"${size}" is not a grid size`, `Give ROWSxCOLS, each from 1 to ${MAX_SIDE}, such as 2x3.`);
}

function chooseName(roster: readonly Pane[], requested: string | undefined, project: string): string {
  const taken = roster.map((pane) => pane.record.grid.name);
  if (requested === undefined) {
    const stem = basename(project).replace(/\p{Cc}/gu, " ").trim().slice(0, 60) || "grid";
    return firstFree(taken, (count) => count === 1 ? stem : `${stem}-${count}`);
  }
  const name = checkName(requested, "grid name");
  if (!taken.map(fold).includes(fold(name))) return name;
  throw new AgentgridError("grid_exists", `A grid named "${name}" is already open`, {
    hint: "Choose another --name, or grow that grid with `agentgrid add`.",
  });
}

function sizeFor(context: Context, session: Session | undefined, { rows, columns }: Shape): Size {
  if (session?.clientSize) return session.clientSize;
  if (!context.isInteractive) return { width: columns * (ROOMY.width + 1) - 1, height: rows * (ROOMY.height + 1) };
  const terminal = Deno.consoleSize();
  return { width: terminal.columns || 80, height: (terminal.rows || 24) - 1 };
}

function fittedLayout(shape: Shape, size: Size): Cell {
  const layout = gridLayout(shape, size);
  if (fits(layout)) return layout;
  const { rows, columns } = shape;
  throw new AgentgridError(
    "too_small",
    `A ${rows}x${columns} grid does not fit in ${size.width}x${size.height} cells`,
    {
      hint: `It needs at least ${columns * 2 - 1} columns and ${
        rows * 2
      } lines. Enlarge the terminal, or ask for fewer panes.`,
    },
  );
}

/** Opens a grid in a new window, and starts the program in each pane. A failure leaves nothing behind. */
export async function createGrid(
  context: Context,
  request: { shape: Shape; program: Program; name?: string | undefined },
): Promise<NewGrid> {
  const { shape, program } = request;
  await context.tmux.requireVersion();
  // Opening the store refuses a damaged or newer one, which has to happen before a window is made.
  void context.store;
  using _turn = await takeLaunchTurn(context);
  const wanted = { name: sessionName(context), prefersCaller: true };
  const [roster, session] = await Promise.all([listPanes(context), findSession(context, wanted)]);
  const project = projectOf(program.record.cwd);
  const name = chooseName(roster, request.name, project);
  const size = sizeFor(context, session, shape);
  fittedLayout(shape, size);

  using starter = await Starter.prepare(context, program, shape.rows * shape.columns);
  const cwd = literal(program.record.cwd);
  const opened = await openWindow(context, { session, name: wanted.name, size, cwd, command: starter.paneCommand(0) });
  const { window } = opened;
  try {
    const isSized = session?.clientSize !== undefined || (opened.width === size.width && opened.height === size.height);
    const layout = fittedLayout(shape, isSized ? opened : size);
    const resize = isSized ? [] : resizeOnce(window, size);
    const panes = await split(context, { first: opened.pane, layout, starter, cwd, before: resize });
    const labelled = panes.map((id, position) => ({ id, label: `Agent ${position + 1}` }));
    const dress = [
      imposeLayout(window, layout),
      ...dressWindow(window, name),
      ...keepEven(context, window),
      guestHook(context, window),
    ];
    const agentIds = await starter.startInGrid({ id: newId(8), name, project }, labelled, dress);
    return { name, agentIds, paneSize: layout.children.at(-1)?.children[0] ?? size };
  } catch (error) {
    await undo(context, ["kill-window", "-t", window]);
    throw error;
  }
}

/** Takes back what a failed launch made, even though the caller's time may be up. */
export async function undo(context: Context, command: Command): Promise<void> {
  // It fails where tmux has gone, and then nothing is left to take back.
  await new Tmux(context.env, AbortSignal.timeout(2000)).run([command]).catch(() => {});
}

interface WindowRequest {
  session: Session | undefined;
  name: string;
  size: Size;
  cwd: string;
  command: string[];
}

async function openWindow(context: Context, request: WindowRequest): Promise<Size & { window: string; pane: string }> {
  const { session, name, size } = request;
  const common = ["-d", "-P", "-F", WINDOW.format, "-c", request.cwd, ...request.command];
  const inSession = (target: string): Promise<string> =>
    context.tmux.run([["new-window", "-t", `${target}:`, ...common]]);
  const create = ["new-session", "-s", literal(name), "-x", String(size.width), "-y", String(size.height), ...common];
  const output =
    await (session ? inSession(session.id) : context.tmux.run([create, keepSession(name)]).catch((error) => {
      if (error instanceof TmuxError && error.message.includes("duplicate session")) return inSession(`=${name}`);
      throw error;
    }));
  const [row] = WINDOW.parse(output);
  if (!row) throw new TmuxError(`it made no window: ${output.trim()}`);
  return { ...row, width: Number(row.width), height: Number(row.height) };
}

/** `resize-window` also pins the size. Unpinned, the window follows whichever client attaches. */
function resizeOnce(window: string, size: Size): Command[] {
  return [
    ["resize-window", "-t", window, "-x", String(size.width), "-y", String(size.height)],
    ["set", "-wu", "-t", window, "window-size"],
  ];
}

/** Cuts rows off the bottom of the first pane, then columns off the right of each row. Returns pane ids row by row. */
async function split(
  { tmux }: Context,
  plan: { first: string; layout: Cell; starter: Starter; cwd: string; before: Command[] },
): Promise<string[]> {
  const rows = plan.layout.children;
  const columns = rows[0]?.children ?? [];
  const cut = (pane: string, [flag, length]: [string, number], position: number): Command => [
    ...["split-window", "-d", flag, "-l", String(length), "-t", pane, "-c", plan.cwd, "-P", "-F", "#{pane_id}"],
    ...plan.starter.paneCommand(position),
  ];
  // Cuts go from last to first, so the ids come back reversed.
  const cutAll = async (before: Command[], cuts: Command[]): Promise<string[]> =>
    (await tmux.run([...before, ...cuts.toReversed()])).match(/^%\d+$/gm)?.toReversed() ?? [];

  const rowCuts = rows.slice(1).map(({ height }, row) => cut(plan.first, ["-v", height], (row + 1) * columns.length));
  const heads = [plan.first, ...await cutAll(plan.before, rowCuts)];
  const columnCuts = heads.flatMap((head, row) =>
    columns.slice(1).map(({ width }, column) => cut(head, ["-h", width], row * columns.length + column + 1))
  );
  const others = await cutAll([], columnCuts);
  return heads.flatMap((head) => [head, ...others.splice(0, columns.length - 1)]);
}
