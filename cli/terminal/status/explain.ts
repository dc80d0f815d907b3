import type { PaneObservation } from "./observation.ts";

/** The evidence that decided a status, then the rest of what was seen. */
export function explain({ because, evidence, agent }: PaneObservation): string[] {
  if (evidence?.kind !== "agent" || !agent) return [`decided: ${because}`];
  const { signal, rule, box, lastTurn } = evidence;
  const boxState = box?.isShellMode ? "in shell mode" : box?.text ? "holds text" : "empty";
  const turn = lastTurn && `last turn ${lastTurn.outcome}, written ${new Date(lastTurn.updatedAt).toISOString()}`;
  return [
    `decided: ${because}`,
    `process: ${agent.adapter.title}, pid ${agent.probe.pids[0]}${agent.isManual ? ", found in the process tree" : ""}`,
    `signal: ${signal?.source ?? "none"}`,
    `screen: ${rule ? `matches "${rule.id}"` : "matches no rule"}; input box ${box ? boxState : "not shown"}`,
    `transcript: ${agent.readError ? `unreadable (${agent.readError})` : turn ?? "no turn"}`,
  ];
}
