import { type Context, forCleanUp } from "../../platform/context.ts";
import { AgentgridError, usageError } from "../../platform/errors.ts";
import { projectOf } from "../../platform/git/repository.ts";
import { newId } from "../../platform/ids.ts";
import { basename } from "../../platform/paths.ts";
import { rowFormat, TmuxError } from "../../platform/tmux/client.ts";
import type { Cell } from "../../platform/tmux/layout.ts";
import { type Command, literal } from "../../platform/tmux/syntax.ts";
import { admitPanes } from "../leads/guards.ts";
import { checkName, firstFree, normalizeName } from "../panes/labels.ts";
import { listPanes, type Pane } from "../panes/listing.ts";
import { manualStartHook } from "../status/watcher_start.ts";
import {
  evenOut,
  fits,
  MAX_PANES,
  MAX_SIDE,
  panesOf,
  scaled,
  type Shape,
  shapeFor,
  type Size,
  span,
} from "./layout.ts";
import type { Program } from "./program.ts";
import { splitInto } from "./split.ts";
import { type HeldStarts, Starter } from "./starter.ts";
import { findSession, keepSession, lockLaunches, type Session, sessionName } from "./tmux_sessions.ts";
import { configureWindow, imposeLayout, keepEven, keepLayoutOnDisk } from "./window.ts";

/** The size of each pane in a window with no attached client. */
const DETACHED_PANE_SIZE: Size = { width: 100, height: 30 };
const WINDOW = rowFormat({ window: "window_id", pane: "pane_id", width: "window_width", height: "window_height" });

export interface GridPlan {
  /** A layout with a size keeps its proportions. Otherwise its panes are even. */
  layout: Cell;
  /** In the layout's order. */
  panes: readonly { label: string; program: Program }[];
  /** Its name, which must be free. */
  name?: string | undefined;
  /** With no `name`, it gets this or the first free one like it (default: the project's folder name). */
  stem?: string | undefined;
  project?: string | undefined;
  /** The id of a grid that is about to close, and whose name is therefore free. */
  replaces?: string | undefined;
  /** Agents start only when they are released. */
  holdsAgents?: boolean;
}

export interface NewGrid {
  name: string;
  agentIds: string[];
  /** The size of its smallest pane. */
  paneSize: Size;
  held: HeldStarts;
}

export function parseShape(size: string): Shape {
  const [rows = 0, columns = 0] = /^(\d+)[x×](\d+)$/i.exec(size.trim())?.slice(1).map(Number) ?? [];
  if (Math.min(rows, columns) >= 1 && Math.max(rows, columns) <= MAX_SIDE) return { rows, columns };
  throw usageError(`"${size}" is not a grid size`, `Give ROWSxCOLS, each from 1 to ${MAX_SIDE}, such as 2x3.`);
}

export function parseSize(size: string): { shape: Shape; count: number } {
  const count = /^\s*\d+\s*$/.test(size) ? Number(size) : 0;
  if (count >= 1 && count <= MAX_PANES) return { shape: shapeFor(count), count };
  const shape = parseShape(size);
  return { shape, count: shape.rows * shape.columns };
}

function chooseName(allPanes: readonly Pane[], plan: GridPlan, project: string): string {
  const taken = allPanes.flatMap(({ record: { grid } }) => grid.id === plan.replaces ? [] : grid.name);
  if (plan.name === undefined) {
    const stem = (plan.stem ?? basename(project)).replace(/\p{Cc}/gu, " ").trim().slice(0, 90) || "grid";
    return firstFree(taken, (count) => count === 1 ? stem : `${stem}-${count}`);
  }
  const name = checkName(plan.name, "grid name");
  if (!taken.map(normalizeName).includes(normalizeName(name))) return name;
  throw new AgentgridError("grid_exists", `A grid named "${name}" is already open`, {
    hint: "Choose another --name, or grow that grid with `agentgrid add`.",
  });
}

function sizeFor(context: Context, session: Session | undefined, layout: Cell): Size {
  if (session?.clientSize) return session.clientSize;
  if (context.isInteractive) {
    const terminal = Deno.consoleSize();
    return { width: terminal.columns || 80, height: (terminal.rows || 24) - 1 };
  }
  return layout.width > 0 ? layout : detachedSizeFor(layout);
}

export function detachedSizeFor(layout: Cell): Size {
  return {
    width: span(layout, "across") * (DETACHED_PANE_SIZE.width + 1) - 1,
    height: span(layout, "down") * (DETACHED_PANE_SIZE.height + 1),
  };
}

