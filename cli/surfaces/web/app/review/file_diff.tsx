import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Comment } from "../../review/records.ts";
import { PHONE } from "../parts.tsx";
import { newRequestId } from "../requests.ts";
import { CommentBox } from "./comment_box.tsx";
import { FileLines } from "./file_lines.tsx";
import { type ChangedFile, placeOf, positionOf } from "./files.ts";
import type { ReviewState } from "./review_state.ts";

const LINES_AT_FIRST = 600;
const LINE_PIXELS = 20;
const HEADER_PIXELS = 38;

export function Counts({ added, deleted }: { added: number | null; deleted: number | null }): VNode {
  return (
    <small class="counts">
      {added !== null && <span class="good">+{added}</span>} {deleted !== null && <span class="bad">−{deleted}</span>}
    </small>
  );
}

function whyNoLines({ added, isCut, status }: ChangedFile): string {
  if (isCut) return "The diff is cut short at 10 MB, so not all of this file's change is shown.";
  if (added === null) return "It is binary, or larger than 10 MB.";
  return status === "renamed" ? "Only its name has changed." : "It is empty, or only its mode has changed.";
}

interface FileDiffProps {
  file: ChangedFile;
  isSplit: boolean;
  comments: readonly Comment[];
  /** Without it there is nothing to comment on or to mark, as for work that has merged. */
  review: ReviewState | undefined;
}

function Drawn({ file, isSplit, comments, review }: FileDiffProps): VNode {
  const { path, from, status, lines, version, fold } = file;
  const mark = review?.viewed.get(path);
  const isViewed = mark === version;
  const section = useRef<HTMLElement>(null);
  const [choice, choose] = useState<{ isOpen: boolean; version: string }>();
  const [count, setCount] = useState(LINES_AT_FIRST);
  const [wasNear, setNear] = useState(false);
  const isOpen = choice?.version === version ? choice.isOpen : !isViewed && !fold;
  const isDrawn = isOpen && (wasNear || comments.length > 0);
  const height = isOpen ? Math.min(lines.length, count) * LINE_PIXELS : 0;
  // Lines are drawn when they come near the screen, so that a diff of any size opens at once.
  useEffect(() => {
    const box = section.current as HTMLElement;
    const options = { root: box.closest(PHONE.matches ? ".review" : ".diff"), rootMargin: "1200px" };
    const observer = new IntersectionObserver(
      (seen) => seen.some((one) => one.isIntersecting) && setNear(true),
      options,
    );
    if (!wasNear) observer.observe(box);
    return () => observer.disconnect();
  }, [wasNear, PHONE.matches]);

  const positions = Map.groupBy(comments, (comment) => positionOf(comment, file));
  const boxes = (at: number | undefined, apart?: string): VNode[] | undefined =>
    review &&
    positions.get(at)?.map((one) => <CommentBox key={one.id} comment={one} review={review} apart={apart} />);
  function comment(at: number): void {
    const line = lines[at];
    if (!review || !line) return;
    const begun = [...review.comments.values()].find((one) =>
      one.path === path && one.sentAt === null && positionOf(one, file) === at
    );
    const id = begun?.id ?? newRequestId();
    if (!begun) review.write({ ...placeOf(path, line), id, text: "", sentAt: null });
    setTimeout(() => document.getElementById(id)?.focus());
  }
  const onComment = useRef(comment);
  onComment.current = comment;
  function setViewed(now: boolean): void {
    review?.mark(path, now ? version : null);
    choose(undefined);
    // Folding a file from its middle would otherwise leave the reader somewhere in a later one.
    setTimeout(() => section.current?.scrollIntoView({ block: "nearest" }));
  }

  return (
    <section
      class="file"
      ref={section}
      aria-label={path}
      id={`file ${path}`}
      style={{ containIntrinsicHeight: `auto ${HEADER_PIXELS + height}px` }}
    >
      <header>
        <button type="button" class="bare" aria-expanded={isOpen} onClick={() => choose({ isOpen: !isOpen, version })}>
          {from ? `${from} → ${path}` : path}
        </button>
        {(status === "added" || status === "deleted") && <small class="quiet">{status}</small>}
        {fold && <span class="badge quiet">{fold}</span>}
        {file.protected && <span class="badge attention">protected</span>}
        {mark && !isViewed && <span class="badge busy">changed since viewed</span>}
        <Counts {...file} />
        {review && (
          <label>
            <input
              type="checkbox"
              aria-label={`Viewed ${path}`}
              checked={isViewed}
              onChange={({ currentTarget }) => setViewed(currentTarget.checked)}
            />
            Viewed
          </label>
        )}
      </header>
      {[...positions.keys()].map((at) =>
        at === undefined ? boxes(at, "has changed since") : (!isDrawn || at >= count) && boxes(at, "")
      )}
      {isOpen && !isDrawn && <div style={{ height }} />}
      {isDrawn && (
        <FileLines
          file={file}
          count={count}
          isSplit={isSplit && status !== "added" && status !== "deleted"}
          under={(at) => at !== undefined && boxes(at)}
          onComment={(at) => onComment.current(at)}
        />
      )}
      {isOpen && (lines.length === 0 || file.isCut) && <p class="quiet">{whyNoLines(file)}</p>}
      {isOpen && lines.length > count && (
        <button type="button" onClick={() => setCount(count * 4)}>Show more ({lines.length - count} lines left)</button>
      )}
    </section>
  );
}

/** It is drawn again only when something of its own has changed. */
export function FileDiff(props: FileDiffProps): VNode {
  const { file, isSplit, comments, review } = props;
  const states = JSON.stringify(comments.map((one) => [one, review?.isUnsaved(one), review?.hasFailedToSave]));
  return useMemo(() => <Drawn {...props} />, [
    file,
    isSplit,
    PHONE.matches,
    review,
    review?.viewed.get(file.path),
    states,
  ]);
}
