// What is stored beside a diff, with the person's edits on top until the server has them.
import type { Place } from "../../protocol.ts";
import type { Review } from "../../review/read_operation.ts";
import type { Comment } from "../../review/records.ts";
import { act, announce, request } from "../requests.ts";

const SAVE_AFTER_MS = 300;
const RETRY_MS = 2000;

export class ReviewState {
  stored: Review | undefined;
  readonly comments = new Map<string, Comment>();
  /** The version of each file that was viewed, by its path. */
  readonly viewed = new Map<string, string | null>();
  /** The server has been asked once, whatever it said. */
  hasLoaded = false;
  hasFailedToSave = false;
  isSending = false;
  /** It is kept for the next try at a merge that has failed. */
  commitMessage = "";
  place: Place = {};
  readonly #target: string;
  readonly #onChange: () => void;
  readonly #unsaved = { comments: new Map<string, Comment>(), viewed: new Map<string, string | null>() };
  /** Calls take turns, so that an older answer never undoes a newer edit. */
  #calls = Promise.resolve();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(target: string, onChange: () => void) {
    this.#target = target;
    this.#onChange = onChange;
  }

  get isSaved(): boolean {
    return this.#unsaved.comments.size + this.#unsaved.viewed.size === 0;
  }

  get unsent(): Comment[] {
    return [...this.comments.values()].filter(({ text, sentAt }) => sentAt === null && text.trim());
  }

  isUnsaved({ id }: Comment): boolean {
    return this.#unsaved.comments.has(id);
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    return this.#calls = this.#calls.then(work).then(this.#onChange);
  }

  #saveAfter(milliseconds: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), milliseconds);
    this.#onChange();
  }

  write(comment: Comment): void {
    this.comments.set(comment.id, comment);
    this.#unsaved.comments.set(comment.id, comment);
    this.#saveAfter(SAVE_AFTER_MS);
  }

  remove(comment: Comment): void {
    this.comments.delete(comment.id);
    this.#unsaved.comments.set(comment.id, { ...comment, text: "" });
    this.#saveAfter(0);
  }

  mark(path: string, version: string | null): void {
    this.viewed.set(path, version);
    this.#unsaved.viewed.set(path, version);
    this.#saveAfter(0);
  }

  save(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.isSaved) return;
      const unsaved = this.#unsaved;
      const [comments, viewed] = [[...unsaved.comments.values()], [...unsaved.viewed]];
      const input = { worktree: this.stored?.worktree, comments, viewed };
      const answer = await request("_review_save", input, { place: this.place });
      if (!answer.result && !answer.isInDoubt && !this.hasFailedToSave) announce(answer);
      this.hasFailedToSave = !answer.result;
      if (answer.isInDoubt) this.#saveAfter(RETRY_MS);
      if (!answer.result) return;
      for (const one of comments) if (unsaved.comments.get(one.id) === one) unsaved.comments.delete(one.id);
      for (const [path, version] of viewed) if (unsaved.viewed.get(path) === version) unsaved.viewed.delete(path);
    });
  }

  load(): Promise<void> {
    this.save();
    return this.#inTurn(async () => {
      const { result } = await request<Review>("_review", { target: this.#target }, { place: this.place });
      this.hasLoaded = true;
      if (!result) return;
      this.stored = result;
      // A box that is still empty is on this page alone.
      for (const [id, one] of this.comments) if (one.text.trim() && !this.isUnsaved(one)) this.comments.delete(id);
      for (const one of result.comments) if (!this.isUnsaved(one)) this.comments.set(one.id, one);
      this.viewed.clear();
      for (const [path, version] of [...result.viewed, ...this.#unsaved.viewed]) this.viewed.set(path, version);
    });
  }

  async send(what: "comments" | "problem"): Promise<void> {
    if (this.isSending) return;
    this.isSending = true;
    this.#onChange();
    await this.save();
    if (what === "problem" || !this.hasFailedToSave) {
      await act("_review_send", { target: this.#target, what }, { place: this.place, showsSuccess: true });
    }
    await this.load();
    this.isSending = false;
    this.#onChange();
  }
}
