// The scripted model's part: it is slow or asks for approval where the plan says, and notes what reaches it.
import { setTimeout as sleep } from "node:timers/promises";
import { numbersIn } from "./plan.ts";

export const approvalFile = ({ number }) => `approved-${number}`;

async function* slowly(ms) {
  yield "Working ";
  await sleep(ms);
  yield "done.";
}

/** Gives each prompt `arrivals`, the times at which it began a turn, and `toolResultAt` and `isDoubled`. */
export function directModel(model, prompts) {
  const byNumber = new Map(
    prompts.map((
      prompt,
    ) => [prompt.number, Object.assign(prompt, { arrivals: [] })]),
  );
  const promptsIn = (text) => numbersIn(text).map((number) => byNumber.get(number));
  model.director = ({ prompt: text, toolResult, history }) => {
    // Every request holds a whole conversation, which is too much to keep.
    model.bodies.length = model.requests.length = 0;
    const said = promptsIn(history.join("\n"));
    for (
      const prompt of said.filter((prompt, index) => said.indexOf(prompt) < index)
    ) prompt.isDoubled = true;
    if (toolResult !== undefined) {
      said.at(-1).toolResultAt ??= Date.now();
      return { words: ["Noted."] };
    }
    const arrived = promptsIn(text);
    for (const prompt of arrived) {
      prompt.arrivals.push(Date.now());
      const words = (text) => text.replace(/<\/?pasted_content[^>]*>/g, "").trim();
      if (words(text) !== prompt.text) prompt.alteredTo = text;
    }
    const [prompt] = arrived;
    if (prompt?.dialog) {
      return { shell: `touch ${approvalFile(prompt)}`, needsApproval: true };
    }
    return { words: prompt?.busyMs ? slowly(prompt.busyMs) : ["Heard."] };
  };
}
