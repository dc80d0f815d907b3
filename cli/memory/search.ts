import type { DatabaseSync } from "node:sqlite";
import type { Context } from "../platform/context.ts";
import { modifiedAt, statOf } from "../platform/files.ts";
import { stateDatabase, wasCreated } from "../platform/store/database_file.ts";
import { isoSeconds } from "../platform/time.ts";
import { excerptFinder, type Passage, type Span } from "./excerpt.ts";
import { withIndex } from "./index_file.ts";
import { findNotes } from "./note_files.ts";
import { globalFolder, type Project, projectAt, shownPath } from "./project.ts";
import { expressionFor } from "./query.ts";
import { refresh } from "./refresh.ts";
import { type Kind, KINDS, type Source } from "./source.ts";

/** A word in a heading counts as this many in the text. */
const HEADING_WEIGHT = 6;

export interface Hit extends Partial<NonNullable<Source["speaker"]>> {
  path: string;
  line: number;
  heading: string;
  snippet: string;
  score: number;
  source: Kind;
  /** When its file or conversation last changed. */
  date: string;
  matches: Span[];
}

export interface Search {
  query: string;
  limit: number;
  in?: Kind | undefined;
  /** Leaves out the repository's other work trees, of which there may be hundreds. */
  isLocal?: boolean;
}

const SCORE = `-bm25(terms, ${HEADING_WEIGHT}, ${HEADING_WEIGHT}, 1, 1)`;
const OF_KIND = `+rowid IN (
  SELECT passages.id FROM documents JOIN passages INDEXED BY passages_by_document ON document = documents.id
  WHERE kind = ?2)`;
const RANKED = `SELECT rowid AS id, ${SCORE} AS score FROM terms(?1) WHERE ?2 IS NULL OR ${OF_KIND}
  ORDER BY score DESC, id DESC LIMIT ?3 OFFSET ?4`;
const PASSAGE = `
  SELECT *, (SELECT json_group_array(key) FROM sources WHERE sources.document = passages.document) AS keys
  FROM passages WHERE id = ?`;

interface Candidate {
  passage: Passage & { heading: string };
  source: Source;
  score: number;
}

/** Sorting only the first few of many matches is much faster, and they are nearly always enough. */
function* ranked(index: DatabaseSync, expression: string, kind: Kind | null): Generator<{ id: number; score: number }> {
  for (let offset = 0, size = 50;; offset += size, size *= 10) {
    const page = index.prepare(RANKED).all(expression, kind, size, offset) as { id: number; score: number }[];
    yield* page;
    if (page.length < size) return;
  }
}

/** The best passage of each section that matches, best first, each with the nearest source that has it. */
function* candidates(
  index: DatabaseSync,
  { expression, kind }: { expression: string; kind: Kind | undefined },
  sourceOf: (key: string) => Source | undefined,
): Generator<Candidate> {
  const read = index.prepare(PASSAGE);
  const sections = new Set<string>();
  for (const { id, score } of ranked(index, expression, kind ?? null)) {
    const passage = read.get(id) as unknown as Candidate["passage"] & { document: number; keys: string };
    const [source] = (JSON.parse(passage.keys) as string[]).flatMap((key) => sourceOf(key) ?? [])
      .sort((a, b) => a.distance - b.distance);
    const section = `${passage.document} ${passage.line}`;
    if (!source || sections.has(section)) continue;
    sections.add(section);
    yield { passage, source, score: Number(score.toPrecision(6)) };
  }
}

/** The folders that hold the plans of this project's discussions. */
async function planFolders(context: Context): Promise<string[]> {
  const { state, cwd } = context;
  if (!statOf(state.discussions)) return [];
  const { discussionsAt } = await import("../discussions/log.ts");
  return discussionsAt(context.store, cwd).map(({ id }) => `${state.discussions}/${id}`);
}

