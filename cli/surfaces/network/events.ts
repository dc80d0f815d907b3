import type { AgentEvent } from "../../../sdk/index.d.ts";
import type { Tone } from "../../platform/view.ts";
import { ellipsise } from "../render.ts";

const LONGEST_EXCERPT = 100;

function excerpt(text: string): string {
  return ellipsise(text.slice(0, 10 * LONGEST_EXCERPT).replace(/\s+/g, " ").trim(), LONGEST_EXCERPT);
}

/** An event as a line for the owner. Those in the tone `attention` are for the owner to act on. */
export function lineFor(event: AgentEvent): { text: string; tone: Tone } | undefined {
  const line = (text: string, tone: Tone): { text: string; tone: Tone } => ({ text: `${event.agent}: ${text}`, tone });
  switch (event.type) {
    case "ready":
      return event.claim_code
        ? line(`it takes tasks after: agentgrid net claim ${event.claim_code}`, "attention")
        : undefined;
    case "task":
      return line(`${event.task_id} from ${event.from}: ${excerpt(event.text)}`, "busy");
    case "tool_use":
      return line(`${event.task_id} uses ${event.name}`, "quiet");
    case "question":
      return line(`it asks: ${excerpt(event.text)} (agentgrid net answer ${event.task_id} TEXT)`, "attention");
    case "reply":
      return line(`${event.task_id} ${event.state}: ${excerpt(event.text)}`, event.state === "failed" ? "bad" : "good");
    case "canceled":
      return line(`${event.task_id} canceled`, "plain");
    case "idle":
      return event.lessons.length > 0
        ? line(`it has learned: ${event.lessons.map(excerpt).join("; ")}`, "quiet")
        : undefined;
    case "warning":
      return line(event.text, "attention");
  }
}
