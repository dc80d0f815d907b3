// `sessions/NAME.json`, in our format and in that of the earlier agentgrid.
import { ALLOWANCES } from "../agents/allowance.ts";
import { isConversationId } from "../agents/arguments.ts";
import { DECLARED } from "../agents/declared.ts";
import { AGENT_NAMES } from "../agents/identities.ts";
import { MODES } from "../agents/modes.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import type { Fields } from "../platform/fields.ts";
import { modifiedAt, rewriteFile } from "../platform/files.ts";
import { NamedFiles } from "../platform/named_files.ts";
import { readSettings } from "../platform/settings_file.ts";
import { SHELL_NAME } from "../platform/shell.ts";
import { isoSeconds } from "../platform/time.ts";
import { parseLayout } from "../platform/tmux/layout.ts";
import { usableLabel } from "../terminal/panes/labels.ts";
import type { SavedPane } from "../terminal/panes/saved_pane.ts";
import { MAX_PANES, panesOf } from "../terminal/windows/layout.ts";
import type { SavedGrid } from "./saved_grid.ts";

const VERSION = 1;
const KINDS = ["agent", "command", "shell"] as const;
/** `add` can take a grid past the largest that can be opened at once. */
const MAX_SAVED_PANES = MAX_PANES * 3;
const LAYOUT = /^\w{4},(?:(?:\d{1,4}x\d{1,4},\d{1,4},\d{1,4}(?:,\d+)?|[,{}[\]])){1,2000}$/;

export interface Session {
  name: string;
  saved_at: string;
  grids: SavedGrid[];
  /** A warning for each unknown key. */
  warnings(): string[];
}

export function sessionFiles({ state }: Context): NamedFiles {
  return new NamedFiles(`${state.root}/sessions`, "saved grid");
}

export function readSession({ name, path }: { name: string; path: string }): Session | undefined {
  const fields = readSettings(path);
  if (!fields) return undefined;
  if ((fields.count("version") ?? 0) > VERSION) {
    throw new AgentgridError("file_too_new", `${path} was written by a newer agentgrid`, { hint: "Update agentgrid." });
  }
  const grids = fields.objects("grids")?.map((grid) => gridOf(grid, name)) ?? [{ name, panes: earlierPanes(fields) }];
  return {
    name,
    saved_at: fields.text("saved_at") ?? isoSeconds(modifiedAt(path)),
    grids,
    warnings: () => unknownKeysIn(fields),
  };
}

/** The earlier agentgrid's files have keys that we have no use for, so only ours are checked. */
function unknownKeysIn(file: Fields): string[] {
  const grids = file.objects("grids");
  if (!grids) return [];
  const panes = grids.flatMap(panesIn);
  const paneKeys = panes[0] ? Object.keys(paneOf(panes[0], 0)) : [];
  return [
    ...file.unknownKeyWarnings(["version", "name", "saved_at", "grids"]),
    ...grids.flatMap((grid) => grid.unknownKeyWarnings(["name", "project", "layout", "panes"])),
    ...panes.flatMap((pane) => pane.unknownKeyWarnings(paneKeys)),
  ];
}

/** A file that does not load is never replaced: it may hold the only trace of a conversation. */
export function writeSession(file: { name: string; path: string }, grids: readonly SavedGrid[]): void {
  readSession(file);
  const session = { version: VERSION, name: file.name, saved_at: isoSeconds(Date.now()), grids };
  rewriteFile(file.path, `${JSON.stringify(session, null, 2)}\n`);
}

function panesIn(fields: Fields): Fields[] {
  const panes = fields.objects("panes") ?? [];
  if (panes.length > MAX_SAVED_PANES) throw fields.fault("panes", `has more than ${MAX_SAVED_PANES} entries`);
  return panes;
}

function gridOf(fields: Fields, name: string): SavedGrid {
  const panes = panesIn(fields).map(paneOf);
  return {
    name: fields.text("name") ?? name,
    project: fields.text("project"),
    layout: layoutOf(fields, panes.length),
    panes,
  };
}

/** Where panes have been added to the file or taken out by hand, the layout no longer applies. */
function layoutOf(fields: Fields, count: number): string | undefined {
  const layout = fields.text("layout");
  if (!layout) return undefined;
  try {
    if (LAYOUT.test(layout)) return panesOf(parseLayout(layout)).length === count ? layout : undefined;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  throw fields.fault("layout", "is not a tmux layout; remove it to get even panes");
}

function choiceOf<Choice extends string>(fields: Fields, key: string, choices: readonly Choice[]): Choice | undefined {
  const given = fields.text(key)?.toLowerCase();
  const choice = choices.find((choice) => choice === given);
  if (given && !choice) throw fields.fault(key, `must be one of: ${choices.join(", ")}`);
  return choice;
}

function paneOf(fields: Fields, at: number): SavedPane {
  const kind = choiceOf(fields, "kind", KINDS);
  if (!kind) throw fields.fault("kind", `must be one of: ${KINDS.join(", ")}`);
  const conversation = fields.text("conversation") || null;
  if (conversation && !isConversationId(conversation)) throw fields.fault("conversation", "is not a conversation's id");
  const [settings, seat] = [fields.map("settings"), fields.object("seat")];
  return {
    id: fields.text("id"),
    label: usableLabel(fields.text("label"), at),
    kind,
    agent: fields.text("agent") ?? "shell",
    command: fields.text("command") ?? "",
    cwd: fields.text("cwd") || ".",
    settings: Object.fromEntries(Object.keys(settings?.values ?? {}).map((name) => [name, settings?.text(name)])),
    conversation,
    has_messages: fields.flag("has_messages") ?? conversation !== null,
    variables: fields.texts("variables"),
    alias: fields.text("alias"),
    seat: seat && { discussion: seat.text("discussion") ?? "", participant: seat.text("participant") ?? "" },
    mode: choiceOf(fields, "mode", MODES),
    allow: choiceOf(fields, "allow", ALLOWANCES),
    teammate: fields.flag("teammate"),
    finished: fields.flag("finished"),
  };
}

function earlierPanes(file: Fields): SavedPane[] {
  if (Object.keys(file.values).length > 0 && file.any("panes") === undefined) throw file.fault("grids", "is missing");
  const panes = panesIn(file).toSorted((a, b) => (a.count("pane") ?? 0) - (b.count("pane") ?? 0));
  const ids = panes.map((fields) => fields.text("sessionId"));
  return panes.map((fields, at): SavedPane => {
    const command = fields.text("command")?.trim() ?? "";
    const isShell = ["", "shell"].includes(command) || SHELL_NAME.test(command);
    const isAgent = AGENT_NAMES.includes(command) || DECLARED.some(({ name }) => name === command);
    const id = ids[at];
    // The earlier agentgrid gave the newest id to every pane of some agents, so a shared id identifies none of them.
    const isExact = isConversationId(id) && ids.indexOf(id) === ids.lastIndexOf(id);
    return {
      label: usableLabel(fields.text("label"), at),
      kind: isShell ? "shell" : isAgent ? "agent" : "command",
      agent: isShell ? "shell" : command,
      // The earlier agentgrid wrote `agent` for any Node program that it did not know.
      command: isShell || command === "agent" ? "" : command,
      cwd: fields.text("directory") || ".",
      settings: {},
      conversation: isAgent && isExact ? id : null,
      has_messages: isAgent && (fields.flag("hasMessages") ?? false),
    };
  });
}
