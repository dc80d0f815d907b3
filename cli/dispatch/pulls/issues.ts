// Puts the issues that have the run's label on the board.
import { importIssues, type IssueFilter, lastIssueFilter, readIssues } from "../../board/issues.ts";
import type { Board } from "../../board/items.ts";
import type { Context } from "../../platform/context.ts";
import { messageOf } from "../../platform/errors.ts";
import { log } from "../apply.ts";
import { eventsOf } from "../events.ts";
import { firstLine } from "../policy/transitions.ts";
import type { Settings } from "../settings.ts";
import type { Scope } from "../steps/scope.ts";
import { isOutage, withRemote } from "./access.ts";
import { changeRemoteState, remoteStateOf } from "./rows.ts";

/** Others' issues are taken only if the last import of that label has allowed it. */
function filterFor(board: Board, { label }: Settings): IssueFilter {
  const last = lastIssueFilter(board);
  return { label, anyAuthor: last?.label === label && last?.anyAuthor };
}

export async function issuesToTake(context: Context, board: Board, settings: Settings): Promise<string[]> {
  if (settings.label === undefined) return [];
  const { source } = await readIssues(context, filterFor(board, settings));
  return source.match(board).tasks.filter(({ earlier }) => !earlier).map(({ title }) => title);
}

export async function takeIssues(scope: Scope): Promise<void> {
  const { context, board, run } = scope;
  const here = Object.create(context, { cwd: { value: run.settings.root } });
  const { added, warnings } = await withRemote(scope, () => importIssues(here, filterFor(board, run.settings))).then(
    ({ added, skipped }) => ({
      added,
      warnings: skipped.map(({ number, reason }) => `Issue #${number} is not taken: ${reason}`),
    }),
    (error) => {
      if (context.signal.aborted || isOutage(error)) throw error;
      return { added: [], warnings: [`Issues cannot be taken: ${firstLine(messageOf(error))}`] };
    },
  );
  const said = warnings.length > 0 ? eventsOf(board.store, run.id).map((event) => "text" in event && event.text) : [];
  const at = Date.now();
  board.store.transaction(() => {
    const { foundAt = at } = remoteStateOf(scope).issues ?? {};
    changeRemoteState(scope, { issues: { at, foundAt: added.length > 0 ? at : foundAt } });
    for (const { id } of added) log(scope, { kind: "added", task: id, from: "issue" });
    for (const text of warnings.filter((text) => !said.includes(text))) log(scope, { kind: "warning", text });
  });
}
