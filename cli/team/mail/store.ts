// Mail as it is stored.
import type { Store } from "../../platform/store/store.ts";
import { ageOf, isoSeconds } from "../../platform/time.ts";
import type { Cell } from "../../platform/view.ts";
import { normalizeName } from "../../terminal/panes/labels.ts";

/** `file` is an agent that dropped a file, whose name nobody has checked. */
export type SenderKind = "user" | "agent" | "file" | "agentgrid";

export interface MailRow {
  id: number;
  /** `display` is for the person to see, and `hidden` only for the log. */
  kind: "mail" | "display" | "hidden";
  sender: SenderKind;
  from_id: string | null;
  from_label: string;
  to_id: string | null;
  to_label: string;
  text: string;
  category: string | null;
  /** The length of the chain of replies that ends with this message. */
  hops: number;
  created_at: number;
  read_at: number | null;
  /** The prompt that carries it to its recipient. */
  prompt_id: string | null;
}

/** A message, wherever one appears in JSON. */
export interface Mail extends Pick<MailRow, "id" | "kind" | "sender" | "from_id" | "to_id" | "text" | "category"> {
  from: string;
  to: string;
  verified: boolean;
  read: boolean;
  created_at: string;
}

/** A message that was delivered as a prompt counts as read. */
const SELECT =
  `SELECT mail.*, coalesce(read_at, iif(prompts.state IN ('confirmed', 'typed'), prompts.step_at, NULL)) AS seen_at
  FROM mail LEFT JOIN prompts ON prompts.id = prompt_id`;

export function selectMail(store: Store, clause: string, ...values: (string | number)[]): MailRow[] {
  return store.all<MailRow & { seen_at: number | null }>(`${SELECT} ${clause}`, ...values)
    .map(({ seen_at, ...message }) => ({ ...message, read_at: seen_at }));
}

/** The mail to any of an agent's ids, oldest first. With no ids, the mail to the user. */
export function mailTo(store: Store, ids: readonly string[]): MailRow[] {
  return ids.length === 0
    ? selectMail(store, "WHERE to_id IS NULL AND kind != 'hidden' ORDER BY mail.id")
    : selectMail(store, "WHERE to_id IN (SELECT value FROM json_each(?)) ORDER BY mail.id", JSON.stringify(ids));
}

export function unreadByUser(store: Store): MailRow[] {
  return selectMail(store, "WHERE to_id IS NULL AND kind != 'hidden' AND read_at IS NULL ORDER BY mail.id");
}

export function storeMail(
  store: Store,
  message: Omit<MailRow, "id" | "created_at" | "read_at" | "prompt_id">,
): MailRow {
  const row = { ...message, created_at: Date.now() };
  const columns = Object.keys(row);
  return store.get(
    `INSERT INTO mail (${columns.join()}) VALUES (${columns.map(() => "?").join()}) RETURNING *`,
    ...Object.values(row),
  ) as MailRow;
}

export function markMail(
  store: Store,
  rows: readonly MailRow[],
  column: "read_at" | "prompt_id",
  value: string | number,
): void {
  store.run(
    `UPDATE mail SET ${column} = ? WHERE id IN (SELECT value FROM json_each(?))`,
    value,
    JSON.stringify(rows.map(({ id }) => id)),
  );
}

export function describeMail(
  { id, kind, sender, from_id, from_label, to_id, to_label, text, category, read_at, created_at }: MailRow,
): Mail {
  return {
    id,
    kind,
    from: from_label,
    from_id,
    sender,
    verified: sender !== "file",
    to: to_label,
    to_id,
    text,
    category,
    read: read_at !== null,
    created_at: isoSeconds(created_at),
  };
}

/** Each line of a message starts with a bar, so that none can be mistaken for another message's heading. */
export function presentMail(messages: readonly Mail[]): Cell[] {
  return messages.flatMap(({ from, to, verified, sender, category, read, created_at, text }) => {
    const who = `${from}${
      !verified ? " (unverified)" : sender === "agent" && normalizeName(from) === "user" ? " (an agent)" : ""
    }`;
    const facts = [`${who} → ${to}`, category, `${ageOf(created_at)} ago`, !read && "unread"];
    return [
      { text: facts.filter(Boolean).join(" · "), tone: read ? "busy" : "attention" },
      text.replace(/^/gm, "  │ "),
    ];
  });
}
