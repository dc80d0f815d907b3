// Work that is to be imported, and reading it from a Markdown checklist.
import { fold } from "../panes/labels.ts";

export interface Outlined {
  /** Tells it from the others of its source, on a second import too. */
  key: string;
  title: string;
  description: string;
  isDone: boolean;
  /** Keys. */
  after: string[];
  epic?: string | undefined;
  story?: string | undefined;
}

/** A bracket straight after the box would make it a link. */
const ITEM = /^\s*(?:[-*+]|\d+[.)])\s+\[\s*([^\]\s]?)\s*\](?![([])\s*(\S.*)$/u;
const AFTER = /\(after:? ([^()]+)\)\.?$/i;
const HEADING = /^ {0,3}(#{1,6})\s+(\S.*)$/;
const FENCE = /^\s*(`{3,}|~{3,})/;
const LONGEST_LINE = 10_000;

function withoutComments(text: string): string {
  const [first = "", ...rest] = text.split(/^[ \t]*<!--/m);
  return first + rest.map((part) => part.includes("-->") ? part.slice(part.indexOf("-->") + 3) : part).join("");
}

function withoutLastComment(line: string): string {
  return line.endsWith("-->") && line.includes("<!--") ? line.slice(0, line.lastIndexOf("<!--")).trimEnd() : line;
}

/** Without comments, front matter, and the marks of a block quote. */
function linesOf(text: string): string[] {
  const lines = withoutComments(text.replace(/^\ufeff/, "")).split(/\r\n?|\n/)
    .map((line) =>
      line.slice(0, LONGEST_LINE).replace(/^(> ?)+/, "").replaceAll("\t", "    ").replace(/\p{Zs}/gu, " ").trimEnd()
    );
  const hasFrontMatter = lines[0] === "---" && /^[\w-]+:/.test(lines[1] ?? "");
  return lines.slice(hasFrontMatter ? lines.indexOf("---", 1) + 1 : 0);
}

/** A heading that is underlined, as one that starts with `#`. */
function withHashes(line: string, next = ""): string {
  const underline = /^(?!([-*+]|\d+[.)])\s|#|[-=`~]{3})\S/.test(line) && /^(=+|--+)$/.exec(next)?.[0];
  return underline ? `${underline.startsWith("=") ? "#" : "##"} ${line}` : line;
}

/** Emphasis is no part of a name. */
function plain(text: string): string {
  return fold(text.replace(/[*`]/g, ""));
}

/** `b: Worker (after a)` depends on each item that starts with `a:`. Where there is none, the brackets are only words. */
function linkByName(tasks: readonly Outlined[], warn: (text: string) => void): void {
  const named = Map.groupBy(tasks, ({ title }) => /^([\p{L}\p{N}_.-]+): /u.exec(plain(title))?.[1]);
  for (const task of tasks) {
    const [clause, list = ""] = AFTER.exec(task.title) ?? [];
    if (!clause) continue;
    const names = plain(list).split(/,? and |,/).map(fold).filter(Boolean);
    const stray = names.find((name) => !named.has(name));
    if (stray !== undefined) {
      warn(`No item starts with "${stray}:", so "${clause}" is taken as words.`);
      continue;
    }
    task.after.push(
      ...names.flatMap((name) => named.get(name) ?? []).flatMap(({ key }) => key === task.key ? [] : key),
    );
    task.title = task.title.slice(0, -clause.length).trim();
  }
}

/** A first-level heading is an epic, and any other a story. An item depends on those that are nested in it. */
export function parseChecklist(text: string, warn: (text: string) => void = () => {}): Outlined[] {
  const tasks: Outlined[] = [];
  const counts = new Map<string, number>();
  let open: { indent: number; task: Outlined }[] = [];
  let headings: Pick<Outlined, "epic" | "story"> = {};
  let fence: string | undefined;
  const lines = linesOf(text);
  for (const [at, line] of lines.entries()) {
    const isCode = fence !== undefined;
    const mark = FENCE.exec(line)?.[1];
    if (mark) fence = !isCode ? mark : mark.startsWith(fence ?? "") ? undefined : fence;
    const [, level, heading = ""] = (!isCode && HEADING.exec(withoutLastComment(withHashes(line, lines[at + 1])))) ||
      [];
    const [, box = "", title] = (!isCode && ITEM.exec(withoutLastComment(line))) || [];
    const indent = line.search(/\S/);
    if (indent >= 0) open = open.filter((outer) => outer.indent < indent);
    const outer = open.at(-1);

    if (level) {
      const name = heading.replace(/ #+$/, "").trim();
      headings = level === "#" ? { epic: name, story: name } : { ...headings, story: name };
    } else if (title && !/^x?$/i.test(box)) {
      warn(`"${title.slice(0, 50)}" is left out, since its box is [${box}] and neither [ ] nor [x].`);
    } else if (title) {
      const name = fold(title.replace(AFTER, "")).replace(/\s+/g, " ");
      counts.set(name, (counts.get(name) ?? 0) + 1);
      const task = {
        key: `${name} ${counts.get(name)}`,
        title,
        description: "",
        isDone: box !== "",
        after: [],
        ...headings,
      };
      outer?.task.after.push(task.key);
      tasks.push(task);
      open.push({ indent, task });
    } else if (outer) {
      outer.task.description += `${line.slice(Math.min(Math.max(indent, 0), outer.indent + 2)).replace(/^> ?/, "")}\n`;
    }
  }
  linkByName(tasks, warn);
  return tasks;
}
