// What a person, or the watcher, does with an ACP agent in a pane.
import { Client, type ClientOptions, NEEDS_LOGIN, type Opening } from "../../agents/acp/client.ts";
import { type ClientState, titleOf } from "../../agents/acp/screen.ts";
import { type Entry, type Question, questionPath, transcriptPath } from "../../agents/acp/transcript.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { withoutEscapes } from "../../platform/escapes.ts";
import { replaceFile, unlessMissing } from "../../platform/files.ts";
import { newId } from "../../platform/ids.ts";
import { readLastLines } from "../../platform/json_lines.ts";
import { shellLine } from "../../platform/shell.ts";
import { abortable } from "../../platform/time.ts";
import { type Key, nameOf, parseKeys } from "../dashboard/keys.ts";
import { Display } from "./display.ts";
import { edited, EMPTY } from "./draft.ts";
import { boxOf, type Footer, menuOf, paragraphOf, type Size, statusRow } from "./rows.ts";

const FRAME_MS = 30;
/** A key this soon after the last one that went into the box was meant for the box, though a question has opened. */
const TYPING_MS = 1000;
const QUIT_MS = 2000;
const SHOWN_ENTRIES = 300;

type Options = Omit<ClientOptions, "onEntry" | "onActivity" | "onStderr" | "ask">;

export class AcpPane {
  readonly #options: Options;
  readonly #display: Display;
  readonly #ended = Promise.withResolvers<void>();
  readonly #shownCalls = new Set<string>();
  #client: Client | undefined;
  #conversation = "";
  #activity: "starting" | "logging-in" | "ready" | "working" = "starting";
  #asking: { question: Question; answer(place: number | undefined): void } | undefined;
  #draft = EMPTY;
  /** Prompts that were entered during a turn. */
  #queue: string[] = [];
  #typedAt = 0;
  #quitsUntil = 0;
  #frame: ReturnType<typeof setTimeout> | undefined;
  #isOver = false;

  constructor(options: Options, display: Display) {
    this.#options = options;
    this.#display = display;
  }

