// What a host is told by a machine whose devices get its pushes.
import * as z from "zod/mini";
import { defineOperation } from "../../../platform/operation.ts";
import { holdGrant } from "../../../terminal/alerts/recipients.ts";
import { notePresence } from "./presence.ts";

const RECIPIENT = z.object({
  id: z.string(),
  push: z.object({
    subscription: z.object({ endpoint: z.string(), keys: z.object({ p256dh: z.string(), auth: z.string() }) }),
    contact: z.string(),
    details: z.boolean(),
    turns: z.boolean(),
  }),
  grant: z.object({ host: z.string(), signatures: z.array(z.object({ header: z.string(), expires_at: z.int() })) }),
});

export const grantOperation = defineOperation({
  effect: "write",
  input: z.object({ owner: z.string().check(z.regex(/^\w+$/)), recipients: z.array(RECIPIENT) }),
  run(context, { owner, recipients }): object {
    context.state.create();
    holdGrant(context, owner, recipients);
    return {};
  },
  present: () => [],
});

export const presenceOperation = defineOperation({
  effect: "write",
  input: z.object({ here: z.boolean() }),
  run(context, { here }): object {
    notePresence(context, here);
    return {};
  },
  present: () => [],
});