function fitted(layout: Cell, size: Size): Cell {
  const found = [...(layout.width > 0 ? [scaled(layout, size)] : []), evenOut(layout, size)].find(fits);
  if (found) return found;
  const [rows, columns] = [span(layout, "down"), span(layout, "across")];
  const needed = `${columns * 2 - 1} columns and ${rows * 2} lines`;
  throw new AgentgridError(
    "too_small",
    `A ${rows}x${columns} grid does not fit in ${size.width}x${size.height} cells`,
    {
      hint: `It needs at least ${needed}. Enlarge the terminal, or ask for fewer panes.`,
    },
  );
}

/** Opens a grid in a new window, and starts each pane's program. A failure leaves nothing behind. */
export async function createGrid(context: Context, plan: GridPlan): Promise<NewGrid> {
  // Opening the store refuses a damaged or newer one, which has to happen before a window is made.
  void context.store;
  using _lock = await lockLaunches(context);
  const wanted = { name: sessionName(context), prefersCaller: true };
  const [allPanes, session] = await Promise.all([
    listPanes(context),
    findSession(context, wanted),
    context.tmux.requireVersion(),
  ]);
  const programs = plan.panes.map(({ program }) => program);
  const project = plan.project ?? projectOf(programs[0]?.record.cwd ?? context.cwd);
  const grid = { id: newId(8), name: chooseName(allPanes, plan, project), project };
  const depth = await admitPanes(context, allPanes, programs.length);
  const size = sizeFor(context, session, plan.layout);
  fitted(plan.layout, size);

  using starter = await Starter.prepare(context, programs, plan);
  const opened = await openWindow(context, { session, name: wanted.name, size, paneOptions: starter.paneOptions(0) });
  const { window } = opened;
  try {
    const isSized = session?.clientSize !== undefined || (opened.width === size.width && opened.height === size.height);
    const layout = fitted(plan.layout, isSized ? opened : size);
    const before = isSized ? [] : resizeOnce(window, size);
    const panes = await splitInto(context, { first: opened.pane, layout, starter, before });
    const labelled = panes.map((id, position) => ({ id, label: plan.panes[position]?.label ?? "" }));
    const agentIds = await starter.startInGrid({ grid, depth }, labelled, [
      imposeLayout(window, layout),
      ...configureWindow(window, grid.name),
      ...keepEven(context, window),
      keepLayoutOnDisk(context, window, grid.id),
      manualStartHook(context, window),
    ]);
    const least = (side: keyof Size): number => Math.min(...panesOf(layout).map((cell) => cell[side]));
    const paneSize = { width: least("width"), height: least("height") };
    return { name: grid.name, agentIds, paneSize, held: starter.held };
  } catch (error) {
    await undo(context, ["kill-window", "-t", window]);
    throw error;
  }
}

/** Rolls back a failed launch, even if the caller has timed out. */
export async function undo(context: Context, command: Command): Promise<void> {
  // This fails only if tmux has exited, and then there is nothing to roll back.
  await forCleanUp(context, 2000).tmux.run([command]).catch(() => {});
}

interface WindowRequest {
  session: Session | undefined;
  name: string;
  size: Size;
  paneOptions: string[];
}

async function openWindow(context: Context, request: WindowRequest): Promise<Size & { window: string; pane: string }> {
  const { session, name, size } = request;
  const common = ["-d", "-P", "-F", WINDOW.format, ...request.paneOptions];
  const inSession = (target: string): Promise<string> =>
    context.tmux.run([["new-window", "-t", `${target}:`, ...common]]);
  const create = ["new-session", "-s", literal(name), "-x", String(size.width), "-y", String(size.height), ...common];
  const output =
    await (session ? inSession(session.id) : context.tmux.run([create, keepSession(name)]).catch((error) => {
      if (error instanceof TmuxError && error.message.includes("duplicate session")) return inSession(`=${name}`);
      // A server whose last pane has just closed is on its way out, and the next call starts another.
      if (error instanceof TmuxError && error.serverIsDown) return context.tmux.run([create, keepSession(name)]);
      throw error;
    }));
  const [row] = WINDOW.parse(output);
  if (!row) throw new TmuxError(`it made no window: ${output.trim()}`);
  return { ...row, width: Number(row.width), height: Number(row.height) };
}

/** `resize-window` also pins the size. Unpinned, the window follows whichever client attaches. */
export function resizeOnce(window: string, size: Size): Command[] {
  return [
    ["resize-window", "-t", window, "-x", String(size.width), "-y", String(size.height)],
    ["set", "-wu", "-t", window, "window-size"],
  ];
}
