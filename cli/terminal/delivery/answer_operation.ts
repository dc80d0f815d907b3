import * as z from "zod/mini";
import type { Choice } from "../../agents/dialogs/dialog.ts";
import { isNo, optionNamed } from "../../agents/input_request.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, EXIT, usageError } from "../../platform/errors.ts";
import { defineOperation, described, optionalText } from "../../platform/operation.ts";
import { delay } from "../../platform/time.ts";
import { refuseSelf, requireMayApprove } from "../leads/guards.ts";
import { GRID } from "../panes/inputs.ts";
import { listPanes, type Pane } from "../panes/listing.ts";
import { selectPane } from "../panes/targets.ts";
import { type AskingAgent, describeAsking, presentAgents, presentRequests } from "../status/describe.ts";
import type { PaneObservation } from "../status/observation.ts";
import { observeAgents } from "../status/observe.ts";
import { withdrawReports } from "../status/reports.ts";
import { type OpenDialog, rereadDialog } from "../status/requests.ts";
import { authorOf } from "./author.ts";
import {
  answerLine,
  answerNotTaken,
  choose,
  dialogGone,
  fillIn,
  KEY_GAP_MS,
  lockDialog,
  markAnswered,
  refuse,
  settleDialog,
  SHOWN_BY_MS,
  watchDialog,
} from "./dialog_keys.ts";
import { interruptAfterRefusal } from "./interrupt.ts";
import { couldApprove } from "./input_guards.ts";
import { changePrompts, ended, type Prompt, putFirst } from "./prompts.ts";
import { send } from "./send.ts";
import { cleanText } from "./text.ts";

/** The most dialogs that one refusal has to pass through. */
const REFUSAL_STEPS = 3;

const INPUT = z.object({
  target: described(z.string(), "One pane: its position, label or id"),
  option: optionalText("An option's id or whole label; or `yes`, which allows once; or `no`"),
  text: optionalText("An answer in words, where the dialog has a field for one"),
  reason: optionalText("Refuse, and then tell the agent this"),
  expect: optionalText("The id of the request, from status. If it asks anything else by now, nothing is done"),
  grid: GRID,
});

type Answer = { choice: Choice; reason?: string | undefined } | { text: string };

function invalid({ observation: { pane }, request }: OpenDialog, why: string): AgentgridError {
  const ways = [
    ...request.options.map(({ id, label }) => `${id} (${label})`),
    ...(request.takes_text ? ["--text"] : []),
    ...(request.takes_reason ? ["--reason, which refuses"] : []),
  ];
  return new AgentgridError("invalid_answer", `The dialog of ${pane.label} ${why}, so nothing was typed`, {
    hint: ways.length > 0 ? `It takes: ${ways.join("; ")}.` : "Answer it in its pane, or with `agentgrid input --key`.",
    exitCode: EXIT.usage,
  });
}

function answerTo(asking: OpenDialog, { option, text, reason }: z.output<typeof INPUT>): Answer {
  const { request, dialog } = asking;
  if (text !== undefined) {
    if (!request.takes_text) throw invalid(asking, "has no field for text");
    return { text: cleanText(text).replace(/\s*[\n\t]\s*/g, " ") };
  }
  const choice = dialog.choices.find(({ id }) => id === optionNamed(request, option ?? "no")?.id);
  if (reason !== undefined && !request.takes_reason) throw invalid(asking, "takes no reason");
  if (!choice) throw invalid(asking, `has no option "${(option ?? "no").slice(0, 40)}"`);
  if (reason !== undefined && choice.effect !== "refuse") throw invalid(asking, "takes a reason only with a refusal");
  return { choice, reason: reason?.trim() && !isNo(reason) ? cleanText(reason) : undefined };
}

/** Returns the dialog once two observations agree, since an agent's transcript can lag behind its screen. */
async function stableDialog(
  context: Context,
  first: PaneObservation,
  expected: string | undefined,
): Promise<OpenDialog> {
  const { pane } = first;
  await settleDialog(context, first);
  const earlier = await rereadDialog(context, pane);
  if (!earlier && expected === undefined) {
    throw new AgentgridError("no_dialog", `${pane.label} is at no dialog`, { hint: "Use `send` to give it a prompt." });
  }
  if (earlier?.observation.agent) await delay(KEY_GAP_MS);
  const asking = earlier?.observation.agent ? await rereadDialog(context, pane) : earlier;
  const id = asking?.request.id;
  if (!asking || id !== earlier?.request.id || id !== (expected ?? id)) throw dialogGone(pane);
  if (asking.dialog.kind === "permission" && asking.observation.agent?.probe.box) {
    refuse(pane, "has its input box open over the dialog", "Send or clear the text in its pane first.");
  }
  return asking;
}

