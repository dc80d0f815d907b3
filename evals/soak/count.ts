// Holds what the senders were told against what the model got.
import { inOrderOfArrival, isPromised } from "./life.ts";

/** A dialog is over once its tool has a result or the next prompt is in. Only the person's answer may bring that about. */
function wasAnsweredByAnother(prompt, next) {
  const {
    dialog: { answeredAt = Infinity, approves },
    toolResultAt = Infinity,
    wasApproved,
  } = prompt;
  const overAt = Math.min(toolResultAt, next?.arrivals[0] ?? Infinity);
  return overAt < answeredAt ||
    (overAt < Infinity ? wasApproved !== approves : wasApproved);
}

/** Each kind of violation, with a line for each case of it. */
export function violationsIn(lives) {
  const each = (isCase) =>
    lives.flatMap(({ name, prompts }) => {
      const order = inOrderOfArrival(prompts);
      return prompts.filter((prompt) => isCase(prompt, order[order.indexOf(prompt) + 1]))
        .map((prompt) => `${name}: ${JSON.stringify(prompt)}`);
    });
  const trustedByAnother = lives.filter(({ trust, prompts }) =>
    trust &&
    inOrderOfArrival(prompts)[0]?.arrivals[0] < (trust.answeredAt ?? Infinity)
  );
  return {
    "lost": each((prompt) => isPromised(prompt) && prompt.arrivals.length === 0),
    "arrived twice": each(({ arrivals, isDoubled }) => arrivals.length > 1 || isDoubled),
    "arrived altered": each(({ alteredTo }) => alteredTo !== undefined),
    // Every agent is alive and may be queued for. Otherwise a run that sent nothing would pass.
    "turned away": each(({ reported }) => ["refused", "failed", "skipped", "typed"].includes(reported)),
    "dialogs answered by another": [
      ...each((prompt, next) =>
        prompt.dialog && prompt.arrivals.length > 0 &&
        wasAnsweredByAnother(prompt, next)
      ),
      ...trustedByAnother.map(({ name }) => `${name}: folder trust`),
    ],
    "senders that failed": each(({ reported }) => reported === "error"),
    "agents that did not finish": lives.filter(({ pane, stall }) => !pane || stall)
      .map(({ name, stall }) => `${name}: ${stall ?? "the time was up before its start"}`),
  };
}

function tally(items, keyOf) {
  return [...Map.groupBy(items, keyOf)].map(([key, { length }]) => `${length} ${key}`).join(", ");
}

/** What the run went through, so that a clean count can be seen to mean something. */
export function coverageOf(lives, mischief) {
  const prompts = lives.flatMap(({ prompts }) => prompts);
  const dialogs = [
    ...lives.map(({ trust }) => trust),
    ...prompts.map(({ dialog }) => dialog),
  ];
  return {
    "reported": tally(prompts, ({ reported }) => reported ?? "never sent"),
    "queued because": tally(
      prompts.filter(({ reported }) => reported === "queued"),
      ({ reason }) => `"${reason}"`,
    ),
    "arrived": inOrderOfArrival(prompts).length,
    "agents started": lives.filter(({ pane }) => pane).length,
    "dialogs": dialogs.filter((dialog) => dialog?.answeredAt).length,
    "resizes": mischief.resizes,
    "killed": `${prompts.filter(({ wasKilled }) => wasKilled).length} senders, ${mischief.hooks} hooks, ` +
      `${mischief.watchers} watchers`,
  };
}
