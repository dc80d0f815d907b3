import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { addressWith, go } from "../address.ts";
import { PHONE } from "../parts.tsx";
import { Counts } from "./file_diff.tsx";
import type { ChangedFile } from "./files.ts";

/** A shorter list needs no filter. */
const FILTER_FROM = 10;

export function showFile(path: string): void {
  const section = document.getElementById(`file ${path}`);
  section?.scrollIntoView();
  section?.querySelector("button")?.focus({ preventScroll: true });
}

interface EntryProps {
  file: ChangedFile;
  isViewed: boolean;
  isCurrent: boolean;
  comments: number;
}

function Entry({ file, isViewed, isCurrent, comments }: EntryProps): VNode {
  const { path } = file;
  const cut = path.lastIndexOf("/");
  const choose = (): void => (go(addressWith({ file: path }), { replaces: true }), showFile(path));
  return useMemo(() => (
    <button type="button" title={path} aria-current={isCurrent} onClick={choose}>
      <span class="clipped">
        {isViewed && <span class="good mark" role="img" aria-label="viewed">✓</span>}
        {path.slice(cut + 1)} <small class="quiet">{path.slice(0, cut + 1)}</small>
      </span>
      {comments > 0 && <span class="badge busy" role="img" aria-label={`comments: ${comments}`}>{comments}</span>}
      <Counts {...file} />
    </button>
  ), [file, isViewed, isCurrent, comments]);
}

interface FileListProps {
  files: readonly ChangedFile[];
  current: string | undefined;
  isViewed(file: ChangedFile): boolean;
  countComments(file: ChangedFile): number;
}

export function FileList({ files, current, isViewed, countComments }: FileListProps): VNode {
  const [filter, setFilter] = useState("");
  const [isOpen, setOpen] = useState(!PHONE.matches);
  const found = files.filter(({ path }) => path.toLowerCase().includes(filter.trim().toLowerCase()));
  return (
    <details class="panel file-list" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <b>Files</b> <span class="quiet">{files.filter(isViewed).length} of {files.length} viewed</span>
      </summary>
      {(files.length >= FILTER_FROM || filter) && (
        <input
          type="search"
          aria-label="Find a file"
          placeholder="Find a file"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      )}
      <nav aria-label="Files">
        {isOpen && found.map((file) => (
          <Entry
            key={file.path}
            file={file}
            isViewed={isViewed(file)}
            isCurrent={file.path === current}
            comments={countComments(file)}
          />
        ))}
      </nav>
    </details>
  );
}
