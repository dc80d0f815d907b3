// Beads' issues.jsonl. What may run is what `bd ready` would offer, now or once its blockers are closed.
import { parseObject } from "../../platform/json_lines.ts";
import { abridged, type Warnings } from "../source.ts";
import { PRIORITIES } from "../states.ts";
import type { Group, Plan } from "./plan.ts";
import { badPlan, identified, isRecord, type JsonRecord, listOf, paragraphs, textOf } from "./records.ts";

/** Beads also keeps messages, gates and the records of its own agents as issues. */
const NOT_WORK = ["message", "event", "gate", "agent", "role", "rig", "convoy", "merge-request", "decision"];
const MAX_DEPTH = 50;

interface Issue {
  record: JsonRecord;
  group: Group;
  links: { type: string; id: string }[];
  parent?: Issue | undefined;
  children: Issue[];
}

function recordsIn(text: string): ReturnType<typeof identified> {
  const records = text.split(/\r\n?|\n/).flatMap((line, at) => {
    const record = line.trim() ? parseObject<JsonRecord>(line) : {};
    if (!record) {
      throw badPlan(
        `Line ${at + 1} is not an object of JSON${/^[<=>]{7}/.test(line) ? ", but the mark of a conflict" : ""}`,
      );
    }
    return record.id === undefined && record.title === undefined ? [] : [record];
  });
  // A merge can leave an issue twice. The later change holds.
  const latest = new Map<unknown, JsonRecord>();
  for (const record of records) {
    const changedAt = (one: JsonRecord | undefined): number => Date.parse(textOf(one?.updated_at)) || 0;
    if (changedAt(record) >= changedAt(latest.get(record.id))) latest.set(record.id, record);
  }
  return identified([...latest.values()].filter(({ status }) => status !== "tombstone"), "Issue");
}

function whyLeftOut(
  { status, issue_type, pinned, is_template, ephemeral, defer_until }: JsonRecord,
): string | undefined {
  const [state, type] = [textOf(status).toLowerCase() || "open", textOf(issue_type).toLowerCase()];
  if (state !== "open" && state !== "in_progress") return state;
  if (Date.parse(textOf(defer_until)) > Date.now()) return "deferred";
  return pinned || is_template || ephemeral || NOT_WORK.includes(type) ? "no piece of work" : undefined;
}

function issueOf(record: ReturnType<typeof identified>[number]): Issue {
  const { id, title, description, design, acceptance_criteria, notes, priority } = record;
  const isDone = textOf(record.status).toLowerCase() === "closed";
  const rank = /^p?(\d)$/i.exec(textOf(priority))?.[1];
  const group: Group = {
    id,
    prefix: `${id}: `,
    title,
    details: paragraphs([["", description], ["Design", design], ["Acceptance criteria", acceptance_criteria], [
      "Notes",
      notes,
    ]]),
    isDone,
    leftOut: isDone ? undefined : whyLeftOut(record),
    steps: [],
    after: new Set(),
    priority: rank === undefined ? undefined : Math.min(Number(rank), PRIORITIES.length - 1),
  };
  const links = listOf(record.dependencies).filter(isRecord).map((link) => (
    { type: textOf(link.type) || "blocks", id: textOf(link.depends_on_id) }
  ));
  return { record, group, links, children: [] };
}

/** The nearest first. */
function ancestorsOf(issue: Issue): Issue[] {
  const found: Issue[] = [];
  for (let { parent } = issue; parent; parent = parent.parent) {
    if (found.push(parent) > MAX_DEPTH) {
      throw badPlan(`The parents of ${issue.group.id.slice(0, 50)} form a cycle, or nest more than ${MAX_DEPTH} deep`);
    }
  }
  return found;
}

/** An epic is the sum of its issues, and no task itself. */
function isEpic({ record }: Issue): boolean {
  return ["epic", "molecule"].includes(textOf(record.issue_type).toLowerCase());
}

export function readBeads(text: string, warnings: Warnings): Plan {
  const issues = new Map(recordsIn(text).map((record) => [record.id, issueOf(record)]));
  const linked = ({ links }: Issue, type: string): Issue[] =>
    links.flatMap((link) => link.type === type && issues.get(link.id) || []);
  for (const issue of issues.values()) (issue.parent = linked(issue, "parent-child")[0])?.children.push(issue);
  const blockersOf = (issue: Issue): Issue[] => [
    // One that is pinned stays open for good, and blocks nothing.
    ...linked(issue, "blocks").filter(({ record }) => record.status !== "pinned"),
    // This waits for the children of the issue that it names.
    ...linked(issue, "waits-for").flatMap(({ children }) => children),
  ];
  const isTask = (issue: Issue): boolean => !isEpic(issue) || issue.children.length + blockersOf(issue).length === 0;

  for (const issue of issues.values()) {
    const { group } = issue;
    const ancestors = ancestorsOf(issue);
    const holding = [issue, ...ancestors.filter(({ group }) => !group.isDone)];
    // A parent that is blocked blocks its children, but not by what is itself among them.
    const awaited = new Set([
      ...issue.children,
      ...holding.flatMap((holder) =>
        blockersOf(holder).filter((other) => holder === issue || !ancestorsOf(other).includes(holder))
      ),
    ].filter((other) => !ancestors.includes(other)));
    for (const other of awaited) {
      if (other === issue) continue;
      if (isTask(other)) group.after.add(other.group);
      else if (!other.group.isDone) { for (const part of [...other.children, ...blockersOf(other)]) awaited.add(part); }
    }
    const epic = ancestors.find(isEpic)?.group;
    group.story = epic && epic.prefix + epic.title;
    const parent = ancestors[0]?.group;
    if (parent?.details) group.details += `\n\nIts parent, ${parent.id}, says:\n${parent.details}`;
    if (group.isDone) continue;
    const links = holding.flatMap(({ links }) => links);
    group.leftOut ??= holding.map(({ record }) => whyLeftOut(record)).find(Boolean) ??
      (isEpic(issue) ? "an epic with no issues" : undefined) ??
      (links.some(({ type }) => type === "conditional-blocks") ? "wanted only if another fails" : undefined) ??
      (links.some(({ type, id }) => type === "blocks" && id.startsWith("external:"))
        ? "waiting for another project"
        : undefined);
  }
  const unknown = [...issues.values()].filter(({ group }) => !group.isDone && !group.leftOut).flatMap((
    { group, links },
  ) => links.filter(({ type, id }) => type === "blocks" && !issues.has(id)).map(({ id }) => `${group.id} on ${id}`));
  if (unknown.length > 0) {
    warnings.add(
      `These dependencies name an issue that is deleted or missing, and are dropped: ${abridged(unknown, 20)}.`,
    );
  }
  return { format: "beads", title: "", groups: [...issues.values()].filter(isTask).map(({ group }) => group) };
}
