// Turns keys into changes of state, and into actions.
import type { Row } from "../../overview/overview.ts";
import type { Context } from "../../platform/context.ts";
import type { Cell } from "../../platform/view.ts";
import {
  awaitsAnswer,
  conversationOf,
  copyFolder,
  diffOf,
  failureOf,
  jumpTo,
  kill,
  logOf,
  merge,
  sendTo,
  sleepOrWake,
  startFrom,
} from "./actions.ts";
import { type Answering, ask, forwardsKeys, meaningOf, stepped } from "./answering.ts";
import { HELP } from "./frame.ts";
import { type Key, nameOf } from "./keys.ts";
import { Pager } from "./pager.ts";
import type { Screen } from "./screen.ts";
import type { Mode, State } from "./state.ts";

const LIST: Mode = { kind: "list" };
const STEPS = new Map<string, number>([
  ...[["j", 1], ["Down", 1], ["k", -1], ["Up", -1], ["PageDown", 10], ["PageUp", -10]] as const,
  ...[["g", -Infinity], ["Home", -Infinity], ["G", Infinity], ["End", Infinity]] as const,
]);

/**
 * Keys that are forwarded to a dialog. LIST_KEYS choose among the options here instead, unless the dialog is a menu.
 */
const RAW_KEYS = ["Up", "Down", "Enter", "Left", "Right", "Tab", "BTab"];
const LIST_KEYS = ["Up", "Down", "Enter"];

function edited(text: string, key: Key): string {
  if ("text" in key) return text + key.text;
  if (key.name === "BSpace") return text.replace(/[^]$/u, "");
  return key.name === "C-u" ? "" : key.name === "C-w" ? text.replace(/\S*\s*$/, "") : text;
}

export class Controller {
  readonly #context: Context;
  readonly #screen: Screen;
  readonly #state: State;
  readonly #onChange: () => void;
  readonly #running = new Set<Promise<unknown>>();
  /** The snapshot of each agent's work that the person last saw. A merge is refused if the work has changed since. */
  readonly #diffsRead = new Map<string, string>();

  /** `onChange` is called when an action has ended. */
  constructor(context: Context, { screen, state, onChange }: { screen: Screen; state: State; onChange(): void }) {
    this.#context = context;
    this.#screen = screen;
    this.#state = state;
    this.#onChange = onChange;
  }

  /** Resolves when no action is under way. */
  settled(): Promise<unknown> {
    return Promise.all(this.#running);
  }

  /** Handles a key, and returns false to quit. */
  async press(key: Key): Promise<boolean> {
    const state = this.#state;
    const { mode } = state;
    const name = nameOf(key);
    state.message = undefined;
    if (name === "C-c" && (mode.kind === "list" || mode.kind === "pager")) return false;
    if (name === "C-z") await this.#screen.suspend(() => Deno.kill(0, "SIGTSTP"));
    else if (name === "C-l") this.#screen.invalidate();
    else if (mode.kind === "list") return await this.#pressInList(name);
    else if (name === "Escape" || name === "C-c" || (name === "q" && mode.kind === "pager")) {
      if (mode.kind === "search") state.query = "";
      state.mode = LIST;
    } else this.#pressInMode(mode, key);
    return true;
  }

  #pressInMode(mode: Exclude<Mode, { kind: "list" }>, key: Key): void {
    const state = this.#state;
    const name = nameOf(key);
    switch (mode.kind) {
      case "pager":
        return mode.pager.press(name, this.#screen.size);
      case "search":
        if (name === "Enter") state.mode = LIST;
        else if (name === "Up" || name === "Down") state.move(STEPS.get(name) ?? 0);
        else state.query = edited(state.query, key);
        return;
      case "field":
        if (name !== "Enter") return void (mode.text = edited(mode.text, key));
        state.mode = LIST;
        return mode.text.trim() ? mode.submit(mode.text) : undefined;
      case "confirm":
        state.mode = LIST;
        return name.toLowerCase() === "y" ? mode.act() : undefined;
      case "answer":
        return this.#answer(mode, key);
    }
  }

  async #pressInList(name: string): Promise<boolean> {
    const state = this.#state;
    if (name === "q" || (name === "Escape" && !state.query)) return false;
    if (name === "Escape") state.query = "";
    else if (name === "/") state.mode = { kind: "search" };
    else if (name === "o") state.showsFinished = !state.showsFinished;
    else if (name === "?") this.#page(new Pager("Keys", () => Promise.resolve(HELP.map((line) => ` ${line}`))));
    else if (STEPS.has(name)) state.move(STEPS.get(name) ?? 0);
    else if (state.selected) await this.#pressOn(state.selected, name);
    return true;
  }

