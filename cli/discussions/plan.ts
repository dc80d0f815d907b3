// The plan that is compiled from a discussion's artifacts.
import { findCycle } from "../platform/cycles.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import type { Decision, Feature, Task } from "./artifacts.ts";
import type { Event, State } from "./state.ts";

export interface Consultation {
  agent_id: string;
  question: string;
  /** In the person's own words, if they gave it through agentgrid. */
  answer: string | null;
  /** The answer as the agent that asked reported it. */
  resolution: string | null;
}

export interface Plan {
  decisions: Decision[];
  features: Feature[];
  tasks: Task[];
  consultations: Consultation[];
  /** Each participant's last message. */
  lastWords: [string, string][];
}

/** A later entry replaces an earlier one of the same title, or id. */
export function compilePlan(events: Iterable<Event>): Plan {
  const [decisions, features, tasks] = [
    new Map<string, Decision>(),
    new Map<string, Feature>(),
    new Map<string, Task>(),
  ];
  const consultations: Consultation[] = [];
  const lastWords = new Map<string, string>();
  for (const event of events) {
    const open = consultations.at(-1);
    if (event.type === "human_request") {
      consultations.push({ agent_id: event.agent_id, question: event.question, answer: null, resolution: null });
    }
    if (event.type === "human_answer" && open) open.answer = [open.answer, event.answer].filter(Boolean).join("\n\n");
    if (event.type === "resumed" && open) open.resolution = event.resolution;
    if (event.type !== "message") continue;
    lastWords.set(event.agent_id, event.content);
    for (const artifact of event.artifacts) {
      if (artifact.type === "decision_record") decisions.set(normalizeName(artifact.title), artifact);
      else if (artifact.type === "feature_list") {
        artifact.features.forEach((feature) => features.set(normalizeName(feature.title), feature));
      } else artifact.tasks.forEach((task) => tasks.set(task.id, task));
    }
  }
  return {
    decisions: [...decisions.values()],
    features: [...features.values()],
    tasks: [...tasks.values()],
    consultations,
    lastWords: [...lastWords],
  };
}

/** What somebody should know before the plan is taken as final. */
export function concernsOf({ participants, heard }: State, { tasks, consultations }: Plan): string[] {
  const needs = new Map(tasks.map(({ id, depends_on = [] }) => [id, depends_on]));
  const cycle = findCycle(needs.keys(), (id) => needs.get(id) ?? []);
  return [
    ...consultations.filter(({ answer, resolution }) => !answer && !resolution).map(({ agent_id, question }) =>
      `${agent_id}'s question is open: ${question.slice(0, 200)}`
    ),
    ...participants.filter((name) => !heard.includes(name)).map((name) => `${name} has not spoken`),
    ...[...needs].flatMap(([id, others]) =>
      others.filter((other) => !needs.has(other)).map((other) => `Task ${id} depends on ${other}, which is not a task`)
    ),
    ...(cycle ? [`Tasks depend on one another in a circle: ${cycle.join(" → ")}`] : []),
  ];
}
