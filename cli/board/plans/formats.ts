// Tells a plan's format from its content, or else from the files beside it, and reads it.
import { readText, statOf } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { basename, dirname } from "../../platform/paths.ts";
import { parseSettings } from "../../platform/settings_json.ts";
import type { Line } from "../checklist_lines.ts";
import { Warnings } from "../source.ts";
import { readBeads } from "./beads.ts";
import { readKiro, REQUIREMENTS } from "./kiro.ts";
import { clausesOf, type Entry, NUMBERED, readOutline } from "./markdown.ts";
import { readOpenSpec } from "./openspec.ts";
import type { Format, Plan } from "./plan.ts";
import { readRalph } from "./ralph.ts";
import { badPlan, isRecord, type JsonRecord } from "./records.ts";
import { readSpecKit, SPEC_KIT } from "./spec_kit.ts";
import { readTaskMaster, tagsIn } from "./task_master.ts";

export interface PlanFile {
  path: string;
  text: string;
  /** Its lines as Markdown. */
  lines(): Line[];
  format?: Format | undefined;
  tag?: string | undefined;
}

const MARKDOWN = { "spec-kit": readSpecKit, "kiro": readKiro, "openspec": readOpenSpec };
const NEIGHBOURS = {
  "spec-kit": ["spec.md", "plan.md"],
  "kiro": ["requirements.md", "design.md"],
  "openspec": ["proposal.md"],
};

type MarkdownFormat = keyof typeof MARKDOWN;

function mayHaveId(line: Line): boolean {
  if (line.kind === "item" && line.listNumber !== undefined) return true;
  const text = line.kind === "item" ? line.title : line.kind === "heading" ? line.name.replace(/^\[x\]/i, "") : "";
  return /^[\W_]*(task )?(T?\d|TXXX)/i.test(text);
}

/** Ids alone decide nothing, since a checklist may have them too. */
function formatOfContent(lines: readonly Line[]): MarkdownFormat | undefined {
  // Most checklists have nothing like an id, and are spared two more readings.
  if (!lines.some(mayHaveId)) return undefined;
  const most = (entries: readonly Entry[], test: (entry: Entry) => unknown): boolean =>
    entries.filter(test).length * 2 > entries.length;
  const withT = readOutline(lines, SPEC_KIT, new Warnings()).entries.filter(({ id }) => id);
  const { entries, headings } = readOutline(lines, NUMBERED, new Warnings());
  const isMarked = withT.some(({ title, headings }) =>
    /\[(P|US\d+)\]/.test(title) || headings.some(({ name }) => /^\W*phase\b|^tasks:/i.test(name))
  );
  // Its lists of criteria can have as many boxes as there are steps.
  if (isMarked && withT.length * 4 > entries.length) return "spec-kit";
  if (!most(entries, ({ id }) => id)) return undefined;
  const isKiro = entries.some(({ details }) => REQUIREMENTS.test(details)) ||
    lines.some(({ kind, text }) =>
      kind === "code" ? text.includes('"waves"') : kind === "item" && /\]\\?\* \d/.test(text)
    );
  if (isKiro) return "kiro";
  // Numbers that items use to say what they wait for are a checklist's, whose writer means no other order.
  if (entries.flatMap(clausesOf).some(({ list }) => /^\W*\d/.test(list))) return undefined;
  const isUnderItsNumber = ({ id, headings }: Entry): boolean =>
    id.includes(".") && headings.some(({ name }) => /^\W*(?:phase )?(\d+)/i.exec(name)?.[1] === id.split(".", 1)[0]);
  if (most(entries, isUnderItsNumber)) return "openspec";
  const hasKirosNumbers = lines.some((line) => line.kind === "item" && /^\d+\. /.test(line.title));
  const hasKirosShape = /^implementation plan\b/i.test(headings[0]?.name ?? "") ||
    entries.some(({ id }) => id.includes("."));
  return hasKirosNumbers && hasKirosShape ? "kiro" : undefined;
}

function formatOfPlace(path: string): MarkdownFormat | undefined {
  if (basename(path).toLowerCase() !== "tasks.md") return undefined;
  if (path.includes("/.kiro/")) return "kiro";
  if (path.includes("/openspec/changes/")) return "openspec";
  return (Object.keys(NEIGHBOURS) as MarkdownFormat[]).find((format) =>
    NEIGHBOURS[format].every((name) => statOf(`${dirname(path)}/${name}`))
  );
}

function readJson({ path, text, format, tag }: PlanFile, warnings: Warnings): Plan {
  const first = parseObject<JsonRecord>(/\S.*/.exec(text)?.[0]);
  const isIssue = first?.id !== undefined && !first.tasks && !first.userStories;
  if (format === "beads" || (!format && (isIssue || /\.jsonl$/i.test(path)))) return readBeads(text, warnings);
  const file = parseSettings(text, path);
  if (isRecord(file) && Array.isArray(file.userStories) && format !== "task-master") return readRalph(file);
  if (isRecord(file) && tagsIn(file).size > 0 && format !== "ralph") {
    const current = parseObject<{ currentTag?: string }>(readText(`${dirname(dirname(path))}/state.json`))?.currentTag;
    return readTaskMaster(file, { tag, current }, warnings);
  }
  const lacks = { "task-master": "no `tasks`", "ralph": "no `userStories`" }[format as string] ??
    "neither Task Master's `tasks` nor Ralph's `userStories`";
  throw badPlan(`${path} is JSON, but has ${lacks}`);
}

/** Undefined for a checklist. */
export function readPlan(file: PlanFile, warnings: Warnings): Plan | undefined {
  const { path, text, format } = file;
  if (format === "checklist") return undefined;
  const isJson = format ? !(format in MARKDOWN) : /\.jsonl?$/i.test(path) || /^\s*\{\s*["/]/.test(text);
  if (isJson) return readJson(file, warnings);
  const lines = file.lines();
  const [byContent, byPlace] = [formatOfContent(lines), formatOfPlace(path)];
  // Kiro and OpenSpec number their steps alike.
  const chosen = format as MarkdownFormat ??
    (byContent === "spec-kit" || byPlace === "spec-kit" ? byContent ?? byPlace : byPlace ?? byContent);
  return chosen && MARKDOWN[chosen](lines, warnings);
}
