// Commit messages for work that its agent has not committed. They say what was asked for, or else what changed.
import { ABSENT, type TreeChange } from "../platform/git/trees.ts";
import { basename, dirname, isWithin } from "../platform/paths.ts";

const SHORT_SUBJECT = 72;
const LONGEST_SUBJECT = 200;
const LONGEST_PURPOSE = 2000;
const FILES_LISTED = 50;

/** The part of a prompt that says what it is for: its first paragraph. The rest is for the agent alone. */
export function purposeIn(prompt: string): string | null {
  const [paragraph = ""] = prompt.replace(/\r\n?/g, "\n").trim().split(/\n\s*\n/, 1);
  const purpose = paragraph.replace(/^#+\s+/, "").replace(/\n(?=\p{Ll})/gu, " ").trim();
  return purpose && purpose.length <= LONGEST_PURPOSE ? purpose : null;
}

function verbFor({ mode, oldMode }: TreeChange): string {
  return oldMode === ABSENT ? "add" : mode === ABSENT ? "remove" : "update";
}

function commonFolderOf(changes: readonly TreeChange[]): string {
  let folder = dirname(`/${changes[0]?.path}`);
  while (!changes.every(({ path }) => isWithin(`/${path}`, folder))) folder = dirname(folder);
  return folder.slice(1);
}

/** Such as "Add login.ts; update app.ts and routes.ts", with the whole paths below it if that leaves any in doubt. */
function describeChanges(changes: readonly TreeChange[]): { subject: string; list: string } {
  const shown = (text: string): string => text.replace(/\p{Cc}/gu, "?");
  const groups = [...Map.groupBy(changes, verbFor)];
  const inWords = (names: readonly string[]): string => names.join(", ").replace(/, (?!.*, )/, " and ");
  const named = groups.map(([verb, files]) => `${verb} ${inWords(files.map(({ path }) => basename(path)))}`).join("; ");
  const folder = commonFolderOf(changes);
  const count = `${changes.length} ${changes.length === 1 ? "file" : "files"}`;
  const counted = `${groups.length === 1 ? groups[0]?.[0] : "change"} ${count}${folder && ` in ${folder}`}`;
  const subject = named && named.length <= SHORT_SUBJECT ? named : counted;
  const lines = changes.slice(0, FILES_LISTED).map((change) => `- ${verbFor(change)} ${shown(change.path)}`);
  const rest = changes.length > FILES_LISTED ? [`- and ${changes.length - FILES_LISTED} more`] : [];
  return {
    subject: shown(subject).replace(/^./, (first) => first.toUpperCase()),
    list: subject === named && changes.every(({ path }) => !path.includes("/")) ? "" : [...lines, ...rest].join("\n"),
  };
}

export function joinParagraphs(...paragraphs: (string | null | undefined)[]): string {
  return paragraphs.map((paragraph) => paragraph?.trim()).filter(Boolean).join("\n\n");
}

/** A subject is a whole line or a whole sentence, and is never cut short. */
export function messageFor(purpose: string | null, changes: readonly TreeChange[]): string {
  const [line = ""] = purpose?.split("\n", 1) ?? [];
  const sentence = line.length <= SHORT_SUBJECT ? line : /^.{20,}?[.!?](?= +\p{Lu})/u.exec(line)?.[0] ?? line;
  if (purpose && sentence.length <= LONGEST_SUBJECT) return joinParagraphs(sentence, purpose.slice(sentence.length));
  const { subject, list } = describeChanges(changes);
  return joinParagraphs(subject, purpose, list);
}
