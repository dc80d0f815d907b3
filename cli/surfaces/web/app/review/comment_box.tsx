import type { VNode } from "preact";
import type { Comment } from "../../review/records.ts";
import { Time } from "../parts.tsx";
import type { ReviewState } from "./review_state.ts";

interface CommentBoxProps {
  comment: Comment;
  review: ReviewState;
  /** For one that is not under its line: what to say after the line's number. */
  apart?: string;
}

/** Goes to the line that a comment's box stands under, or else to the name of its file. */
function leave(inBox: HTMLElement): void {
  let above = inBox.closest(".comment")?.previousElementSibling;
  while (above?.matches(".comment")) above = above.previousElementSibling;
  const line = [...above?.querySelectorAll<HTMLElement>("button.number") ?? []].at(-1);
  (line ?? inBox.closest("section")?.querySelector("button"))?.focus({ preventScroll: true });
}

export function CommentBox({ comment, review, apart }: CommentBoxProps): VNode {
  const { id, path, line, code, text, sentAt } = comment;
  const saving = review.hasFailedToSave ? <span class="bad">Not saved yet</span> : "Saving…";
  return (
    <div class="comment">
      {apart !== undefined && (
        <>
          <small class="quiet">{path}:{line} {apart}</small>
          <code class="clipped">{code}</code>
        </>
      )}
      {sentAt !== null ? <p>{text}</p> : (
        <textarea
          id={id}
          aria-label={`Comment on ${path}:${line}`}
          rows={2}
          value={text}
          onInput={({ currentTarget }) => review.write({ ...comment, text: currentTarget.value })}
          onKeyDown={({ key, isComposing, currentTarget }) => key === "Escape" && !isComposing && leave(currentTarget)}
          onBlur={() => review.save()}
        />
      )}
      <footer>
        <small class="quiet">
          {sentAt !== null && (
            <>
              Sent <Time at={sentAt} />
            </>
          )}
          {sentAt === null && text.trim() && (review.isUnsaved(comment) ? saving : "Saved, not sent")}
        </small>
        <button
          type="button"
          aria-label={`Remove the comment on ${path}:${line}`}
          onClick={({ currentTarget }) => {
            leave(currentTarget);
            review.remove(comment);
          }}
        >
          Remove
        </button>
      </footer>
    </div>
  );
}
