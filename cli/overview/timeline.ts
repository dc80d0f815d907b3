import type { Store } from "../platform/store/store.ts";
import { describeMail, type MailRow, selectMail, type SenderKind, unreadByUser } from "../team/mail/store.ts";
import type { Prompt } from "../terminal/delivery/prompts.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import type { ListedAgent } from "../terminal/registry/describe.ts";

const SHOWN = 200;
const TEXT_LENGTH = 8000;

export interface TimelineEntry {
  key: string;
  kind: "mail" | "prompt" | "reply" | "system";
  from: string;
  to: string;
  text: string;
  at: number;
  /** A note on its delivery, such as `unread`. */
  note: string | null;
}

type Sent = Pick<Prompt, "id" | "label" | "state" | "reason" | "reply" | "step_at"> & {
  message_id: number;
  created_at: number;
  text: string;
  sender: SenderKind;
  from_label: string | null;
};

/** The name to show for a sender. No label lets an agent pass for the user, or for agentgrid. */
function nameOf(sender: SenderKind, label: string): string {
  if (sender === "user") return "You";
  if (sender === "agentgrid") return sender;
  return ["you", "user", "agentgrid"].includes(normalizeName(label)) ? `${label} (an agent)` : label;
}

function entryOf(mail: MailRow): TimelineEntry {
  const { id, from, to, text, verified, read } = describeMail(mail);
  return {
    key: `mail ${id}`,
    kind: "mail",
    from: nameOf(mail.sender, from),
    to: mail.to_id === null ? "you" : to,
    text,
    at: mail.created_at,
    note: [!verified && "sender unverified", !read && "unread"].filter(Boolean).join(", ") || null,
  };
}

function mailOf(store: Store): TimelineEntry[] {
  return selectMail(store, "ORDER BY mail.id DESC LIMIT ?", SHOWN).map(entryOf);
}

export type UnreadMail = TimelineEntry & Pick<MailRow, "id" | "from_id">;

/** The oldest mail that the user has not read, whole. */
export function unreadMailOf(store: Store): UnreadMail[] {
  return unreadByUser(store).slice(0, SHOWN).map((mail) => ({ ...entryOf(mail), id: mail.id, from_id: mail.from_id }));
}

/** A prompt that only carries mail is shown as that mail. */
function chatOf(store: Store): TimelineEntry[] {
  const sent = store.all<Sent>(
    `SELECT prompts.id, message_id, label, state, reason, step_at, created_at, sender, from_label,
      substr(reply, 1, ?1) AS reply, substr(text, 1, ?1) AS text
    FROM prompts JOIN messages ON messages.id = message_id
    WHERE prompts.id NOT IN (SELECT prompt_id FROM mail WHERE prompt_id IS NOT NULL) ORDER BY prompts.rowid DESC LIMIT ?2`,
    TEXT_LENGTH + 1,
    SHOWN,
  ).reverse();
  return [...Map.groupBy(sent, ({ message_id }) => message_id).values()].flatMap((prompts): TimelineEntry[] => {
    const [{ message_id, text, created_at, sender, from_label }] = prompts as [Sent];
    const note = prompts.filter(({ state }) => state !== "confirmed" && state !== "typed")
      .map(({ label, state, reason }) => `${label}: ${[state, reason].filter(Boolean).join(", ")}`).join("; ") || null;
    const to = prompts.map(({ label }) => label).join(", ");
    return [
      {
        key: `prompt ${message_id}`,
        kind: "prompt",
        from: nameOf(sender, from_label ?? ""),
        to,
        text,
        at: created_at,
        note,
      },
      ...prompts.flatMap(({ id, label, reply, step_at }): TimelineEntry[] =>
        reply
          ? [{
            key: `reply ${id}`,
            kind: "reply",
            from: nameOf("agent", label),
            to: "",
            text: reply,
            at: step_at,
            note: null,
          }]
          : []
      ),
    ];
  });
}

function eventsOf({ id, label, agent, status, reason, since, started_at, ended_at }: ListedAgent): TimelineEntry[] {
  const event = (name: string, text: string, at: string): TimelineEntry => (
    { key: `${name} ${id}`, kind: "system", from: label, to: "", text, at: Date.parse(at), note: null }
  );
  const why = reason ? ` (${reason})` : "";
  return [
    event("started", `started as ${agent}`, started_at),
    ...(ended_at
      ? [event("ended", status === "needs-input" ? `needs you${why}` : `ended: ${status}${why}`, ended_at)]
      : []),
    ...(!ended_at && status === "needs-input" ? [event("waits", `needs you${why}`, since)] : []),
    ...(!ended_at && status === "failed" ? [event("failed", `failed${why}`, since)] : []),
  ];
}

/** The latest mail, prompts, replies and events, oldest first. */
export function timelineOf(store: Store, agents: readonly ListedAgent[]): TimelineEntry[] {
  return [...agents.flatMap(eventsOf), ...chatOf(store), ...mailOf(store)].sort((a, b) => a.at - b.at).slice(-SHOWN)
    .map((entry) =>
      entry.text.length > TEXT_LENGTH
        ? { ...entry, text: `${entry.text.slice(0, TEXT_LENGTH).toWellFormed()}…` }
        : entry
    );
}
