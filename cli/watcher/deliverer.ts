import { DIALOG_RULE } from "../agents/declared.ts";
import { leavesConversation } from "../agents/declared_launch.ts";
import { boxHolds } from "../agents/text_match.ts";
import type { Context } from "../platform/context.ts";
import { clearInput, PANE_CHANGED, paste, pressEnter, wake } from "../terminal/delivery/keys.ts";
import { type Hold, isAboutToRun, obstacleAt, refusalFor } from "../terminal/delivery/obstacles.ts";
import { cutOffReason, typeLine } from "../terminal/delivery/plain.ts";
import {
  changePrompt,
  ended,
  isPending,
  type Prompt,
  type PromptChange,
  textOfMessage,
} from "../terminal/delivery/prompts.ts";
import { asPasted, slashCommandOf } from "../terminal/delivery/text.ts";
import { isAsleep, lastPaste, listPanes } from "../terminal/panes/listing.ts";
import { saveNotes } from "../terminal/panes/records.ts";
import type { LiveAgent } from "../terminal/status/conversations.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { withdrawReports } from "../terminal/status/reports.ts";
import { observeUntil } from "../terminal/status/until.ts";
import { findReceipt, type Receipt, turnEnding } from "./receipts.ts";
import { type DeliveryState, nextStep, NO_SUCH_COMMAND, type Step } from "./steps.ts";

const BEHIND_EARLIER_PROMPT: Hold = { hold: "busy", reason: "an earlier prompt goes first" };
/** A sender that began to type into a plain program, and has not finished in this long, was killed. */
const SENDER_GONE_MS = 10_000;
/** Agents take an Enter that follows a paste closely for a line break. */
const DECLARED_SETTLE_MS = 300;
/** A step is taken only on an observation newer than this. */
const FRESH_MS = 250;

/**
 * Delivers prompts, advancing each by one step per call. Only the watcher creates one, so two senders never paste at
 * once. Each step is stored before it is taken, so that the next watcher can continue if this one is killed.
 */
export class PromptDeliverer {
  readonly #context: Context;
  #texts = new Map<number, string>();
  /** For each prompt, whether its text is in the input box, and since when. */
  #boxes = new Map<string, { isOurs: boolean; since: number }>();
  /** The text above the input box when each slash command was pasted. */
  #shownBefore = new Map<string, string>();
  #hasChanges = false;

  constructor(context: Context) {
    this.#context = context;
  }

  /** Advances the queue of every pane by one step. `open` is all the open prompts, which it updates in place. */
  async advance(observations: readonly PaneObservation[], open: readonly Prompt[]): Promise<void> {
    const queues = Map.groupBy(open, (prompt) => prompt.agent_id);
    const startedAt = Date.now();
    for (const observation of observations) {
      // The remaining observations are stale. The next call follows at once, with new ones.
      if (Date.now() - startedAt > FRESH_MS) break;
      await this.#advanceQueue(observation, queues.get(observation.pane.record.id) ?? [], open);
    }
    if (this.#hasChanges) this.#context.state.notifyChange();
    this.#hasChanges = false;
    this.#texts = new Map([...this.#texts].filter(([id]) => open.some((prompt) => prompt.message_id === id)));
  }

  async #advanceQueue(
    observation: PaneObservation,
    prompts: readonly Prompt[],
    open: readonly Prompt[],
  ): Promise<void> {
    for (const prompt of prompts.filter((prompt) => !isPending(prompt))) this.#follow(observation, prompt);
    const [head, ...rest] = prompts.filter(isPending);
    if (!head) return;

    const refusal = refusalFor(observation);
    if (refusal) return [head, ...rest].forEach((prompt) => this.#endAtExit(observation, prompt, refusal));
    if (observation.pane.published.sleep === "asleep") await wake(this.#context, observation.pane);
    const obstacle = obstacleAt(observation, head.created_at);
    const isTurnOpen = prompts.some(({ state, status }) => state === "confirmed" && status === null);
    if (observation.agent) {
      await this.#advanceAgent(observation, head, {
        obstacle: obstacle ?? (isTurnOpen ? BEHIND_EARLIER_PROMPT : undefined),
        open,
      });
    } else if (obstacle && head.state === "queued") this.#hold(head, obstacle);
    else if (observation.foreground.kind === "command" && observation.pane.record.program.traits.declared) {
      await this.#advanceDeclared(observation, head);
    } else if (observation.foreground.kind !== "agent") await this.#advancePlain(observation, head);

    const hold = head.hold && head.reason ? { hold: head.hold, reason: head.reason } : BEHIND_EARLIER_PROMPT;
    for (const prompt of rest) this.#hold(prompt, hold);
  }

