import * as z from "zod/mini";
import { defineOperation } from "../platform/operation.ts";
import { equalize } from "../terminal/windows/window.ts";

export default defineOperation({
  effect: "write",
  input: z.object({ window: z.string() }),
  commandLine: { arguments: ["window"] },
  async run(context, { window }): Promise<object> {
    await equalize(context, window);
    return {};
  },
  present: () => [],
});
