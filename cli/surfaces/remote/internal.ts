import type { Entry } from "../../catalogue.ts";
import type { Operation } from "../../platform/operation.ts";

/** What the web app asks about an agent, on this machine or on a host. */
export const ABOUT_AGENTS: readonly Entry[] = Object.entries({
  _conversation: () => import("../../overview/conversation_operation.ts"),
  _review: () => import("../web/review/read_operation.ts"),
  _review_save: () => import("../web/review/save_operation.ts"),
  _review_send: () => import("../web/review/send_operation.ts"),
  _image: () => import("../../overview/image_operation.ts"),
}).map(([id, load]) => ({ id, names: ["web"], summary: "", load: async () => (await load()).default as Operation }));
