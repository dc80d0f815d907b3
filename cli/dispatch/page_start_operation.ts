// `dispatch` as the web app's form starts it: first a preview, and then a run that outlives the page and the server.
import * as z from "zod/mini";
import { refusal } from "../platform/errors.ts";
import { defineOperation, described } from "../platform/operation.ts";
import dispatch from "./dispatch_operation.ts";
import type { Preview } from "./preview.ts";
import type { Detached, Summary } from "./result.ts";
import { INPUT } from "./settings.ts";

/** A copy is not marked as for the command line only. These are the person's to choose, and the page is the person. */
function offered<Schema extends z.ZodMiniType>(schema: Schema): Schema {
  return described(schema.clone(), z.globalRegistry.get(schema as z.ZodMiniType)?.description ?? "");
}

const { allow, allow_protected, pr, on, check_on } = INPUT.shape;

export default defineOperation({
  effect: "write",
  input: z.extend(z.omit(INPUT, { yes: true, detach: true }), {
    allow: offered(allow),
    allow_protected: offered(allow_protected),
    pr: offered(pr),
    on: offered(on),
    check_on: offered(check_on),
    /** The JSON of what the preview showed: a goal's plan, or else the order of work. */
    seen_plan: z.optional(z.string()),
  }),
  needsCleanUp: true,

  async run(context, { seen_plan, ...input }): Promise<Summary | Detached | Preview> {
    if (input.dry_run) return await dispatch.run(context, input);
    if (input.goal !== undefined || input.plan !== undefined) {
      // The planner's answer is remembered for as long as the base stays where it was.
      const { plan, order } = await dispatch.run(context, { ...input, dry_run: true, no_preflight: true }) as Preview;
      if (JSON.stringify(plan ?? order) !== seen_plan) {
        throw refusal("plan_changed", "The plan is no longer the one that you saw", "Preview it again.");
      }
    }
    return await dispatch.run(context, { ...input, detach: true, yes: true });
  },
  present: () => [],
  exitCode: (result) => dispatch.exitCode?.(result) ?? 0,
});
