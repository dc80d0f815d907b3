import { readLastLines } from "../../platform/json_lines.ts";
import { choiceOf, type Dialog, ESCAPE } from "../dialogs/dialog.ts";
import type { Probe } from "../probe.ts";
import { stateOf } from "./screen.ts";
import { type Entry, type Question, questionPath, transcriptFolder, transcriptPath } from "./transcript.ts";

function questionOf(agent: string, probe: Probe): Question | undefined {
  const state = stateOf(probe);
  if (!state?.question) return undefined;
  const isOpen = (entry: Entry): entry is Question => entry.type === "question" && entry.id === state.question;
  const pathOf = state.activity === "signing-in" ? questionPath : transcriptPath;
  const path = pathOf(transcriptFolder(agent, probe), state.conversation);
  return readLastLines<Entry>(path, (entries) => entries.some(isOpen)).find(isOpen);
}

/** The agent's request as it came, whatever the pane has room for. */
export function readDialog(agent: string, probe: Probe): Dialog {
  const asked = questionOf(agent, probe);
  const { id = "", kind = "permission", question = "It asks for permission.", tool = null, options = [] } = asked ?? {};
  const choices = options.map(({ label, effect }, at) =>
    choiceOf(`${at + 1}`, label, [{ text: `${at + 1}` }], { effect })
  );
  const canRefuse = kind !== "permission" || choices.some(({ effect }) => effect === "refuse");
  return {
    kind,
    question,
    tool,
    detail: asked?.detail ?? probe.screen.lines.slice(probe.screen.top).join("\n").trim(),
    source: asked ? "agent" : "screen",
    choices: canRefuse ? choices : [...choices, choiceOf("no", "No", [ESCAPE], { effect: "refuse" })],
    takes_reason: kind === "permission",
    fingerprint: id,
    isTyping: false,
    answeredBy: "digit",
  };
}
