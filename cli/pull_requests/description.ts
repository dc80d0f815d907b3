// The title and the description of a pull request. What a person has written in them stays.
import { inert } from "../forge/references.ts";
import { maskCredentials } from "../platform/credentials.ts";
import { digestOf } from "../platform/digest.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import type { CheckResult } from "../worktrees/check.ts";
import { joinParagraphs } from "../worktrees/messages.ts";

/** GitHub takes 65,536 characters, and people need room too. */
const ACCOUNT_LENGTH = 30_000;
const PART_LENGTH = 6000;
const TITLE_LENGTH = 200;
const FILES_LISTED = 30;

/** One task, or one agent's work. */
export interface Part {
  title: string;
  /** What was asked for. */
  why: string | null;
  /** The agent's account of its work. */
  what: string | null;
  /** The issue that it closes. */
  issue: number | null;
}

export interface Facts {
  parts: readonly Part[];
  /** Markdown of agentgrid's own, which is used as it is. */
  note?: string | undefined;
  files: readonly { path: string; added: string; deleted: string }[];
  /** The other issues that its commits' messages close. */
  alsoCloses: readonly string[];
  check: CheckResult | null;
}

/** The parts of a description that agentgrid keeps up to date. */
export type Blocks = Record<"account" | "check", string>;

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

async function cleaned(text: string, length: number): Promise<string> {
  return cut(await maskCredentials(withoutEscapes(text).trim()), length);
}

export async function titleFrom(text: string): Promise<string> {
  return cut(inert(await cleaned(text.replace(/\s+/g, " "), TITLE_LENGTH)), TITLE_LENGTH);
}

/** A code block that the text leaves open ends with the quotation. */
async function section(heading: string, text: string | null, length: number): Promise<string | null> {
  return text?.trim() ? `${heading}\n\n${inert(await cleaned(text, length)).replace(/^/gm, "> ")}` : null;
}

function asCode(text: string): string {
  const line = inert(text.replace(/\p{Cc}+/gu, " "));
  const fence = "`".repeat(Math.max(0, ...line.match(/`+/g)?.map(({ length }) => length) ?? []) + 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line}\``;
}

async function accountOf({ parts, note }: Facts): Promise<string> {
  const length = Math.min(PART_LENGTH, Math.max(100, Math.floor(ACCOUNT_LENGTH / parts.length / 3)));
  const sections = await Promise.all(parts.map(async ({ title, why, what }) => {
    const heading = (words: string): string => parts.length > 1 ? `**${words}**` : `## ${words}`;
    return joinParagraphs(
      parts.length > 1 ? `## ${await titleFrom(title)}` : null,
      await section(heading("Why"), why, length),
      await section(heading("What changed"), what, length),
    );
  }));
  const closing = [...new Set(parts.flatMap(({ issue }) => issue ?? []))].map((issue) => `Closes #${issue}`);
  return joinParagraphs(closing.join("\n"), note, cut(joinParagraphs(...sections), ACCOUNT_LENGTH));
}

async function checkOf({ files, check, alsoCloses }: Facts): Promise<string> {
  const listed = files.slice(0, FILES_LISTED)
    .map(({ path, added, deleted }) => `- ${asCode(cut(path, 200))}${added === "-" ? "" : ` +${added} −${deleted}`}`);
  const more = files.length > FILES_LISTED ? [`- and ${files.length - FILES_LISTED} more`] : [];
  const command = check && asCode(await cleaned(check.command, 1000));
  return joinParagraphs(
    files.length > 0 ? `## Files\n\n${[...listed, ...more].join("\n")}` : null,
    "## Check",
    check
      ? `${command} ${check.passed ? "passed" : "failed"}, with this work merged into its base.`
      : "No check was run.",
    alsoCloses.length > 0
      ? `**Its commits' messages also close:** ${alsoCloses.slice(0, FILES_LISTED).map(asCode).join(", ")}`
      : null,
  );
}

export async function blocksFor(facts: Facts): Promise<Blocks> {
  return { account: await accountOf(facts), check: await checkOf(facts) };
}

/** A browser sends CRLF, and a forge may trim lines. */
function sealOf(text: string): string {
  return digestOf(text.replace(/\s+/g, " ").trim()).slice(0, 12);
}

/**
 * Puts each block between marks, which hold a digest of it. A block that a person has edited is theirs: it stays, and
 * anything new follows it.
 */
export function withBlocks(body: string, blocks: Blocks): string {
  return Object.entries(blocks).reduce((body, [name, text]) => {
    const fresh = `<!-- agentgrid:${name} ${sealOf(text)} -->\n\n${text}\n\n<!-- /agentgrid:${name} -->`;
    const marks = new RegExp(
      `<!-- agentgrid:${name} (\\w+) -->((?:(?!<!-- agentgrid:${name} )[^])*?)<!-- /agentgrid:${name} -->`,
    );
    if (!marks.test(body)) return text ? joinParagraphs(body, fresh) : body;
    return body.replace(marks, (block, seal: string, old: string) => {
      if (seal === sealOf(text)) return block;
      return seal === sealOf(old) ? fresh : joinParagraphs(old, fresh);
    });
  }, body);
}
