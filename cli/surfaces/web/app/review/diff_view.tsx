import { Fragment, type VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Row } from "../../../../overview/overview.ts";
import type { View } from "../../../../platform/view.ts";
import type { Diff } from "../../../../worktrees/diff_operation.ts";
import type { Comment } from "../../review/operations.ts";
import { appState } from "../connection.ts";
import { FormDialog } from "../form_dialog.tsx";
import { Empty, Presented } from "../parts.tsx";
import { act, announce, request } from "../requests.ts";
import { parsePatch, type PatchLine } from "./patch.ts";

const LINES_SHOWN = 500;
const FILES_OPEN = 20;
const SIGNS = { added: "+", removed: "−", context: " ", hunk: "" };

interface Commenting {
  comments: Comment[];
  setComments(comments: Comment[]): void;
}

/** Unsent comments outlive a reload. */
function useComments(worktree: string): Commenting & { forget(sent: Comment[]): void } {
  const key = `comments ${worktree}`;
  const stored = (): Comment[] => JSON.parse(sessionStorage.getItem(key) ?? "[]");
  const [comments, set] = useState(stored);
  function setComments(next: Comment[]): void {
    sessionStorage.setItem(key, JSON.stringify(next));
    set(next);
  }
  return {
    comments,
    setComments,
    // Remove only what was sent, since more comments may have been written meanwhile.
    forget: (sent) =>
      setComments(stored().filter((one) => !sent.some((gone) => JSON.stringify(gone) === JSON.stringify(one)))),
  };
}

function isOn(comment: Comment, path: string, { kind, number, text }: PatchLine): boolean {
  return comment.path === path && comment.line === number && comment.isRemoved === (kind === "removed") &&
    comment.code === text;
}

function CommentBox({ comment, comments, setComments }: Commenting & { comment: Comment }): VNode {
  return (
    <div class="comment row">
      <textarea
        aria-label={`Comment on ${comment.path}:${comment.line}`}
        rows={2}
        value={comment.text}
        onInput={({ currentTarget: { value: text } }) =>
          setComments(comments.map((one) => one === comment ? { ...one, text } : one))}
      />
      <button type="button" onClick={() => setComments(comments.filter((one) => one !== comment))}>Remove</button>
    </div>
  );
}

function FileDiff(
  { file, lines, startsOpen, ...commenting }: Commenting & {
    file: Diff["files"][number];
    lines: PatchLine[];
    startsOpen: boolean;
  },
): VNode {
  const { path } = file;
  const [shown, setShown] = useState(LINES_SHOWN);
  const [isOpen, setOpen] = useState(startsOpen);
  const commentOn = (line: PatchLine): Comment | undefined =>
    commenting.comments.find((comment) => isOn(comment, path, line));
  function begin(line: PatchLine, row: Element | null): void {
    if (!commentOn(line)) {
      commenting.setComments([...commenting.comments, {
        path,
        line: line.number,
        isRemoved: line.kind === "removed",
        code: line.text,
        text: "",
      }]);
    }
    setTimeout(() => row?.nextElementSibling?.querySelector("textarea")?.focus());
  }
  return (
    <details class="panel file" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <b>{file.from ? `${file.from} → ${path}` : path}</b>{" "}
        <span class="quiet">{file.added === null ? `binary or large, ${file.status}` : file.status}</span>{" "}
        {file.protected && <span class="badge attention">protected</span>}
      </summary>
      {isOpen && lines.slice(0, shown).map((line, at) => {
        const comment = commentOn(line);
        return (
          <Fragment key={at}>
            <div class={`line ${line.kind}`}>
              {line.kind !== "hunk" && (
                <button
                  type="button"
                  aria-label={`Comment on ${line.kind === "removed" ? "removed " : ""}line ${line.number} of ${path}`}
                  onClick={(event) => begin(line, event.currentTarget.parentElement)}
                >
                  {line.number}
                </button>
              )}
              <code>{SIGNS[line.kind]} {line.text}</code>
            </div>
            {comment && <CommentBox comment={comment} {...commenting} />}
          </Fragment>
        );
      })}
      {lines.length > shown && (
        <button type="button" onClick={() => setShown(shown * 4)}>Show more ({lines.length - shown} lines left)</button>
      )}
    </details>
  );
}

