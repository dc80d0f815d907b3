import type { Answered } from "../../../dispatch/answer_operation.ts";
import type { Place } from "../protocol.ts";
import { announce, type Answer, newRequestId, request } from "./requests.ts";

/** The request ids of the answers that may have arrived, so that one which is given again counts once. */
const inDoubt = new Map<string, string>();

/** What to say once an answer is stored. If no run takes it up, that offers to resume the last. */
export function receiptOf(result: Answered, place: Place): Answer {
  const { task: { id, state }, dispatch } = result;
  if (state !== "doing") return { result, view: [`${id} has had your answer.`], remedies: [] };
  if (dispatch?.state === "running") return { result, view: [`${id} goes on with your answer.`], remedies: [] };
  const resume = async (): Promise<void> => {
    const answer = await request("dispatch_resume", { detach: true }, { place });
    announce(answer.result ? { ...answer, view: ["The run goes on."] } : answer);
  };
  return {
    result,
    view: [`Your answer to ${id} is stored, but no run is at work.`],
    remedies: [],
    actions: dispatch ? [{ label: "Resume the run", run: resume }] : [],
  };
}

/** Gives a task's agent the person's words. */
export async function answerTask(id: string, text: string, place: Place): Promise<boolean> {
  const key = JSON.stringify([id, text, place]);
  inDoubt.set(key, inDoubt.get(key) ?? newRequestId());
  const answer = await request<Answered>("task_answer", { id, text, request_id: inDoubt.get(key) }, { place });
  if (!answer.isInDoubt) inDoubt.delete(key);
  announce(answer.result ? receiptOf(answer.result, place) : answer);
  return Boolean(answer.result);
}
