// The review of one worktree's work, or of the commit that a task became.
import type { VNode } from "preact";
import { useEffect, useMemo, useReducer, useRef, useState } from "preact/hooks";
import type { Row } from "../../../../overview/overview.ts";
import { addressOf, go, type Route } from "../address.ts";
import { appState } from "../connection.ts";
import { Empty, IconLink, PHONE, Presented } from "../parts.tsx";
import { CommentBox } from "./comment_box.tsx";
import { Evidence, nameOf } from "./evidence.tsx";
import { Counts, FileDiff } from "./file_diff.tsx";
import { FileList, showFile } from "./file_list.tsx";
import { type ChangedFile, filesOf } from "./files.ts";
import { ChangedDialog, type Merged, MergeDialog } from "./merge_dialog.tsx";
import { ReviewState } from "./review_state.ts";
import { useDiff } from "./use_diff.ts";
import { ALL, Standing } from "./worktree_list.tsx";

/** `target` is an agent's id, or a task's in the project that the address names. */
function rowOf(target: string, { host, folder = appState.setting.checkout }: Route["query"]): Row | undefined {
  return appState.agents.find((row) =>
    row.id === target || (row.task?.id === target && row.task.folder === folder && row.host === host)
  );
}

export function DiffView({ target, query }: { target: string; query: Route["query"] }): VNode {
  const [, redraw] = useReducer((count: number) => count + 1, 0) as [number, () => void];
  const [review] = useState(() => new ReviewState(target, redraw));
  const row = rowOf(target, query);
  // The row goes when its agent is replaced or its host is out of reach, and that host is still the one to ask.
  const host = useRef(query.host);
  host.current ??= row?.host;
  const place = review.place = { host: host.current, folder: query.folder };
  const news = JSON.stringify([
    row?.diff,
    row?.status,
    row?.since,
    row?.task,
    row?.pull_request,
    appState.link,
    appState.isHidden,
  ]);
  const { diff, view, isStale, isGone, compare, reload } = useDiff(target, place, news);
  const [dialog, setDialog] = useState<"comparing" | "merge" | "changed">();
  const files = useMemo(() => diff ? filesOf(diff) : [], [diff?.files]);
  const isSplit = !PHONE.matches && localStorage.getItem("diff") === "split";
  const isReady = diff && (review.hasLoaded || !diff.worktree);

  // A task's agent goes when the task merges, and its commit is what is left to see.
  const ofTask = useRef<string>(null);
  if (row?.task && row.task.id !== target) {
    ofTask.current = addressOf("changes", row.task.id, { host: place.host, folder: row.task.folder });
  }
  useEffect(() => void (isGone && ofTask.current && go(ofTask.current, { replaces: true })), [isGone]);
  useEffect(() => void review.load(), [news, place.host]);
  useEffect(() => void (isReady && query.file && showFile(query.file)), [Boolean(isReady), query.file]);
  useEffect(() => {
    const warn = (event: Event): unknown => review.isSaved || (review.save(), event.preventDefault());
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, []);

  const comments = Map.groupBy(review.comments.values(), ({ path }) => path);
  const paths = useMemo(() => new Set(files.map(({ path }) => path)), [files]);
  const isViewed = ({ path, version }: ChangedFile): boolean => review.viewed.get(path) === version;
  const canEdit = Boolean(diff?.worktree && review.stored);
  const unsent = review.unsent.length;

  async function beginMerge(): Promise<void> {
    if (dialog) return;
    setDialog("comparing");
    setDialog(await compare() ? "changed" : "merge");
  }
  function afterMerge({ task }: Merged): void {
    if (task && ofTask.current) go(ofTask.current, { replaces: true });
    else reload();
  }
  function closeDialog(): void {
    setDialog(undefined);
    review.load();
  }

  return (
    <>
      <div class="toolbar review-bar">
        <div>
          <IconLink icon="back" label="All changes" href={addressOf("changes", ALL)} />
          <h1 class="clipped">
            {row?.task ? `${row.task.id} ${row.task.title}` : diff?.label ?? row?.label ?? "Changes"}
          </h1>
          {row && <Standing row={row} />}
          {diff?.commit && <span class="badge good">merged as {diff.commit.slice(0, 7)}</span>}
          {diff && files.length > 0 && <Counts {...diff} />}
          {diff?.base && <small class="quiet wide">against {diff.base}</small>}
          {row && <IconLink icon="messages" label="Open the conversation" href={addressOf("agent", row.id)} />}
        </div>
        <button
          type="button"
          class="wide"
          disabled={files.length === 0}
          aria-pressed={isSplit}
          onClick={() => (localStorage.setItem("diff", isSplit ? "unified" : "split"), redraw())}
        >
          Side by side
        </button>
        {canEdit && (
          <>
            <button type="button" onClick={() => (reload(), review.load())}>Refresh</button>
            <button
              type="button"
              aria-disabled={unsent === 0 || review.isSending}
              onClick={() => unsent > 0 && review.send("comments")}
            >
              Send comments ({unsent})
            </button>
            <button type="button" class="primary" disabled={files.length === 0} onClick={beginMerge}>Merge</button>
          </>
        )}
      </div>
      {isStale && (
        <div class="warning stale" role="status">
          The work has changed since this was shown.
          <button type="button" onClick={() => (reload(), review.load())}>Show the new changes</button>
        </div>
      )}
      {diff && isGone && !ofTask.current && <p class="warning" role="status">This agent has been removed.</p>}
      {!diff && <Presented view={view} />}
      {diff && isReady && (
        <div class="review">
          <aside aria-label="About these changes">
            {canEdit && <Evidence row={row} diff={diff} review={review} />}
            {files.length > 0 && (
              <FileList
                files={files}
                current={query.file}
                isViewed={isViewed}
                countComments={({ path }) => comments.get(path)?.length ?? 0}
              />
            )}
          </aside>
          <div class="diff">
            {diff.warning && <p class="warning">{diff.warning}</p>}
            {diff.truncated && <p class="warning">The diff is cut short at 10 MB. Merge takes all of the work.</p>}
            {canEdit &&
              [...review.comments.values()].filter(({ path, sentAt }) => !sentAt && !paths.has(path)).map((comment) => (
                <div key={comment.id} class="file">
                  <CommentBox comment={comment} review={review} apart="is no longer in the diff" />
                </div>
              ))}
            {files.length === 0 && (
              <Empty title={row?.merged ? "Merged" : "No changes"}>
                {row?.merged
                  ? `All of its work is in ${diff.base}.`
                  : `What ${nameOf(diff, row)} changes will show here. Press a line's number to comment on it.`}
              </Empty>
            )}
            {files.map((file) => (
              <FileDiff
                key={file.path}
                file={file}
                isSplit={isSplit}
                comments={canEdit && comments.get(file.path) || []}
                review={canEdit ? review : undefined}
              />
            ))}
          </div>
        </div>
      )}
      {diff && dialog === "changed" && (
        <ChangedDialog
          label={nameOf(diff, row)}
          onShow={reload}
          onClose={closeDialog}
        />
      )}
      {diff && dialog === "merge" && (
        <MergeDialog
          diff={diff}
          label={nameOf(diff, row)}
          pull={row?.pull_request}
          review={review}
          unviewed={files.filter((file) => !isViewed(file)).length}
          onMerged={afterMerge}
          onChanged={() => (setDialog("changed"), compare())}
          onClose={closeDialog}
        />
      )}
    </>
  );
}