export function DiffView({ row }: { row: Row }): VNode {
  const { id, label, base, conflicts } = row;
  const [{ result: diff, view }, setAnswer] = useState<{ result?: Diff; view: View }>({ view: ["Loading…"] });
  const [reloads, setReloads] = useState(0);
  // The diff that was on the screen when Merge was pressed, since the one behind the dialog goes on changing.
  const [merging, setMerging] = useState<Diff>();
  const [isSending, setSending] = useState(false);
  const { forget, ...commenting } = useComments(row.worktree ?? id);
  useEffect(() => {
    let isLatest = true;
    request<Diff>("worktree_diff", { target: id }).then((answer) =>
      isLatest && !(answer.isInDoubt && diff) && setAnswer(answer)
    );
    return () => void (isLatest = false);
  }, [JSON.stringify([row.diff, row.status, row.since]), appState.link === "open", reloads]);
  const patches = useMemo(() => parsePatch(diff?.patch ?? ""), [diff]);
  const written = commenting.comments.filter(({ text }) => text.trim());
  const outdated = written.filter((comment) =>
    diff && !diff.files.some(({ path }, at) => patches[at]?.some((line) => isOn(comment, path, line)))
  );

  async function send(): Promise<void> {
    setSending(true);
    if (await act("_comments", { target: id, comments: written }, { showsSuccess: true })) forget(written);
    setSending(false);
  }

  return (
    <div class="log">
      <div class="toolbar">
        <h2>
          {label} <small class="quiet">against {base ?? "its base"}</small>
        </h2>
        <button type="button" onClick={() => setReloads(reloads + 1)}>Refresh</button>
        <button type="button" disabled={written.length === 0 || isSending} onClick={send}>
          Send comments ({written.length})
        </button>
        <button type="button" class="primary" disabled={!diff?.files.length} onClick={() => setMerging(diff)}>
          Merge
        </button>
      </div>
      {conflicts.map((conflict) => (
        <p key={conflict.with} class="warning">Conflicts with {conflict.with} in {conflict.files.join(", ")}</p>
      ))}
      {diff?.warning && <p class="warning">{diff.warning}</p>}
      {diff?.truncated && <p class="warning">The patch is cut short.</p>}
      {outdated.map((comment, at) => (
        <div key={at} class="panel">
          <small class="quiet">{comment.path}:{comment.line} has changed since</small>
          <CommentBox comment={comment} {...commenting} />
        </div>
      ))}
      {!diff && <Presented view={view} />}
      {diff?.files.length === 0 && (
        <Empty title={row.merged ? "Merged" : "No changes"}>
          What {label} changes will show here. Click a line's number to comment on it.
        </Empty>
      )}
      {diff?.files.map((file, at) => (
        <FileDiff key={file.path} file={file} lines={patches[at] ?? []} startsOpen={at < FILES_OPEN} {...commenting} />
      ))}
      {merging && (
        <FormDialog
          title={`Merge ${label} into ${base ?? "its base"}?`}
          verb={merging.check ? "Check and merge" : "Merge unchecked"}
          onClose={() => {
            setMerging(undefined);
            setReloads(reloads + 1);
          }}
          callFor={(
            { squash, send_back },
          ) => ["worktree_merge", {
            target: id,
            expect: merging.snapshot,
            squash: Boolean(squash),
            send_back: Boolean(send_back),
          }]}
          onDone={(answer) => announce(answer)}
        >
          {merging.check
            ? (
              <p>
                The branch moves only if this passes: <code>{merging.check}</code>
              </p>
            )
            : <p class="warning">No check is set for this work, so none will run.</p>}
          <label class="tick">
            <input type="checkbox" name="squash" />Make one commit of it
          </label>
          <label class="tick">
            <input type="checkbox" name="send_back" />Send a conflict or a failure back to the agent
          </label>
        </FormDialog>
      )}
    </div>
  );
}