async function findSources(
  context: Context,
  { kind, project }: { kind: Kind; project: Project },
  warn: (warning: string) => void,
): Promise<Source[]> {
  if (kind === "notes") return findNotes(project.trees, [globalFolder(context), ...await planFolders(context)]);
  if (!wasCreated(stateDatabase(context.state))) return [];
  return await (await import("./transcripts.ts")).findTranscripts(context.store, project, warn);
}

/** Searches the memory of the caller's project, once its index is up to date. */
export async function search(context: Context, request: Search): Promise<{ hits: Hit[]; warning?: string }> {
  const expression = expressionFor(request.query);
  if (!expression) return { hits: [] };
  const project = projectAt(context.cwd, request);
  const warnings = new Set<string>();
  const listings: { kind: Kind; sources: Map<string, Source> }[] = [];
  for (const kind of request.in ? [request.in] : KINDS) {
    const sources = new Map<string, Source>();
    const found = await findSources(context, { kind, project }, (warning) => warnings.add(warning));
    for (const source of found) sources.set(source.key, source);
    listings.push({ kind, sources });
  }
  const sourceOf = (key: string): Source | undefined => listings.map(({ sources }) => sources.get(key)).find(Boolean);

  const hits = await withIndex(context, project, async (index) => {
    for (const listing of listings) await refresh(context, index, listing);
    const excerptOf = excerptFinder(index, expression);
    const best: { hit: Omit<Hit, "date">; source: Source }[] = [];
    for (const { passage, source, score } of candidates(index, { expression, kind: request.in }, sourceOf)) {
      const { line, snippet, matches } = excerptOf(passage);
      const hit = {
        path: shownPath(source.path, context),
        // A message takes one line of its transcript.
        line: source.speaker ? passage.line : line,
        heading: passage.heading,
        snippet,
        score,
        source: source.kind,
        matches,
        ...source.speaker,
      };
      // Work trees can hold versions of a file that differ only elsewhere.
      const duplicate = best.find((other) =>
        other.source !== source && other.source.name === source.name && other.hit.snippet === snippet
      );
      if (!duplicate && best.length === request.limit) break;
      if (!duplicate) best.push({ hit, source });
      else if (source.distance < duplicate.source.distance) {
        Object.assign(duplicate, { hit: { ...hit, score: duplicate.hit.score }, source });
      }
    }
    return best.map(({ hit, source }) => ({
      ...hit,
      date: isoSeconds(source.updatedAt?.() || modifiedAt(source.path)),
    }));
  });
  const unreadable = listings.flatMap(({ sources }) => sources.values().filter(({ problem }) => problem).toArray());
  for (const [problem, [first, ...more]] of Map.groupBy(unreadable, ({ problem }) => problem)) {
    const others = more.length > 0 ? `, like ${more.length} more` : "";
    warnings.add(`${shownPath(first?.path ?? "", context)} was not searched${others}: ${problem}`);
  }
  return warnings.size > 0 ? { hits, warning: [...warnings].join("\n") } : { hits };
}

/**
 * The best passages, whole, of the notes in some folders. `key` is a folder that the index lasts as long as. Callers
 * with different rights share it, and each gets only what `isAllowed` lets through.
 */
export async function passagesIn(
  context: Context,
  { key, folders, isAllowed }: { key: string; folders: readonly string[]; isAllowed(path: string): boolean },
  { query, limit }: Search,
): Promise<{ name: string; heading: string; text: string }[]> {
  const expression = expressionFor(query);
  const sources = new Map(findNotes([], folders).map((source) => [source.key, source]));
  if (!expression || sources.size === 0) return [];
  return await withIndex(context, { key }, async (index) => {
    await refresh(context, index, { kind: "notes", sources });
    const sourceOf = (path: string): Source | undefined => isAllowed(path) ? sources.get(path) : undefined;
    return candidates(index, { expression, kind: undefined }, sourceOf).take(limit)
      .map(({ passage: { heading, text }, source: { name } }) => ({ name, heading, text })).toArray();
  });
}
