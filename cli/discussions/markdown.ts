// The plan and the transcript as Markdown. Nobody's words can become a heading, a task or HTML.
import { cutToWidth } from "../platform/text_width.ts";
import { isoSeconds } from "../platform/time.ts";
import { eventTextOf } from "./event_text.ts";
import type { Discussion, LoggedEvent } from "./log.ts";
import { concernsOf, type Plan } from "./plan.ts";

/** Escapes text for one line. Code spans are left alone, since Markdown already takes them literally. */
function inline(text: string): string {
  return text.trim().replace(/[\s\p{Cc}]+/gu, " ").replace(
    /(?<!`)`[^`]+`(?!`)|\\.|(<|!(?=\[)|`)/g,
    (all, special) => special ? `\\${special}` : all,
  );
}

/** Where a line would start a heading, an underline, a fence or a deeper quote, or what an import takes for an item. */
const STRUCTURE = /^(?=[#>=]|~~~|-+$)|(?<=^(?:[^\p{L}]|[a-z][.)]){0,30})(?=\[ ?[^\] ]?\ufe0f? ?\]|[☐□☑☒✅])/u;

function quoted(text: string): string {
  return text.trim().split(/\r\n?|\n/).map((line) =>
    `> ${/^ */.exec(line)?.[0]}${inline(line).replace(STRUCTURE, "\\")}`.trimEnd()
  ).join("\n");
}

function section(title: string, blocks: readonly string[], separator = "\n\n"): string[] {
  return blocks.length > 0 ? [`## ${title}`, blocks.join(separator)] : [];
}

function headOf(kind: string, { id, state: { topic, participants, messages, updatedAt } }: Discussion): string[] {
  const title = cutToWidth(topic.trim().split("\n", 1)[0] ?? "", 100);
  return [
    `# ${kind}: ${inline(title)}`,
    ...(title === topic.trim() ? [] : [quoted(topic)]),
    `Discussion ${id} of ${inline(participants.join(", "))}: ${messages} messages, to ${isoSeconds(updatedAt)}.`,
  ];
}

export function planAsMarkdown(discussion: Discussion, plan: Plan): string {
  const item = (head: string, detail: string | undefined): string =>
    `- ${head}${detail ? `\n  ${quoted(detail).replaceAll("\n", "\n  ")}` : ""}`;
  const decisions = plan.decisions.flatMap(({ title, decision, rationale, alternatives = [] }) => [
    `### ${inline(title)}`,
    quoted(decision),
    ...(rationale ? [`Why: ${inline(rationale)}`] : []),
    ...(alternatives.length > 0 ? [`Not chosen: ${alternatives.map(inline).join("; ")}`] : []),
  ]);
  const features = plan.features.map(({ title, priority, description }) =>
    item(`**${inline(title)}**${priority === undefined ? "" : ` (priority ${inline(String(priority))})`}`, description)
  );
  const tasks = plan.tasks.map(({ id, title, description, depends_on = [] }) =>
    item(
      `[ ] ${inline(id)}: ${inline(title)}${depends_on.length > 0 ? ` (after ${inline(depends_on.join(", "))})` : ""}`,
      description,
    )
  );
  const answers = plan.consultations.filter(({ answer, resolution }) => answer || resolution).flatMap((
    { agent_id, question, answer, resolution },
  ) => [
    `${inline(agent_id)} asked:`,
    quoted(question),
    ...(answer ? ["The human answered:", quoted(answer)] : []),
    ...(resolution && resolution !== answer ? [`As ${inline(agent_id)} reported it:`, quoted(resolution)] : []),
  ]);
  const isBare = decisions.length + features.length + tasks.length === 0;
  const blocks = [
    ...headOf("Plan", discussion),
    ...section("Decisions", decisions),
    ...section("Features", features, "\n"),
    ...section("Tasks", tasks, "\n"),
    ...section("The human's answers", answers),
    ...section(
      "Last words",
      isBare ? plan.lastWords.flatMap(([name, text]) => [`### ${inline(name)}`, quoted(text)]) : [],
    ),
    ...section("Still open", concernsOf(discussion.state, plan).map((concern) => `- ${inline(concern)}`), "\n"),
  ];
  return `${blocks.join("\n\n")}\n`;
}

export function transcriptAsMarkdown(discussion: Discussion, events: Iterable<LoggedEvent>): string {
  const passages = [...events].slice(1).map(eventTextOf).flatMap(({ heading, lines }) => [
    `**${inline(heading)}**`,
    ...(lines.length > 0 ? [quoted(lines.join("\n"))] : []),
  ]);
  return `${[...headOf("Discussion", discussion), ...passages].join("\n\n")}\n`;
}
