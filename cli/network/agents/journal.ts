// What an agent has to know after a crash: its conversations, and the turns that the hub has not yet had.
import type { StateFolder } from "../../platform/state_folder.ts";
import { Store } from "../../platform/store/store.ts";
import type { Assignment } from "../hub/work.ts";
import { journalDatabase } from "../journal_file.ts";

/** Lessons are drawn from the end of a long conversation. */
const LONGEST_EXCHANGE = 60_000;

export interface Answer {
  state: "completed" | "failed";
  text: string;
}

export interface Attempt {
  /** An earlier attempt was cut short. */
  isRetry: boolean;
  crashes: number;
  /** The answer of an earlier attempt, which never reached the hub. */
  answer: Answer | undefined;
}

export interface Conversation {
  /** The agent CLI's id for the conversation. */
  id: string;
  began_for: string | null;
}

export interface OpenConversation {
  thread: string;
  exchange: string;
  audience: string | null;
  idle_since: number;
}

export class Journal implements Disposable {
  readonly #store: Store;

  constructor(state: StateFolder, folder: string) {
    this.#store = new Store(state, journalDatabase(folder));
  }

  begin({ task_id, round }: Assignment): Attempt {
    const earlier = this.#store.get<
      { crashes: number; is_running: number; state: Answer["state"] | null; reply: string }
    >(
      "SELECT * FROM turns WHERE task = ? AND round = ?",
      task_id,
      round,
    );
    if (earlier?.state) {
      return { isRetry: true, crashes: 0, answer: { state: earlier.state, text: JSON.parse(earlier.reply) } };
    }
    const crashes = earlier ? earlier.crashes + earlier.is_running : 0;
    this.#store.run("INSERT OR REPLACE INTO turns VALUES (?, ?, ?, 1, NULL, NULL)", task_id, round, crashes);
    return { isRetry: earlier !== undefined, crashes, answer: undefined };
  }

  /** Records an orderly stop, which does not count as one of the task's crashes. */
  suspend({ task_id }: Assignment): void {
    this.#store.update("turns", { is_running: 0 }, { task: task_id });
  }

  answer(
    { task_id, thread }: Assignment,
    { state, text }: Answer,
    { exchange, audience }: Pick<OpenConversation, "exchange" | "audience">,
  ): void {
    this.#store.transaction(() => {
      this.#store.update("turns", { state, reply: JSON.stringify(text) }, { task: task_id });
      this.#store.run(
        `INSERT INTO conversations (thread, exchange, idle_since, audience) VALUES (?1, substr(?2, -?4), ?3, ?5)
         ON CONFLICT DO UPDATE SET exchange = substr(coalesce(exchange, '') || ?2, -?4), idle_since = ?3, audience = ?5`,
        thread,
        exchange.replaceAll("\0", ""),
        Date.now(),
        LONGEST_EXCHANGE,
        audience,
      );
    });
  }

  end({ task_id }: Assignment): void {
    this.#store.run("DELETE FROM turns WHERE task = ?", task_id);
  }

  conversationOf(thread: string, agent: string): Conversation | undefined {
    const sql = "SELECT conversation AS id, began_for FROM conversations WHERE thread = ? AND agent = ?";
    return this.#store.get<Conversation>(sql, thread, agent);
  }

  noteConversation(thread: string, agent: string, { id, began_for }: Conversation): void {
    this.#store.run(
      `INSERT INTO conversations (thread, agent, conversation, began_for) VALUES (?1, ?2, ?3, ?4)
       ON CONFLICT DO UPDATE SET agent = ?2, conversation = ?3, began_for = ?4`,
      thread,
      agent,
      id,
      began_for,
    );
  }

  /** The conversation that has been idle longest, and has not shut down. */
  longestIdle(busyThreads: readonly string[]): OpenConversation | undefined {
    return this.#store.get<OpenConversation>(
      `SELECT * FROM conversations WHERE exchange IS NOT NULL AND thread NOT IN (SELECT value FROM json_each(?))
       ORDER BY idle_since LIMIT 1`,
      JSON.stringify(busyThreads),
    );
  }

  /** Marks a conversation as shut down, unless it has had another turn since it was read. */
  shutDown({ thread, idle_since }: OpenConversation): void {
    this.#store.update("conversations", { exchange: null }, { thread, idle_since });
    this.#store.run("DELETE FROM conversations WHERE thread = ? AND exchange IS NULL AND conversation IS NULL", thread);
  }

  [Symbol.dispose](): void {
    this.#store.close();
  }
}
