import type { Context } from "../../platform/context.ts";
import { newId } from "../../platform/ids.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Pane } from "../panes/listing.ts";
import type { Status } from "../status/statuses.ts";

/** How long we remember what became of a prompt, and its request id. */
const KEPT_MS = 30 * 86_400_000;
/** How long to keep looking in the transcript for an unconfirmed prompt. */
const LATE_RECEIPT_MS = 3_600_000;

export type Delivery = "confirmed" | "queued" | "typed" | "unconfirmed" | "skipped" | "refused" | "failed";

/** `pasted` and `entered` are the steps between `queued` and a result. */
export type PromptState = Delivery | "pasted" | "entered";

/** Why a prompt or its turn is blocked. `stalled` means that it waits for a pane that is making no progress. */
export type HoldKind = "starting" | "busy" | "dialog" | "draft" | "unknown" | "stalled";

export interface Prompt {
  id: string;
  message_id: number;
  agent_id: string;
  pane: string;
  label: string;
  state: PromptState;
  hold: HoldKind | null;
  reason: string | null;
  pasted_at: number | null;
  /** When its state or hold last changed. */
  step_at: number;
  enters: number;
  conversation: string | null;
  /** When its turn began, which names the turn within the conversation. */
  turn_at: number | null;
  /** How its turn ended. Null while there may be more to learn, and `none` where there is no turn to follow. */
  status: Status | "none" | null;
  reply: string | null;
  /** The `Fault` that ended its turn or holds it up, as JSON. */
  fault: string | null;
  /** For a mission that is not due yet: what it waits for, as JSON. */
  after: string | null;
  created_at: number;
  may_queue: number;
  request_id: string | null;
}

export type PromptChange = Partial<Omit<Prompt, "id" | "message_id" | "created_at" | "may_queue" | "request_id">>;

const SELECT = `SELECT prompts.*, messages.created_at, may_queue, request_id
  FROM prompts JOIN messages ON messages.id = message_id`;

export function isPending({ state }: Prompt): boolean {
  return state === "queued" || state === "pasted" || state === "entered";
}

/** A mission that waits for other panes is not in its own pane's queue yet. */
export function isDue({ after }: Prompt): boolean {
  return after === null;
}

/** The update that finishes a prompt which started no turn. */
export function ended(state: Delivery, reason: string | null): PromptChange {
  return { state, reason, hold: null, status: "none" };
}

/** Who sent a prompt. With none, agentgrid did, as a step of some larger work. */
export type Author = { kind: "user" } | { kind: "agent"; label: string };

export interface NewMessage {
  from?: Author | undefined;
  text: string;
  requestId?: string | undefined;
  mayQueue: boolean;
  recipients: readonly { pane: Pane; start: PromptChange & { state: PromptState } }[];
}

/** Stores a message with a prompt for each recipient. For a repeated request id, it returns the earlier prompts. */
export function enqueuePrompt(store: Store, message: NewMessage): { prompts: Prompt[]; isRepeat: boolean } {
  return store.transaction(() => {
    const earlier = promptsOfRequest(store, message.requestId);
    if (earlier.length > 0) return { prompts: earlier, isRepeat: true };
    const now = Date.now();
    store.run(
      `DELETE FROM messages WHERE created_at < ?
        AND id NOT IN (SELECT message_id FROM prompts WHERE status IS NULL AND state = 'queued')`,
      now - KEPT_MS,
    );
    const { id } = store.run(
      "INSERT INTO messages (request_id, created_at, may_queue, text, sender, from_label) VALUES (?, ?, ?, ?, ?, ?)",
      message.requestId ?? null,
      now,
      Number(message.mayQueue),
      message.text,
      message.from?.kind ?? "agentgrid",
      message.from?.kind === "agent" ? message.from.label : null,
    );
    const rows = message.recipients.map((
      { pane, start: { state, reason, status, hold, after } },
    ) => [newId(10), pane.record.id, pane.id, pane.label, state, reason, status, hold, after]);
    store.run(
      `INSERT INTO prompts (message_id, step_at, id, agent_id, pane, label, state, reason, status, hold, after)
        SELECT ?, ?, value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5, value ->> 6,
          value ->> 7, value ->> 8
        FROM json_each(?)`,
      id,
      now,
      JSON.stringify(rows),
    );
    return { prompts: promptsOfMessage(store, id), isRepeat: false };
  });
}

/** Reloads the prompts from the store. */
export function reread(store: Store, prompts: readonly Prompt[]): Prompt[] {
  const ids = JSON.stringify(prompts.map(({ id }) => id));
  return store.all(`${SELECT} JOIN json_each(?) AS wanted ON wanted.value = prompts.id ORDER BY wanted.key`, ids);
}

function promptsOfMessage(store: Store, messageId: number): Prompt[] {
  return store.all(`${SELECT} WHERE message_id = ? ORDER BY prompts.rowid`, messageId);
}

export function promptsOfRequest(store: Store, requestId: string | undefined): Prompt[] {
  return requestId === undefined ? [] : store.all(`${SELECT} WHERE request_id = ? ORDER BY prompts.rowid`, requestId);
}

export function promptById(store: Store, id: string): Prompt | undefined {
  return store.get(`${SELECT} WHERE prompts.id = ?`, id);
}

