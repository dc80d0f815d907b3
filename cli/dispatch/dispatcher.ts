import { claimTask, nextFor, releaseDead } from "../board/claims.ts";
import { type Board, findItem, TONES } from "../board/items.ts";
import { beginRun, openRuns, type Run } from "../board/runs.ts";
import { loggedConversations } from "../memory/conversations.ts";
import type { Context } from "../platform/context.ts";
import { cutToWidth } from "../platform/text_width.ts";
import { delay } from "../platform/time.ts";
import type { Tone } from "../platform/view.ts";
import { normalizeName, usableLabel } from "../terminal/panes/labels.ts";
import { endAbandonedStarts } from "../terminal/windows/abandoned.ts";
import type { Program } from "../terminal/windows/program.ts";
import { tokensIn } from "../usage/spending.ts";
import type { Saved } from "../worktrees/unsaved.ts";
import { type Policy, work } from "./work.ts";

/** Tasks that are added, or done by others, send no notification. */
const LOOK_MS = 2000;

export type Member = { label: string; program: Program };

export interface Terms extends Policy {
  parallel: number;
  maxTokens: number;
  base: string | undefined;
}

export class Dispatcher {
  readonly worked: Run[] = [];
  /** What was saved of the worktrees that were removed, by task. */
  readonly saved = new Map<string, Saved>();
  stopped: "max_tokens" | null = null;
  failure: unknown;
  readonly #context: Context;
  readonly #board: Board;
  readonly #members: readonly Member[];
  readonly #terms: Terms;
  readonly #running = new Map<Promise<void>, Member>();

  constructor(context: Context, board: Board, members: readonly Member[], terms: Terms) {
    this.#context = context;
    this.#board = board;
    this.#members = members;
    this.#terms = terms;
  }

  async tokens(context = this.#context): Promise<number> {
    const ids = this.worked.flatMap(({ worktree }) => worktree ?? []);
    const own = loggedConversations(context.store).filter(({ place }) =>
      ids.some((id) => place.cwd.includes(`-${id}`))
    );
    return await tokensIn(context, own);
  }

  /** Works until nothing is under way and nothing is ready. */
  async run(): Promise<void> {
    const board = this.#board;
    await endAbandonedStarts(this.#context);
    for (const run of openRuns(board)) {
      const assignee = normalizeName(findItem(board, run.task)?.assignee ?? "");
      this.#launch(
        run,
        this.#members.find(({ label }) => normalizeName(label) === assignee) ?? this.#members[0] as Member,
      );
    }
    while (true) {
      const wasIdle = this.#running.size === 0;
      await this.#fill().catch((error) => this.failure ??= error);
      if (this.#running.size > 0) await Promise.race([...this.#running.keys(), delay(LOOK_MS)]);
      else if (wasIdle) return;
    }
  }

  /** Starts ready tasks, each by the agent that has had least to do. */
  async #fill(): Promise<void> {
    const board = this.#board;
    await releaseDead(this.#context, board);
    while (
      this.#running.size < this.#terms.parallel && !this.failure && !this.stopped && !this.#context.signal.aborted
    ) {
      const load = (member: Member): number => [...this.#running.values()].filter((other) => other === member).length;
      const turn = this.worked.length % this.#members.length;
      const members = [...this.#members.slice(turn), ...this.#members.slice(0, turn)].sort((a, b) => load(a) - load(b));
      const member = members.find(({ label }) => nextFor(board, label));
      if (!member) break;
      if (this.#terms.maxTokens < Infinity && await this.tokens() >= this.#terms.maxTokens) this.stopped = "max_tokens";
      const run = !this.stopped && board.store.transaction(() => {
        const item = claimTask(board, { name: member.label, holder: null });
        return item && beginRun(board, item.id);
      });
      if (run) this.#launch(run, member);
    }
  }

  #launch(run: Run, member: Member): void {
    const [caller, board] = [this.#context, this.#board];
    const { title = "" } = findItem(board, run.task) ?? {};
    const report = (text: string, tone: Tone = "plain"): void => {
      void caller.show?.([{ text: `${run.task} ${cutToWidth(title, 40)}: ${text}`, tone }]);
      caller.progress(`${run.task} ${text}`);
    };
    const context: Context = Object.create(caller, { progress: { value: () => {} }, isInteractive: { value: false } });
    const label = usableLabel(`${run.task} ${cutToWidth(title, 24)}`, 0);
    const running: Promise<void> = work({
      context,
      board,
      run,
      label,
      program: member.program,
      base: this.#terms.base,
      rules: this.#terms.rules,
      report,
    }, this.#terms)
      .then((saved) => {
        if (saved) this.saved.set(run.task, saved);
        const { state = "todo", reason } = findItem(board, run.task) ?? {};
        if (state === "todo" || state === "doing") {
          return report(`was put back or removed; ${run.worktree} keeps its worktree`, "attention");
        }
        report([state, reason?.split("\n", 1)[0]].filter(Boolean).join(": "), TONES[state]);
      }, (error) => void (this.failure ??= error))
      .finally(() => this.#running.delete(running));
    this.#running.set(running, member);
    this.worked.push(run);
  }
}