  /** Returns when the person quits. It throws if the agent goes, or `signal` aborts. */
  async run(opening: Opening, signal: AbortSignal): Promise<void> {
    await using client = this.#client = await Client.start({
      ...this.#options,
      onEntry: (entry) => this.#show(entry),
      onActivity: () => this.#paintSoon(),
      // An address at which to log in comes this way.
      onStderr: (text) => this.#activity === "logging-in" && this.#note(withoutEscapes(text).trim()),
      ask: (question, signal) => this.#ask(question, signal),
    });
    const redraw = (): void => this.#redraw();
    Deno.addSignalListener("SIGWINCH", redraw);
    client.gone.then(this.#ended.reject);
    this.#readKeys().then(this.#ended.resolve, this.#ended.reject);
    this.#open(opening).catch(this.#ended.reject);
    try {
      await abortable(this.#ended.promise, signal);
    } finally {
      this.#isOver = true;
      const unsent = [...this.#queue, this.#draft.before + this.#draft.after].filter(Boolean).join("\n");
      if (unsent) this.#display.add({ mark: "", text: `Not sent:\n${unsent}`, style: "quiet" });
      Deno.removeSignalListener("SIGWINCH", redraw);
      unlessMissing(() => Deno.removeSync(questionPath(this.#options.transcripts, this.#conversation)));
    }
  }

  async #open(opening: Opening): Promise<void> {
    const client = this.#client as Client;
    this.#conversation = opening.conversation;
    while (true) {
      this.#become("starting");
      const error = await client.open(opening).then(() => undefined, (error) => error);
      if (!error) break;
      if (!(error instanceof AgentgridError && error.code === NEEDS_LOGIN)) throw error;
      await this.#logIn(client, error);
    }
    const path = transcriptPath(this.#options.transcripts, this.#conversation);
    const earlier = readLastLines<Entry>(path, ({ length }) => length > SHOWN_ENTRIES).slice(-SHOWN_ENTRIES);
    for (const entry of earlier.filter(({ type }) => type !== "question")) this.#show(entry);
    // After a sleep, the pane already shows all that.
    if (opening.isResumed) this.#redraw();
    await this.#work();
  }

  async #logIn(client: Client, error: AgentgridError): Promise<void> {
    // The others are commands for a terminal of their own.
    const methods = client.loginMethods.filter((method) => !("type" in method)).slice(0, 8);
    const advice = client.loginMethods.map((method) => {
      const how = "type" in method
        ? `run ${shellLine([...this.#options.argv, ...method.args ?? []])}`
        : method.description;
      return how ? `${method.name}: ${how}` : method.name;
    });
    const question: Question = {
      type: "question",
      id: newId(10),
      kind: "other",
      question: `How should ${this.#options.name} log in?`,
      tool: null,
      detail: [error.message, ...advice].join("\n"),
      options: [...methods.map(({ name }) => name), "I have logged in elsewhere; try again"]
        .map((label) => ({ label, effect: null })),
    };
    const path = questionPath(this.#options.transcripts, this.#conversation);
    replaceFile(path, `${JSON.stringify(question)}\n`);
    this.#show(question);
    const place = await this.#ask(question, new AbortController().signal);
    unlessMissing(() => Deno.removeSync(path));
    if (place === undefined) throw error;
    const method = methods[place];
    this.#become("logging-in");
    const failure = method && await client.logIn(method.id);
    if (failure) this.#note(`The login failed: ${failure}`);
  }

  /** Runs the prompts that wait, and then comes to rest. */
  async #work(): Promise<void> {
    for (let text; (text = this.#queue.shift()) !== undefined;) {
      if (/^\/(exit|quit)$/.test(text)) return this.#ended.resolve();
      if (/^\/(clear|new)$/.test(text)) {
        this.#note("A new conversation begins.");
        return await this.#open({ conversation: crypto.randomUUID() });
      }
      const turn = this.#client?.prompt(text);
      this.#become("working");
      await turn;
    }
    this.#become("ready");
  }

  #ask(question: Question, signal: AbortSignal): Promise<number | undefined> {
    return new Promise((resolve) => {
      const answer = (place: number | undefined): void => {
        if (this.#asking?.question !== question) return;
        this.#asking = undefined;
        const label = question.options[place ?? -1]?.label;
        if (label) this.#note(`Answered: ${label}`);
        // If another question follows at once, no box shows between the two.
        this.#paintSoon();
        resolve(place);
      };
      this.#asking = { question, answer };
      signal.addEventListener("abort", () => answer(undefined), { once: true });
      this.#paint();
    });
  }

  async #readKeys(): Promise<void> {
    const [bytes, decoder] = [new Uint8Array(65_536), new TextDecoder()];
    for (let count, unread = ""; (count = await Deno.stdin.read(bytes).catch(() => null)) !== null;) {
      const text = unread + decoder.decode(bytes.subarray(0, count), { stream: true });
      const { keys, rest } = parseKeys(text, { "\n": "C-j" });
      unread = rest;
      for (const key of keys) this.#press(key);
      this.#paint();
    }
  }

  #press(key: Key): void {
    const name = nameOf(key);
    const { before, after } = this.#draft;
    const isEmpty = before + after === "";
    if (name === "C-l") return this.#redraw();
    if (name === "Escape" || name === "C-c") return this.#stop(name === "C-c");
    if (name === "C-d" && isEmpty && this.#activity === "ready") return this.#ended.resolve();
    if (this.#asking && !("text" in key && key.isPasted) && Date.now() - this.#typedAt > TYPING_MS) {
      if (/^[1-9]$/.test(name) && this.#asking.question.options[Number(name) - 1]) {
        this.#asking.answer(Number(name) - 1);
      }
    } else if (name !== "Enter") {
      this.#draft = edited(this.#draft, key);
      if (name) this.#typedAt = Date.now();
    } else if (before.endsWith("\\")) this.#draft = { before: `${before.slice(0, -1)}\n`, after };
    else if (!this.#asking && (before + after).trim()) {
      this.#queue.push((before + after).trimEnd());
      [this.#draft, this.#typedAt] = [EMPTY, 0];
      if (this.#activity === "ready") this.#work().catch(this.#ended.reject);
    }
  }

  /** Ends the turn. Ctrl-C also clears the box at rest and, pressed twice, quits. */
  #stop(isCtrlC: boolean): void {
    if (isCtrlC && Date.now() < this.#quitsUntil) return this.#ended.resolve();
    if (isCtrlC) {
      this.#quitsUntil = Date.now() + QUIT_MS;
      setTimeout(() => this.#paintSoon(), QUIT_MS);
    }
    if (this.#asking?.question.kind === "other") this.#asking.answer(undefined);
    else if (this.#activity === "working" || this.#asking) {
      const { before, after } = this.#draft;
      this.#draft = { before: [...this.#queue.splice(0), before].filter(Boolean).join("\n"), after };
      this.#client?.cancel();
    } else if (isCtrlC) this.#draft = EMPTY;
  }

  #note(text: string): void {
    if (text) this.#show({ type: "notice", text });
  }

  #show(entry: Entry): void {
    if (entry.type === "tool_call" && this.#shownCalls.has(entry.id)) return;
    if (entry.type === "tool_call") this.#shownCalls.add(entry.id);
    if (entry.type === "end") this.#shownCalls.clear();
    const paragraph = paragraphOf(entry);
    if (entry.type === "text" && entry.joins) this.#display.extend(entry.text);
    else if (paragraph) this.#display.add(paragraph);
    if (entry.type === "end" || (paragraph && entry.type !== "text")) this.#display.settle();
    this.#paintSoon();
  }

  #become(activity: "starting" | "logging-in" | "ready" | "working"): void {
    this.#activity = activity;
    this.#paint();
  }

  #footer(size: Size): Footer {
    const { name } = this.#options;
    if (this.#asking) return menuOf(this.#asking.question, size);
    // With no box, a screen that stays still during a slow start would be taken for a dialog.
    if (this.#activity === "starting") return boxOf(this.#draft, `Starting ${name}…`, size);
    if (this.#activity === "logging-in") return { rows: [statusRow(`Waiting for ${name} to log in…`, size)] };
    const waiting = this.#queue.length > 0 && `${this.#queue.length} queued`;
    const parts = this.#activity === "working"
      ? ["Working…", "Esc interrupts", waiting, this.#client?.activity]
      : [this.#client?.description];
    const status = Date.now() < this.#quitsUntil ? "Press Ctrl-C again to quit." : parts.filter(Boolean).join(" · ");
    return boxOf(this.#draft, status, size);
  }

  #state(): ClientState {
    const [conversation, question] = [this.#conversation, this.#asking?.question];
    if (question) {
      return { activity: question.kind === "other" ? "signing-in" : "asking", conversation, question: question.id };
    }
    return { activity: this.#activity === "logging-in" ? "signing-in" : this.#activity, conversation };
  }

  #redraw(): void {
    this.#display.redraw();
    this.#paint();
  }

  #paintSoon(): void {
    this.#frame ??= setTimeout(() => this.#paint(), FRAME_MS);
  }

  #paint(): void {
    clearTimeout(this.#frame);
    this.#frame = undefined;
    if (!this.#isOver) this.#display.paint((size) => this.#footer(size), titleOf(this.#state()));
  }
}
