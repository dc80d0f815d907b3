// Each start of Gemini deletes, in its folder, every chat that has no header or no message, and with it every other
// file of the same short id. So a pane with no prompt yet loses its file to a neighbour, and then writes one with no
// header, which the next start deletes in turn. We mend such files at once, and keep a copy of each conversation.
import { digestOf } from "../../platform/digest.ts";
import { makeFolder, modifiedAt, readText, replaceFile, statOf, writeAtomically } from "../../platform/files.ts";
import { tryLock } from "../../platform/locks.ts";
import { basename, dirname } from "../../platform/paths.ts";
import type { Safeguard } from "../adapter.ts";
import type { Place } from "../probe.ts";
import { type Chat, chatOf, chatsFolder, chatsIn, hasTurns, idOf } from "./chats.ts";

function append(path: string, text: string): void {
  Deno.writeTextFileSync(path, text, { append: true, create: false });
}

/** Gemini finds a header anywhere in the file, and appending cannot lose a line that it is writing. */
function addHeader({ cwd }: Place, { path }: Chat, sessionId: string): void {
  const time = new Date(statOf(path)?.birthtime ?? Date.now()).toISOString();
  // An import would add its cost to every command.
  const projectHash = digestOf(cwd);
  const header = { sessionId, projectHash, startTime: time, lastUpdated: time, kind: "main" };
  append(path, `\n${JSON.stringify(header)}\n`);
}

function copyOf(kept: string, conversation: string): Chat | undefined {
  return chatsIn(`${kept}/${conversation}`)[0];
}

function restOf(file: Deno.FsFile): string {
  const bytes = new Uint8Array(file.statSync().size - file.seekSync(0, Deno.SeekMode.Current));
  return new TextDecoder().decode(bytes.subarray(0, file.readSync(bytes) ?? 0));
}

/** Puts the copy before the lines that Gemini has written since the deletion, and those that it writes meanwhile. */
function restoreFrom(copy: Chat, path: string): void {
  makeFolder(dirname(path));
  using replaced = Deno.openSync(path, { read: true, append: true, create: true, mode: 0o600 });
  const since = restOf(replaced);
  // A file with a header of its own is a blank chat.
  replaceFile(path, `${readText(copy.path) ?? ""}${idOf(path) ? "" : since}`);
  append(path, restOf(replaced));
}

function mend(place: Place, chat: Chat, { known, kept }: { known: readonly string[]; kept: string }): void {
  const id = known.find((id) => id.startsWith(chat.shortId));
  const isTaken = chatsIn(chatsFolder(place)).some(({ path, shortId }) => shortId === chat.shortId && idOf(path));
  const copy = id && !isTaken ? copyOf(kept, id) : undefined;
  // The conversation was deleted under a running pane, which has gone on in a new file.
  if (copy) restoreFrom(copy, chat.path);
  // An id of its own keeps a second file from being taken for the first.
  else addHeader(place, chat, id && !isTaken ? id : `${chat.shortId}${crypto.randomUUID().slice(8)}`);
}

function keep(path: string, folder: string): void {
  const copy = `${folder}/${basename(path)}`;
  if (statOf(copy)?.size === statOf(path)?.size || !idOf(path) || !hasTurns(path)) return;
  makeFolder(folder);
  writeAtomically(copy, (draft) => Deno.copyFileSync(path, draft));
  for (const other of chatsIn(folder).filter((other) => other.path !== copy)) Deno.removeSync(other.path);
}

function putBack(place: Place, conversation: string, kept: string): void {
  const [folder, copy, chat] = [chatsFolder(place), copyOf(kept, conversation), chatOf(place, conversation)];
  if (!folder || !copy || (chat && hasTurns(chat))) return;
  restoreFrom(copy, `${folder}/${basename(copy.path)}`);
}

/** A blank file of the conversation's name would take the real one with it at the next start. */
function removeBlankTwins(place: Place, conversation: string): void {
  const twins = chatsIn(chatsFolder(place)).filter(({ shortId }) => conversation.startsWith(shortId));
  const blank = twins.filter(({ path }) => !hasTurns(path));
  if (blank.length < twins.length) blank.forEach(({ path }) => Deno.removeSync(path));
}

function mendAll(place: Place, chats: readonly Chat[], others: { known: readonly string[]; kept: string }): void {
  for (const chat of chats) if (!idOf(chat.path) && hasTurns(chat.path)) mend(place, chat, others);
}

export const safeguard: Safeguard = {
  protect(probe, { own, known }, kept) {
    makeFolder(kept);
    // Two that mend one file at once would give it two headers. Whoever has the lock does the work.
    using turn = tryLock(`${kept}/lock`);
    if (!turn) return;
    const chats = chatsIn(chatsFolder(probe)).filter(({ path }) => modifiedAt(path) >= probe.startedAt);
    mendAll(probe, chats, { known, kept });
    if (!own) return;
    putBack(probe, own, kept);
    removeBlankTwins(probe, own);
    const path = chatOf(probe, own);
    if (path) keep(path, `${kept}/${own}`);
  },

  recover(place, conversation, kept) {
    const chats = chatsIn(chatsFolder(place)).filter(({ shortId }) => conversation.startsWith(shortId));
    mendAll(place, chats, { known: [conversation], kept });
    putBack(place, conversation, kept);
    removeBlankTwins(place, conversation);
    const ids = chatsIn(chatsFolder(place)).filter(({ shortId }) => conversation.startsWith(shortId))
      .flatMap(({ path }) => idOf(path) ?? []);
    return ids.includes(conversation) ? conversation : ids[0] ?? conversation;
  },
};
