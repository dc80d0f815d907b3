import type { RunSummary } from "../../../dispatch/report/report.ts";
import type { Place } from "../protocol.ts";
import { update } from "./connection.ts";
import { act } from "./requests.ts";

/** Gives a task's agent the person's words. If no run takes them up, the notice offers to resume the last. */
export async function answerTask(id: string, text: string, place: Place): Promise<boolean> {
  const result = await act<{ dispatch: RunSummary | null }>("task_answer", { id, text }, { place });
  if (!result) return false;
  const goesOn = result.dispatch?.state === "running";
  const resume = { label: "Resume the run", run: () => void act("dispatch_resume", { detach: true }, { place }) };
  const view = [goesOn ? `${id} goes on with your answer.` : `Your answer to ${id} is stored, but no run is at work.`];
  update({ notice: { view, isBad: false, actions: !goesOn && result.dispatch ? [resume] : [] } });
  return true;
}
