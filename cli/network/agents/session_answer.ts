import type { Adapter } from "../../agents/adapter.ts";
import type { HeadlessSession } from "../../sessions/headless_session.ts";
import type { Answer } from "./journal.ts";

/**
 * Runs one turn, and then removes the stored session. There is nothing to attach to after a crash: the turn's tools were
 * served by the process that died, and its agent ended with that. The journal has the conversation for the next try.
 */
export async function answerIn(session: HeadlessSession, prompt: string, { title }: Adapter): Promise<Answer> {
  try {
    const outcome = await (await session.prompt(prompt, crypto.randomUUID())).outcome();
    if (outcome.kind === "done") return { state: "completed", text: outcome.reply };
    const text = "error" in outcome ? outcome.error : `${title} was stopped before its turn was over`;
    return { state: "failed", text };
  } finally {
    session.remove();
  }
}