  async #pressOn(row: Row, name: string): Promise<void> {
    const [context, state] = [this.#context, this.#state];
    const { label, pane, worktree } = row;
    const tell = (text: string): void => void (state.message = { text, tone: "attention" });
    const confirm = (question: string, act: () => void): void => void (state.mode = { kind: "confirm", question, act });
    const askFor = (name: string, submit: (text: string) => void): void =>
      void (state.mode = { kind: "field", name, text: "", submit });
    const shortLabel = label.slice(0, 24);
    const askForPrompt = (): void =>
      askFor(`To ${shortLabel}`, (text) => this.#act(`Sending to ${label}…`, () => sendTo(context, row, text)));
    if (/^[sa]$/.test(name) && awaitsAnswer(row)) return askForPrompt();
    if (/^[psaKz]$/.test(name) && !pane) return tell(`${label} has no pane. Try: agentgrid resume ${row.id}`);
    if (/^[dm]$/.test(name) && !worktree) return tell(`${label} has no worktree of its own.`);
    switch (name) {
      case "Enter":
        return this.#page(new Pager(`Log of ${label}`, () => logOf(context, row), { followsEnd: true }));
      case "d":
        return this.#page(new Pager(`Diff of ${label}`, () => this.#readDiff(row)));
      case "y":
        return this.#act("", () => copyFolder(context, this.#screen, row));
      case "p":
        return await jumpTo(context, this.#screen, row).catch((error) => void ([state.message] = failureOf(error)));
      case "s":
        return askForPrompt();
      case "c":
        return this.#page(
          new Pager(`Conversation of ${label}`, () => conversationOf(context, row), { followsEnd: true }),
        );
      case "f":
        return confirm(
          `Fork ${label}?`,
          () => this.#act(`Forking ${label}…`, () => startFrom(context, row, "agent_fork")),
        );
      case "h":
        return askFor(
          `Hand ${shortLabel} to which agent`,
          (to) => this.#act(`Handing ${label} off…`, () => startFrom(context, row, "agent_handoff", { to: to.trim() })),
        );
      case "z":
        return this.#act(row.asleep ? `Waking ${label}…` : "", () => sleepOrWake(context, row));
      case "a":
        return await ask(context, row).then((request) => {
          if (!request) return tell(`${label} is not at a dialog.`);
          state.mode = { kind: "answer", row, request, text: "", typedFor: request.id, page: 0, isBusy: false };
        }, (error) => void ([state.message] = failureOf(error)));
      case "K":
        return confirm(`Kill ${label}?`, () => this.#act("", () => kill(context, row)));
      case "m":
        return confirm(
          `Merge ${label} into ${row.base ?? "its base"}?`,
          () => this.#act(`Checking and merging ${label}…`, () => merge(context, row, this.#diffsRead.get(row.id))),
        );
    }
  }

  async #readDiff(row: Row): Promise<Cell[]> {
    const { cells, snapshot } = await diffOf(this.#context, row);
    // An answer that comes after the page was closed has not been seen.
    if (this.#state.mode.kind === "pager") this.#diffsRead.set(row.id, snapshot);
    return cells;
  }

  #page(pager: Pager): void {
    this.#state.mode = { kind: "pager", pager };
  }

  /** Keys that come while an answer is on its way were not meant for the question that follows, and are dropped. */
  #answer(mode: Answering, key: Key): void {
    if (mode.isBusy) return;
    const name = nameOf(key);
    const { source, id } = mode.request;
    if (!mode.text) mode.typedFor = id;
    const isRaw = !mode.text && RAW_KEYS.includes(name) && (forwardsKeys(mode.request) || !LIST_KEYS.includes(name));
    if (isRaw || name === "C-x") this.#give(mode, "pane_input", { key: name === "C-x" ? "Escape" : name });
    else if (name === "PageUp" || name === "PageDown") {
      mode.page += (name === "PageDown") === (source === "agent") ? 1 : -1;
    } else if (name === "Up" || name === "Down") mode.text = stepped(mode, name === "Up" ? -1 : 1);
    else if (name !== "Enter") mode.text = edited(mode.text, key);
    else {
      const input = meaningOf(mode)?.input;
      if (input) this.#give(mode, "pane_answer", input);
    }
  }

  #give(mode: Answering, operation: string, input: object): void {
    Object.assign(mode, { isBusy: true, text: "" });
    this.#act("Answering…", async () => {
      try {
        const request = await ask(this.#context, mode.row, operation, { ...input, expect: mode.typedFor });
        if (request) Object.assign(mode, { request, page: 0 });
        else if (this.#state.mode === mode) this.#state.mode = LIST;
        return [];
      } finally {
        mode.isBusy = false;
      }
    });
  }

  /** Runs an action while the dashboard goes on. An outcome of several lines gets a page, if nothing else is open. */
  #act(progress: string, action: () => Promise<Cell[]>): void {
    const state = this.#state;
    state.message = progress || undefined;
    const running = action().catch(failureOf).then((cells) => {
      state.message = cells[0];
      if (cells.length > 1 && state.mode.kind === "list") {
        this.#page(new Pager("It did not work", () => Promise.resolve(cells)));
      }
      this.#running.delete(running);
      this.#onChange();
    });
    this.#running.add(running);
  }
}