  /** Tracks a delivered prompt to the end of its turn, and keeps looking for the receipt of an unconfirmed one. */
  #follow(observation: PaneObservation, prompt: Prompt): void {
    if (prompt.state === "unconfirmed") {
      const receipt = findReceipt(observation, prompt, this.#text(prompt));
      if (receipt) this.#confirm(observation, prompt, receipt);
      return;
    }
    const command = prompt.turn_at === null && slashCommandOf(this.#text(prompt));
    if (command && observation.agent && showsUnknownCommand(observation.agent, command)) {
      return void this.#change(prompt, ended("refused", NO_SUCH_COMMAND));
    }
    const ending = turnEnding(observation, prompt);
    const dialog = observation.status === "needs-input" ? obstacleAt(observation, 0) : undefined;
    const { agent, fault } = observation;
    // It is stored, so that the turn's outcome stays the same once its pane has been closed.
    const limit = agent && { fault: !ending && fault?.cause === "limit" ? JSON.stringify(fault) : null };
    this.#change(prompt, { hold: null, reason: null, ...limit, ...(ending ?? dialog) });
  }

  #endAtExit({ status }: PaneObservation, prompt: Prompt, refusal: string): void {
    if (prompt.state !== "entered") this.#change(prompt, ended("refused", refusal));
    else if (slashCommandOf(this.#text(prompt))) this.#change(prompt, { state: "confirmed", reason: null, hold: null });
    // A turn ends the same way whether its agent was killed just before its receipt was read or just after.
    else this.#change(prompt, { ...ended("unconfirmed", refusal), ...(status === "killed" && { status }) });
  }

  async #advancePlain(observation: PaneObservation, prompt: Prompt): Promise<void> {
    if (prompt.state !== "queued") {
      if (Date.now() - prompt.step_at < SENDER_GONE_MS) return;
      const isTyped = lastPaste(observation.pane).id === prompt.id;
      this.#change(
        prompt,
        isTyped ? ended("typed", null) : ended("unconfirmed", "its sender was stopped while typing"),
      );
      return;
    }
    const text = this.#text(prompt);
    const cutOff = await cutOffReason(this.#context, observation, text);
    if (cutOff) this.#change(prompt, ended("refused", cutOff));
    else if (this.#change(prompt, { state: "entered" })) await typeLine(this.#context, text, [{ observation, prompt }]);
  }

  /**
   * A declared agent's input box cannot be read, so Enter follows the paste after a delay, unless a dialog has opened.
   */
  async #advanceDeclared(observation: PaneObservation, prompt: Prompt): Promise<void> {
    const { pane, status, evidence } = observation;
    // With no rules, a dialog is recognised by words, which the prompt itself may have put on the screen.
    const mayBeOwnText = evidence?.kind === "ruled" && evidence.rule === DIALOG_RULE &&
      new RegExp(DIALOG_RULE.pattern, "m").test(this.#text(prompt));
    if (prompt.state === "entered") {
      this.#change(prompt, ended("unconfirmed", "agentgrid was stopped as it pressed Enter"));
    } else if (lastPaste(pane).id !== prompt.id) {
      if (isAboutToRun(observation)) return this.#hold(prompt, BEHIND_EARLIER_PROMPT);
      const cutOff = await cutOffReason(this.#context, observation, this.#text(prompt));
      if (cutOff) this.#change(prompt, ended("refused", cutOff));
      else await this.#paste(observation, prompt, this.#text(prompt));
    } else if (status === "needs-input" && !mayBeOwnText) {
      this.#hold(prompt, obstacleAt(observation, 0) ?? BEHIND_EARLIER_PROMPT);
    } else if (Date.now() - lastPaste(pane).at >= DECLARED_SETTLE_MS && this.#change(prompt, { state: "entered" })) {
      await pressEnter(this.#context, observation);
      withdrawReports(this.#context.store, pane.record);
      const notes = leavesConversation(this.#text(prompt)) ? { in_doubt: 1 } : { spoken_in: pane.record.conversation };
      saveNotes(this.#context.store, pane.record, notes);
      this.#change(prompt, ended("typed", null));
    }
  }

  async #advanceAgent(
    observation: PaneObservation,
    prompt: Prompt,
    { obstacle, open }: { obstacle: Hold | undefined; open: readonly Prompt[] },
  ): Promise<void> {
    const agent = observation.agent as LiveAgent;
    const text = this.#text(prompt);
    const receipt = prompt.state === "queued" ? undefined : findReceipt(observation, prompt, text);
    const isPasted = lastPaste(observation.pane).id === prompt.id || prompt.state === "entered";
    let step: Step = nextStep({
      ...this.#situation(agent, prompt),
      obstacle,
      isPasted,
      hasReceipt: receipt !== undefined,
    });
    // Where a conversation is known only by its prompt, two panes must not submit one text at once.
    const isSameTextEntered = (other: Prompt): boolean =>
      other !== prompt && other.state === "entered" && this.#text(other) === text;
    if (
      step.action === "enter" && prompt.state === "pasted" && !agent.isConversationCertain &&
      open.some(isSameTextEntered)
    ) {
      step = { action: "wait" };
    }

    switch (step.action) {
      case "paste":
        if (slashCommandOf(text)) this.#shownBefore.set(prompt.id, aboveBox(agent));
        return await this.#paste(observation, prompt, asPasted(text, agent.adapter.terminal.keyboard));
      case "enter":
        if (this.#change(prompt, { state: "entered", enters: prompt.enters + 1, hold: null, reason: null })) {
          await pressEnter(this.#context, observation);
        }
        return;
      case "withdraw":
        await clearInput(this.#context, observation);
        await observeUntil(this.#context, observation.pane, {
          isReached: ({ agent }) => !agent?.probe.box?.text,
          limitMs: FRESH_MS,
        });
        return void this.#change(prompt, ended("refused", NO_SUCH_COMMAND));
      case "confirm":
        return this.#confirm(observation, prompt, receipt);
      case "hold":
        return this.#hold(prompt, step);
      case "wait":
        return void this.#change(prompt, { hold: null, reason: null });
      case "end":
        // An unconfirmed prompt stays open, in case its receipt is only late.
        this.#change(prompt, {
          ...ended(step.delivery, step.reason),
          ...(step.delivery === "unconfirmed" && { status: null }),
        });
    }
  }

  #situation(agent: LiveAgent, prompt: Prompt): Omit<DeliveryState, "obstacle" | "isPasted" | "hasReceipt"> {
    const { adapter: { terminal: { keyboard } }, probe } = agent;
    const text = this.#text(prompt);
    const typed = probe.box?.text ?? "";
    const isOurs = prompt.state !== "queued" && boxHolds(typed, text, keyboard.pastePlaceholder);
    const now = Date.now();
    if (this.#boxes.get(prompt.id)?.isOurs !== isOurs) this.#boxes.set(prompt.id, { isOurs, since: now });

    const command = slashCommandOf(text);
    return {
      prompt,
      now,
      keyboard,
      box: isOurs ? "ours" : typed ? "other" : "empty",
      steadyMs: now - (this.#boxes.get(prompt.id)?.since ?? now),
      isCommand: command !== undefined,
      isCommandRejected: command !== undefined && isRejected(agent, command),
      mayYetReject: command !== undefined && keyboard.unknownCommand !== undefined &&
        (this.#shownBefore.get(prompt.id) ?? aboveBox(agent)) === aboveBox(agent),
    };
  }

  async #paste(observation: PaneObservation, prompt: Prompt, text: string): Promise<void> {
    if (!this.#change(prompt, { state: "pasted", pasted_at: Date.now(), hold: null, reason: null })) return;
    const reached = await paste(this.#context, [{ observation, id: prompt.id }], { text, style: "box" });
    if (reached.has(observation.pane.id)) return;
    // It may just have been put to sleep, and then gets the prompt when it has woken.
    const now = (await listPanes(this.#context)).find(({ record }) => record.id === prompt.agent_id);
    this.#change(prompt, now && isAsleep(now) ? { state: "queued" } : ended("refused", PANE_CHANGED));
  }

  #confirm({ pane }: PaneObservation, prompt: Prompt, receipt: Receipt | undefined): void {
    const conversation = receipt?.conversation ?? null;
    if (conversation && conversation !== pane.record.conversation) {
      saveNotes(this.#context.store, pane.record, { conversation });
    }
    this.#change(prompt, {
      state: "confirmed",
      conversation,
      turn_at: receipt?.turn.startedAt ?? null,
      hold: null,
      reason: null,
    });
  }

  #hold(prompt: Prompt, { hold, reason }: Hold): void {
    const mustRefuse = !prompt.may_queue && prompt.state === "queued" && hold !== "starting";
    this.#change(prompt, mustRefuse ? ended("refused", reason) : { hold, reason });
  }

  #change(prompt: Prompt, change: PromptChange): boolean {
    const isNew = Object.entries(change).some(([column, value]) => prompt[column as keyof Prompt] !== value);
    if (!isNew || !changePrompt(this.#context.store, prompt, change)) return false;
    if (!isPending(prompt)) [this.#boxes, this.#shownBefore].forEach((notes) => notes.delete(prompt.id));
    return this.#hasChanges = true;
  }

  #text({ message_id: id }: Prompt): string {
    const text = this.#texts.get(id) ?? textOfMessage(this.#context.store, id);
    this.#texts.set(id, text);
    return text;
  }
}

function aboveBox({ probe: { screen, box } }: LiveAgent): string {
  return screen.lines.slice(0, box?.line).filter((line) => line.trim()).slice(-6).join(" ").replace(/\s+/g, " ");
}

function showsUnknownCommand(agent: LiveAgent, command: string): boolean {
  const complaint = agent.adapter.terminal.keyboard.unknownCommand?.(command);
  return complaint !== undefined && new RegExp(`${RegExp.escape(complaint)}([ .]|$)`).test(aboveBox(agent));
}

function isRejected(agent: LiveAgent, command: string): boolean {
  return Boolean(agent.probe.box?.isMisheard) || showsUnknownCommand(agent, command);
}
