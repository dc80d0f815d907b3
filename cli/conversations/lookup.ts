// Finds conversations in the vendors' own files, whoever started them.
import { historyFor } from "../agents/copied_history.ts";
import { acpAdapterNameOf } from "../agents/declared.ts";
import { settingsFrom } from "../agents/environment.ts";
import { isConversationId } from "../agents/arguments.ts";
import type { History } from "../agents/history.ts";
import { adapterNamed, ADAPTERS } from "../agents/registry.ts";
import { loggedConversations } from "../memory/conversations.ts";
import { projectAt } from "../memory/project.ts";
import type { Context } from "../platform/context.ts";
import { messageOf } from "../platform/errors.ts";
import { repositoryOf } from "../platform/git/repository.ts";
import { isWithin } from "../platform/paths.ts";
import { worktreeAt } from "../platform/worktree_records.ts";
import type { ConversationRef } from "../sessions/history_reader.ts";
import { loadConfig } from "../settings/config.ts";
import { requireMayCrossProjects } from "../terminal/leads/guards.ts";

export interface FoundConversation extends ConversationRef {
  /** The agent of ours that last held it. */
  agentId?: string;
  label?: string;
  repository?: string | null;
}

export interface RecentConversation extends FoundConversation {
  updatedAt: number;
  firstPrompt: string;
}

/** One vendor's files may be unreadable, or in a format that has changed. The others still count. */
async function fromEachVendor<T>(
  context: Context,
  read: (history: History, adapter: string) => T[],
): Promise<T[]> {
  const found: T[] = [];
  const { declarations } = await loadConfig(context);
  const overAcp = declarations.flatMap((declaration) => adapterNamed(acpAdapterNameOf(declaration) ?? "") ?? []);
  for (const { name, title, history } of [...ADAPTERS, ...overAcp]) {
    try {
      if (history) found.push(...read(await history(), name));
    } catch (error) {
      context.notice?.(`the conversations of ${title} cannot be read: ${messageOf(error)}`);
    }
  }
  return found;
}

/** By its id, in any project. An agent gets only those of its own. */
export async function findConversation(context: Context, id: string): Promise<FoundConversation | undefined> {
  if (!isConversationId(id)) return undefined;
  const here = { cwd: context.cwd, settings: settingsFrom(context.env) };
  const [found]: FoundConversation[] = [
    ...loggedConversations(context.store).filter((logged) => logged.id === id),
    ...await fromEachVendor(context, (history, adapter) => {
      const cwd = history.folderOf(here, id);
      return cwd ? [{ id, adapter, place: { ...here, cwd } }] : [];
    }),
  ];
  const { key, trees } = projectAt(context.cwd);
  const isOwn = !found || (found.repository ?? repositoryOf(found.place.cwd)) === key ||
    trees.some((tree) => isWithin(found.place.cwd, tree));
  if (!isOwn) await requireMayCrossProjects(context, `The conversation ${id} is another project's`, "Ask the user.");
  return found;
}

/** Those of the caller's project, the latest first. */
export async function recentConversations(context: Context, limit: number): Promise<RecentConversation[]> {
  const { key, trees } = projectAt(context.cwd);
  const settings = settingsFrom(context.env);
  // Those in worktrees of ours are logged, also when the worktree is gone.
  const folders = trees.filter((tree) => !worktreeAt(context, tree));
  const logged = loggedConversations(context.store).filter(({ repository, place }) =>
    repository === key || trees.some((tree) => isWithin(place.cwd, tree))
  );
  const aliases = new Set<string | undefined>();
  const found = await fromEachVendor(context, (history, adapter): Omit<RecentConversation, "firstPrompt">[] => [
    ...logged.filter((one) => one.adapter === adapter).slice(-limit).map((one) => ({
      ...one,
      updatedAt: adapterNamed(adapter)?.terminal?.readTurns(one.place, one.id, Infinity).at(-1)?.updatedAt ?? 0,
    })),
    ...folders.flatMap((cwd) => history.list({ cwd, settings })).map(({ id, alias, cwd, updatedAt }) => {
      aliases.add(alias);
      return { id, adapter, place: { cwd, settings }, updatedAt };
    }),
  ]);
  const all = found.filter(({ id }) => !aliases.has(id));
  const recent: RecentConversation[] = [];
  for (const [, [one]] of Map.groupBy(all.sort((a, b) => b.updatedAt - a.updatedAt), ({ id }) => id)) {
    if (!one || recent.length === limit) break;
    const history = await historyFor(one);
    const events = history?.find(one.place, one.id) && history.events(one.place, one.id, { withTools: false });
    const first = events?.find(({ type }) => type === "prompt");
    if (first?.type === "prompt") recent.push({ ...one, firstPrompt: first.text });
  }
  return recent;
}
