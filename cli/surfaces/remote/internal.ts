import type { Entry } from "../../catalogue.ts";
import type { Operation } from "../../platform/operation.ts";

/** Entries for operations that are no commands, by their ids. */
export function entriesFor(loaders: Record<string, () => Promise<object>>): Entry[] {
  return Object.entries(loaders).map(([id, load]) => ({
    id,
    names: ["web"],
    summary: "",
    load: load as () => Promise<Operation>,
  }));
}

/** The web app's own operations that it also runs on hosts. */
export const FOR_THE_PAGE: readonly Entry[] = entriesFor({
  _conversation: async () => (await import("../../overview/conversation_operation.ts")).default,
  _image: async () => (await import("../../overview/image_operation.ts")).default,
  _say: async () => (await import("../web/say_operation.ts")).default,
  _review: async () => (await import("../web/review/read_operation.ts")).default,
  _review_save: async () => (await import("../web/review/save_operation.ts")).default,
  _review_send: async () => (await import("../web/review/send_operation.ts")).default,
  _runs: async () => (await import("../../dispatch/follow_operation.ts")).runsOperation,
  _run: async () => (await import("../../dispatch/follow_operation.ts")).runOperation,
  _start_run: async () => (await import("../../dispatch/page_start_operation.ts")).default,
});
