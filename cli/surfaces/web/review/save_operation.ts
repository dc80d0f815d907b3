import * as z from "zod/mini";
import { refusal } from "../../../platform/errors.ts";
import { defineOperation } from "../../../platform/operation.ts";
import { worktreeById } from "../../../platform/worktree_records.ts";
import { COMMENT, markViewed, saveComment, VIEWED } from "./records.ts";

/** Stores the comments and marks that have changed. It can be repeated. */
export default defineOperation({
  effect: "write",
  input: z.object({ worktree: z.string(), comments: z.array(COMMENT), viewed: z.array(VIEWED) }),
  run({ store }, { worktree, comments, viewed }): object {
    store.transaction(() => {
      if (!worktreeById(store, worktree)) {
        throw refusal("worktree_missing", "This worktree has been removed", "Copy what you want to keep.");
      }
      for (const comment of comments) saveComment(store, worktree, comment);
      for (const mark of viewed) markViewed(store, worktree, mark);
    });
    return {};
  },
  present: () => [],
});
