import type { Entry } from "../../catalogue.ts";
import type { Operation } from "../../platform/operation.ts";

/** The web app's own operations that it also runs on hosts. */
export const FOR_THE_PAGE: readonly Entry[] = Object.entries({
  _conversation: async () => (await import("../../overview/conversation_operation.ts")).default,
  _image: async () => (await import("../../overview/image_operation.ts")).default,
  _review: async () => (await import("../web/review/read_operation.ts")).default,
  _review_save: async () => (await import("../web/review/save_operation.ts")).default,
  _review_send: async () => (await import("../web/review/send_operation.ts")).default,
  _runs: async () => (await import("../../dispatch/follow_operation.ts")).runsOperation,
  _run: async () => (await import("../../dispatch/follow_operation.ts")).runOperation,
  _start_run: async () => (await import("../../dispatch/page_start_operation.ts")).default,
}).map(([id, load]) => ({ id, names: ["web"], summary: "", load: load as () => Promise<Operation> }));
