// Events and artifacts in words, for the terminal, the page and prompts alike.
import type { Tone } from "../platform/view.ts";
import type { Artifact } from "./artifacts.ts";
import type { LoggedEvent } from "./log.ts";
import type { State } from "./state.ts";

export interface EventText {
  heading: string;
  /** Text that a participant or the user wrote, which has to be quoted or escaped. */
  lines: string[];
  tone: Tone;
}

function artifactLines(artifact: Artifact): string[] {
  const detailed = (head: string, detail: string | undefined): string => detail ? `${head}: ${detail}` : head;
  switch (artifact.type) {
    case "feature_list":
      return [
        "Features:",
        ...artifact.features.map(({ title, priority, description }) =>
          detailed(`- ${title}${priority === undefined ? "" : ` (${priority})`}`, description)
        ),
      ];
    case "task_breakdown":
      return [
        "Tasks:",
        ...artifact.tasks.map(({ id, title, depends_on = [], description }) =>
          detailed(`- [${id}] ${title}${depends_on.length > 0 ? ` (after ${depends_on.join(", ")})` : ""}`, description)
        ),
      ];
    case "decision_record": {
      const { title, decision, rationale, alternatives = [] } = artifact;
      return [
        `Decision on ${title}: ${decision}`,
        ...(rationale ? [`Because: ${rationale}`] : []),
        ...alternatives.map((other) => `Not chosen: ${other}`),
      ];
    }
  }
}

export function eventTextOf(event: LoggedEvent): EventText {
  const passage = (tone: Tone, heading: string, ...texts: string[]): EventText => (
    { tone, heading, lines: texts.flatMap((text) => text.split(/\r\n|[\n\r\u2028\u2029]/)) }
  );
  switch (event.type) {
    case "opened":
      return passage("quiet", `Opened for ${event.participants.join(", ")}`, event.topic);
    case "message": {
      const heading = `#${event.seq} ${event.agent_id}${event.next_speaker ? ` to ${event.next_speaker}` : ""}`;
      return passage(
        "busy",
        heading,
        event.content.trimEnd(),
        ...event.artifacts.flatMap((artifact) => ["", ...artifactLines(artifact)]),
      );
    }
    case "skipped":
      return passage("quiet", `${event.agent_id} was skipped: ${event.reason}`);
    case "joined":
      return passage("quiet", `${event.agent_id} is back`);
    case "left":
      return passage("quiet", `${event.agent_id} left${event.reason ? `: ${event.reason}` : ""}`);
    case "human_request":
      return passage("attention", `${event.agent_id} asks the human`, event.question);
    case "human_answer":
      return passage("attention", "The human answers", event.answer);
    case "resumed":
      return passage("quiet", `Resumed by ${event.agent_id ?? "the human"}`, event.resolution);
    case "closed":
      return passage("good", `Closed ${event.finalized ? "with" : "without"} a plan: ${event.reason}`);
  }
}

export function roundOf({ round, max_rounds }: State): number {
  return Math.min(round, max_rounds ?? Infinity);
}

export function statusInWords(state: State): string {
  const { status, speaker, request, finalized, max_rounds } = state;
  if (status === "closed") return finalized ? "closed, with a plan" : "closed";
  if (request) {
    return request.answer === null
      ? `paused: ${request.agent_id} waits for your answer`
      : `paused until ${request.agent_id} has read the answer`;
  }
  return `round ${roundOf(state)}${max_rounds ? ` of ${max_rounds}` : ""}, ${
    speaker ? `${speaker}'s turn` : "everyone has left"
  }`;
}
