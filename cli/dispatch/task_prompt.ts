import { quotedTitle } from "../board/issue_text.ts";
import { type Board, findItem, type Item, needsOf, notesOf } from "../board/items.ts";
import { search } from "../memory/search.ts";
import type { Context } from "../platform/context.ts";
import { messageOf } from "../platform/errors.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { checksOf, type Rules } from "../worktrees/rules.ts";

const RESULT_LENGTH = 4000;
const RESULTS_SHOWN = 20;
const MEMORY_HITS = 3;
const QUERY_LENGTH = 1000;

const ACCOUNT = "When you are done, end your turn with a short account of what you did.";
const RESEARCH =
  "This is a task of research. Your reply is its result, which the tasks that follow are given, so end " +
  "your turn with all that you found. Nothing that you change in this folder is merged.";

function quoted(text: string): string {
  return text.trim().replace(/^/gm, "> ");
}

function howToWork(rules: Rules): string {
  const tests = rules.allowsProtected
    ? "change an existing test only where the task calls for it"
    : "leave existing tests as they are";
  const check = checksOf(rules).join(" && ");
  return `This folder is a worktree of your own. Do this task and no other, and ${tests}. ` +
    `You need not commit, or claim or update the task. ${check && `The check that must pass is: ${check}\n`}${ACCOUNT}`;
}

/** A task can do without it. */
async function memoryFor(context: Context, { title, description }: Item): Promise<string[]> {
  const query = `${title} ${description ?? ""}`.replaceAll('"', " ").slice(0, QUERY_LENGTH);
  try {
    const { hits } = await search(context, { query, limit: MEMORY_HITS, in: "notes", isLocal: true });
    return hits.map(({ path, line, snippet }) => `${path}:${line}\n${quoted(snippet)}`);
  } catch (error) {
    context.signal.throwIfAborted();
    context.notice?.(`the memory was not searched: ${messageOf(error)}`);
    return [];
  }
}

/** All that an agent is told of its task. */
export async function taskPrompt(
  context: Context,
  board: Board,
  item: Item,
  { rules, spec }: { rules: Rules; spec: readonly string[] },
): Promise<string> {
  const section = (heading: string, blocks: readonly string[]): string[] =>
    blocks.length > 0 ? [heading, ...blocks] : [];
  const story = item.parent ? findItem(board, item.parent) : undefined;
  const results = needsOf(board, item.id).slice(-RESULTS_SHOWN).flatMap((id) => findItem(board, id) ?? [])
    .map(({ id, title, source, result }) =>
      `${id}: ${quotedTitle({ title, source })}${
        result ? `\n${quoted(result.slice(0, RESULT_LENGTH).toWellFormed())}` : ""
      }`
    );
  const notes = notesOf(board, item.id).slice(-5).map(({ author, text }) =>
    `${author}:\n${quoted(text.slice(0, RESULT_LENGTH).toWellFormed())}`
  );
  return cleanText([
    `[agentgrid] Your task is ${item.id}: ${quotedTitle(item)}`,
    ...(item.description ? [item.description] : []),
    ...(story ? [`It is part of: ${story.title}`] : []),
    ...spec,
    ...section("Notes on it:", notes),
    ...section("It builds on these, which are done:", results),
    ...section("From the team's memory, in case it helps:", await memoryFor(context, item)),
    item.is_research ? RESEARCH : howToWork(rules),
  ].join("\n\n"));
}