async function untilAccepted(context: Context, before: OpenDialog): Promise<OpenDialog | undefined> {
  const isToggle = before.dialog.choices.some(({ id }) => id === "done");
  const isTaken = ({ dialog, shown }: OpenDialog): boolean =>
    dialog.fingerprint !== before.dialog.fingerprint || (isToggle && shown !== before.shown);
  const now = await watchDialog(context, before, { isReached: isTaken, limitMs: SHOWN_BY_MS });
  if (now && !isTaken(now)) throw answerNotTaken(before.observation.pane, "it still asks the same");
  return now;
}

/** Some agents go back a page at the first Escape, or want a refusal confirmed. */
async function refuseCall(context: Context, first: OpenDialog, choice: Choice): Promise<void> {
  let [asking, refusal]: [OpenDialog | undefined, Choice | undefined] = [first, choice];
  for (let step = 0; asking && refusal && step < REFUSAL_STEPS; step++) {
    await untilAccepted(context, await choose(context, asking, refusal.steps));
    await delay(KEY_GAP_MS);
    asking = await rereadDialog(context, first.observation.pane);
    const isSameCall = first.dialog.callId !== undefined && asking?.dialog.callId === first.dialog.callId;
    refusal = isSameCall ? asking?.dialog.choices.findLast(({ effect }) => effect === "refuse") : undefined;
  }
}

/** Queues the reason while the dialog still blocks the queue, so that no other prompt is delivered before it. */
async function enqueueReason(context: Context, { observation }: OpenDialog, reason: string): Promise<Prompt[]> {
  // After "No", a reason cannot be taken for a slash command, or for a word that quits.
  const text = /^no\b/i.test(reason) ? reason : `No. ${reason}`;
  const prompts = await send(context, [observation], {
    text,
    from: authorOf(context, await listPanes(context)),
    mayQueue: true,
  });
  for (const prompt of prompts) putFirst(context.store, prompt);
  return prompts;
}

async function answerAgent(context: Context, asking: OpenDialog, answer: Answer): Promise<void> {
  if ("text" in answer) return void await untilAccepted(context, await fillIn(context, asking, answer.text));
  const { choice, reason } = answer;
  if (choice.effect !== "refuse") return void await untilAccepted(context, await choose(context, asking, choice.steps));
  const queued = reason ? await enqueueReason(context, asking, reason) : [];
  try {
    await refuseCall(context, asking, choice);
  } catch (error) {
    changePrompts(context.store, queued, ended("failed", "the refusal that it explains was not taken"));
    throw error;
  }
  // The model must not act on the refusal before it has the reason.
  if (reason) await interruptAfterRefusal(context, asking.observation);
}

async function answerProgram(context: Context, asking: OpenDialog, answer: Answer): Promise<void> {
  const [first] = "text" in answer ? [answer] : answer.choice.steps;
  if (first && "text" in first) await answerLine(context, asking, first.text, "choice" in answer);
  else if ("choice" in answer) await choose(context, asking, answer.choice.steps);
  withdrawReports(context.store, asking.observation.pane.record);
  context.state.notifyChange();
}

async function giveAnswer(context: Context, pane: Pane, input: z.output<typeof INPUT>): Promise<string> {
  using _lock = await lockDialog(context, pane);
  const [first] = await observeAgents(context, [pane.record.id]);
  if (!first) throw dialogGone(pane);
  const asking = await stableDialog(context, first, input.expect);
  const { observation } = asking;
  if (couldApprove(observation, [])) await requireMayApprove(context, pane, observation.reason ?? observation.status);
  const answer = answerTo(asking, input);
  await markAnswered(context, pane);
  await (observation.agent ? answerAgent : answerProgram)(context, asking, answer);
  return "text" in answer ? answer.text : answer.choice.label;
}

export default defineOperation({
  effect: "write",
  details: "`status` shows what is asked, with its options. Words never choose an option: `--text` is refused unless " +
    "the dialog has a field for it, and `--reason` refuses first.",
  input: INPUT,
  commandLine: {
    arguments: ["target", "option"],
    examples: ["answer API yes", "answer API --reason 'Use the test database'", "answer 2 3 --expect 5f1c09a2b7"],
  },

  async run(context, input): Promise<{ answer: string; panes: AskingAgent[] }> {
    const choosing = input.option ?? input.reason;
    if ((choosing === undefined) === (input.text === undefined)) {
      throw usageError("Give an option, --reason or --text", "`agentgrid status` shows what the dialog takes.");
    }
    const pane = selectPane(context, await listPanes(context), input);
    refuseSelf(context, [pane], "answer");
    const answer = await giveAnswer(context, pane, input);
    return { answer, panes: await describeAsking(context, await observeAgents(context, [pane.record.id])) };
  },
  present: ({ answer, panes }) => [`Answered: ${answer}`, "", ...presentAgents(panes), ...presentRequests(panes)],
});
