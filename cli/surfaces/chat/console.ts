import process from "node:process";
import { createInterface } from "node:readline";
import { completeChatLine } from "../../chat/line.ts";
import type { ChatResult } from "../../chat/line_operation.ts";
import { type Context, derive } from "../../platform/context.ts";
import { FileEvents } from "../../platform/file_events.ts";
import { readText, replaceFile } from "../../platform/files.ts";
import type { Cell, View } from "../../platform/view.ts";
import { handleTeamRequests } from "../../team/handle_requests.ts";
import { describeMail, markMail, presentMail, selectMail } from "../../team/mail/store.ts";
import { needsPerson } from "../../terminal/delivery/obstacles.ts";
import { type Prompt, promptById } from "../../terminal/delivery/prompts.ts";
import { listPanes } from "../../terminal/panes/listing.ts";
import { selectShown } from "../../terminal/panes/targets.ts";
import { call } from "../call.ts";
import { displayOf, write } from "../command/terminal.ts";
import { failureOf } from "../dashboard/actions.ts";
import { render } from "../render.ts";
import { openKeys, withoutControlSymbols } from "./paste.ts";

const HISTORY_LINES = 1000;
const POLL_MS = 1000;

/** Collects what to show between lines: the ends of the turns that the console began, and new mail. */
class Updates {
  readonly #context: Context;
  /** For each prompt being followed, the last hold reason that was shown. */
  readonly #followed = new Map<string, string>();
  #lastMailId: number;

  constructor(context: Context) {
    this.#context = context;
    this.#lastMailId = selectMail(context.store, "ORDER BY mail.id DESC LIMIT 1")[0]?.id ?? 0;
  }

  follow(promptId: string): void {
    this.#followed.set(promptId, "");
  }

  take(): Cell[] {
    const { store } = this.#context;
    const mail = selectMail(store, "WHERE mail.id > ? ORDER BY mail.id", this.#lastMailId);
    this.#lastMailId = mail.at(-1)?.id ?? this.#lastMailId;
    const shown = mail.filter(({ kind, sender, to_id }) =>
      kind !== "hidden" && (sender !== "agentgrid" || to_id === null)
    );
    markMail(store, shown.filter(({ to_id }) => to_id === null), "read_at", Date.now());
    const turns = [...this.#followed.keys()].flatMap((id) => this.#updatesFor(id));
    return [...presentMail(shown.map((message) => ({ ...describeMail(message), read: true }))), ...turns];
  }

  #updatesFor(id: string): Cell[] {
    const { label, state, status, hold, reason, reply } = promptById(this.#context.store, id) as Prompt;
    if (status === null && state !== "unconfirmed") {
      const held = needsPerson(hold) ? reason ?? "" : "";
      const isChanged = held !== "" && held !== this.#followed.get(id);
      this.#followed.set(id, held);
      return isChanged ? [{ text: `${label} needs you: ${held}`, tone: "attention" }] : [];
    }
    this.#followed.delete(id);
    if (status === "done") return [{ text: label, tone: "good" }, (reply || "(done)").replace(/^/gm, "  │ ")];
    return state === "typed" ? [] : [{ text: `${label}: ${reason ?? state}`, tone: "bad" }];
  }
}

/** Reads lines until the end of input, and shows replies and mail between them. */
export async function runConsole(caller: Context, grid: string | undefined): Promise<void> {
  const ending = new AbortController();
  const quiet = Object.create(caller, { progress: { value: () => {} }, isInteractive: { value: false } });
  const context = derive(quiet, { signal: AbortSignal.any([caller.signal, ending.signal]) });
  const historyFile = `${context.state.root}/chat_history`;
  const updates = new Updates(context);
  let labels: string[] = [];

  using keys = openKeys();
  const lines = createInterface({
    input: keys,
    output: process.stdout,
    prompt: "chat> ",
    history: readText(historyFile)?.split("\n").filter(Boolean).reverse() ?? [],
    historySize: HISTORY_LINES,
    completer(line: string): [string[], string] {
      const { choices, partial } = completeChatLine(line, labels);
      return [choices, partial];
    },
  });
  lines.on("history", (history) => replaceFile(historyFile, history.toReversed().join("\n")));
  // Ctrl-C drops what has been typed and, on an empty line, leaves.
  lines.on(
    "SIGINT",
    () =>
      lines.line === ""
        ? lines.close()
        : [{ name: "e" }, { name: "u" }].forEach((key) => lines.write("", { ...key, ctrl: true })),
  );
  // After Ctrl-Z and `fg`, readline leaves its input paused.
  lines.on("SIGCONT", () => lines.resume());
  lines.on("close", () => ending.abort());
  caller.signal.addEventListener("abort", () => lines.close());

  function show(view: View): void {
    if (view.length === 0 || context.signal.aborted) return;
    const { rows } = lines.getCursorPos();
    // Readline goes up by as many rows as its cursor was down, when it draws the line again.
    write(
      Deno.stdout,
      `${rows > 0 ? `\x1b[${rows}A` : ""}\r\x1b[J${render(view, displayOf(Deno.stdout))}${"\n".repeat(rows)}`,
    );
    lines.prompt(true);
  }

  async function pollForUpdates(): Promise<void> {
    using events = new FileEvents();
    events.watch([context.state.changeFolder]);
    for (let polledAt = 0; !context.signal.aborted; await events.next(POLL_MS, context.signal).catch(() => {})) {
      try {
        if (Date.now() - polledAt >= POLL_MS) {
          polledAt = Date.now();
          const allPanes = await listPanes(context);
          labels = selectShown(context, allPanes, { grid }).map(({ label }) => label);
          await handleTeamRequests(context, allPanes);
        }
        show(updates.take());
      } catch {
        // The next line that is run will say what is wrong.
      }
    }
  }

  const polling = pollForUpdates();
  show([{ text: "Type @all TEXT, or /help. Tab completes, and Ctrl-D leaves.", tone: "quiet" }]);
  for await (const line of lines) {
    if (/^\s*\/(quit|exit)\s*$/i.test(line)) break;
    const view = line.trim() === ""
      ? []
      : await call<ChatResult>(context, "chat_line", { line: withoutControlSymbols(line), grid }).then(
        ({ result, view }) => {
          const open = result.action === "send"
            ? result.results?.filter(({ delivery }) => ["confirmed", "queued"].includes(delivery))
            : [];
          for (const { prompt_id } of open ?? []) updates.follow(prompt_id);
          return view;
        },
        failureOf,
      );
    show(view);
    if (!context.signal.aborted) lines.prompt(true);
  }
  lines.close();
  await polling;
  write(Deno.stdout, "\n");
}
