// What each line of a Markdown checklist is, however it was typed or pasted.
import { withoutEscapes } from "../platform/escapes.ts";

type Content =
  | { kind: "blank" | "code" | "prose" | "bullet" | "block" }
  | { kind: "heading"; level: number; name: string }
  | { kind: "item"; box: string; title: string; listNumber: number | undefined };

export type Line = Content & { number: number; indent: number; text: string };

export type Warn = (line: number, text: string, kind?: { isOfOrder: boolean }) => void;

const BULLET = String.raw`[-*+•◦▪▫‣⁃·●○■–—−]`;
const MARKER = String.raw`(?:${BULLET}|\(?(?<listNumber>\d{1,9})[.)]|[a-z][.)])`;
/** A bracket straight after the box would make it a link, and a colon a link's definition. */
const BOX = String
  .raw`\[ *(?<box>[^\]\s\\]?)\ufe0f? *\](?![([]|: )|\\\[ *(?<escaped>[xX]?) *\\\]|(?<sign>[☐□☑☒✅])\ufe0f?`;
const ITEM = new RegExp(String.raw`^ *(?<markers>(?:${MARKER} *){0,2})(?:${BOX}) *(?<title>.*)$`, "u");
const LIST_LINE = new RegExp(String.raw`^ *${MARKER} `, "u");
const HEADING = /^ {0,3}(#{1,6})\s+(\S.*)$/;
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
/** A rule, an underline, a table's row or a tag. */
const BLOCK = /^ *([-*_=]{2,}$|(?:[-*_] ){2,}[-*_]$|\||<\/?[a-z])/;
export const STRAY_BOX = /(^|[\s|*_])\[[ xX]\]([\s|*_]|$)/;
const LONGEST_LINE = 10_000;

/** Removes HTML comments but keeps their line breaks, so that lines keep their numbers. */
function withoutComments(text: string): string {
  const [first = "", ...rest] = text.split(/^[ \t]*<!--/m);
  return first + rest.map((part) => {
    const end = part.indexOf("-->");
    return end < 0 ? part : part.slice(0, end).replace(/[^\n]+/g, "") + part.slice(end + 3);
  }).join("");
}

function withoutLastComment(line: string): string {
  return line.endsWith("-->") && line.includes("<!--") ? line.slice(0, line.lastIndexOf("<!--")).trimEnd() : line;
}

/** Without comments, front matter, and the marks of a block quote. */
function cleanLines(text: string, warn: Warn): string[] {
  const lines = withoutComments(text.replace(/\r\n?/g, "\n").replace(/[\ufeff\u200b\u2060]/g, "")).split("\n")
    .map((line, at) => {
      if (line.length > LONGEST_LINE) warn(at + 1, `Only its first ${LONGEST_LINE} characters are read.`);
      return withoutEscapes(line.slice(0, LONGEST_LINE).replaceAll("\t", "    ")).replace(/^(> ?)+/, "").replace(
        /\p{Zs}/gu,
        " ",
      )
        .trimEnd();
    });
  const hasFrontMatter = lines[0] === "---" && /^[\w-]+:/.test(lines[1] ?? "");
  return lines.fill("", 0, hasFrontMatter ? lines.indexOf("---", 1) + 1 : 0);
}

function itemIn(text: string): Content | undefined {
  const { markers, listNumber, box: typed, escaped, sign, title } = ITEM.exec(text)?.groups ?? {};
  if (title === undefined) return undefined;
  const box = (sign ?? typed ?? escaped ?? "").replace(/[☐□]/, "").replace(/[X☑☒✅✓✔]/, "x");
  // With no bullet, `[1]` starts a reference and a tick starts a remark, so neither is an item.
  if (!markers && (/[\p{L}\p{N}]/u.test(box.replace("x", "")) || sign === "✅")) return undefined;
  return { kind: "item", box, title, listNumber: listNumber === undefined ? undefined : Number(listNumber) };
}

function classify(text: string, next: string): Content {
  if (text === "") return { kind: "blank" };
  const item = itemIn(withoutLastComment(text));
  if (item) return item;
  const isProse = !LIST_LINE.test(text) && !BLOCK.test(text);
  const underline = isProse && /^[^\s#]/.test(text) && /^(=+|--+)$/.exec(next)?.[0];
  const hashed = underline ? `${underline.startsWith("=") ? "#" : "##"} ${text}` : text;
  const [, hashes, name = ""] = HEADING.exec(withoutLastComment(hashed)) ?? [];
  if (!hashes) return { kind: isProse ? "prose" : BLOCK.test(text) ? "block" : "bullet" };
  return { kind: "heading", level: hashes.length, name: name.replace(/ #+$/, "").trim() };
}

export function readLines(source: string, warn: Warn): Line[] {
  const texts = cleanLines(source, warn);
  let fence: { mark: string; line: number } | undefined;
  const lines = texts.map((text, at): Line => {
    const place = { number: at + 1, indent: text.search(/\S/), text };
    const mark = FENCE.exec(text)?.[1];
    const isCode = fence !== undefined || mark !== undefined;
    if (mark) fence = !fence ? { mark, line: at + 1 } : mark.startsWith(fence.mark) ? undefined : fence;
    return { ...place, ...(isCode && text ? { kind: "code" } : classify(text, texts[at + 1] ?? "")) };
  });
  if (fence) warn(fence.line, "This code block is never closed, so nothing after it is read.");
  return lines;
}