export function recentPrompts(store: Store, agentIds: readonly string[], limit: number): Prompt[] {
  const sql = `${SELECT} WHERE agent_id IN (SELECT value FROM json_each(?)) ORDER BY prompts.rowid DESC LIMIT ?`;
  return store.all<Prompt>(sql, JSON.stringify(agentIds), limit).reverse();
}

/** The latest prompts, those of closed panes included. Grids are matched by name, which survives a restore. */
export function promptHistory(store: Store, grid: string | undefined, limit: number): Prompt[] {
  const sql = `${SELECT} JOIN agents ON agents.id = agent_id JOIN grids ON grids.id = grid_id
    WHERE grids.name = coalesce(?, grids.name) ORDER BY prompts.rowid DESC LIMIT ?`;
  return store.all<Prompt>(sql, grid ?? null, limit).reverse();
}

/** Prompts on this tmux server that are undelivered, or whose turn has not ended, oldest first. */
export function openPrompts({ store, tmux }: Context): Prompt[] {
  return store.all(
    `${SELECT} JOIN agents ON agents.id = agent_id JOIN grids ON grids.id = grid_id
      WHERE prompts.rowid IN (SELECT rowid FROM prompts INDEXED BY prompts_open WHERE status IS NULL)
        AND socket = ? AND (state != 'unconfirmed' OR step_at > ?)
      ORDER BY prompts.rowid`,
    tmux.socket,
    Date.now() - LATE_RECEIPT_MS,
  );
}

/** Moves an agent's waiting prompts, but for one, to the end of the queue of `to`, in the order that they had. */
export function moveQueued(store: Store, from: string, to: { id: string; pane: string }, except = ""): void {
  store.transaction(() => {
    const waiting = "SELECT id FROM prompts WHERE agent_id = ? AND state = 'queued' AND id != ? ORDER BY rowid";
    const move = "UPDATE prompts SET rowid = (SELECT max(rowid) + 1 FROM prompts), agent_id = ?, pane = ? WHERE id = ?";
    for (const { id } of store.all<{ id: string }>(waiting, from, except)) store.run(move, to.id, to.pane, id);
  });
}

export function putFirst(store: Store, { id, agent_id, pane }: Prompt): void {
  moveQueued(store, agent_id, { id: agent_id, pane }, id);
}

export function textOfMessage(store: Store, messageId: number): string {
  return store.get<{ text: string }>("SELECT text FROM messages WHERE id = ?", messageId)?.text ?? "";
}

export function rewriteMessage(store: Store, messageId: number, text: string): void {
  store.run("UPDATE messages SET text = ? WHERE id = ?", text, messageId);
}

/** The prompts that were never delivered to these agents. */
export function undelivered(store: Store, agentIds: readonly string[]): Prompt[] {
  return store.all(
    `${SELECT} WHERE agent_id IN (SELECT value FROM json_each(?)) AND state IN ('queued', 'pasted', 'failed')`,
    JSON.stringify(agentIds),
  );
}

/**
 * Updates prompts, skipping any that another process has changed since they were read: in its state or, as a handoff
 * does, in whom it is for or whom it waits for.
 */
export function changePrompts(store: Store, prompts: readonly Prompt[], change: PromptChange): Prompt[] {
  if (!prompts[0]) return [];
  const stamped = { ...change, step_at: Date.now() };
  const assignments = Object.keys(stamped).map((column) => `${column} = ?`).join(", ");
  const ids = store.all<{ id: string }>(
    `UPDATE prompts SET ${assignments} FROM json_each(?) AS seen
      WHERE prompts.id = value ->> 0 AND state = value ->> 1 AND agent_id = value ->> 2 AND after IS value ->> 3
      RETURNING id`,
    // SQLite would hand text back cut at its first NUL.
    ...Object.values(stamped).map((value) =>
      typeof value === "string" ? value.replaceAll("\0", "\ufffd") : value ?? null
    ),
    JSON.stringify(prompts.map(({ id, state, agent_id, after }) => [id, state, agent_id, after])),
  ).map(({ id }) => id);
  return prompts.filter(({ id }) => ids.includes(id)).map((prompt) => Object.assign(prompt, stamped));
}

export function changePrompt(store: Store, prompt: Prompt, change: PromptChange): boolean {
  return changePrompts(store, [prompt], change).length > 0;
}

/**
 * Ends the prompts whose panes have closed. Read `open` before `allPanes`, or a new pane's prompt would be ended too.
 */
export function endOrphans(context: Context, open: readonly Prompt[], allPanes: readonly Pane[]): Prompt[] {
  const live = new Set(allPanes.map((pane) => pane.record.id));
  const orphans = open.filter((prompt) => !live.has(prompt.agent_id));
  for (const prompt of orphans) {
    const change: PromptChange = prompt.state === "confirmed"
      ? { status: "killed", hold: null, reason: "its pane closed during the turn" }
      : prompt.state === "entered" || prompt.state === "unconfirmed"
      ? ended("unconfirmed", "its pane closed before there was a receipt")
      : ended("failed", "its pane closed before it went in");
    changePrompt(context.store, prompt, change);
  }
  if (orphans.length > 0) context.state.notifyChange();
  return open.filter((prompt) => live.has(prompt.agent_id));
}
