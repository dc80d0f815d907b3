// Runs an operation on a host at most once, retrying after a lost connection where that is safe.
import { isLead } from "../agents/caller.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { newId } from "../platform/ids.ts";
import { abortable, delay } from "../platform/time.ts";
import { VERSION } from "../platform/version.ts";
import { exchange, type ExchangeResult, sshTo, type Timeouts } from "./exchange.ts";
import { DOWN_CODES, unanswered } from "./failures.ts";
import type { Host } from "./hosts.ts";
import type { Answer, Request } from "./protocol.ts";

const GRACE_MS = 1000;
const RETRY_PAUSES_MS = [0, 1000, 3000];

export interface Call {
  operation: string;
  /** With a `request_id` in it, the call is safe to repeat. */
  input: Record<string, unknown>;
  changes: boolean;
  timeout?: number | undefined;
  /** The request id is ours, and was never used before. */
  hasNewId?: boolean;
  /** Other hosts are being called too, so this one must neither delay them nor use the terminal. */
  isOneOfMany?: boolean;
}

export function newRequestId(): string {
  return newId(16);
}

function hasCode(error: unknown, codes: readonly string[]): boolean {
  return error instanceof AgentgridError && codes.includes(error.code);
}

export async function callHost<Result = object>(
  context: Context,
  host: Host,
  call: Call,
): Promise<Answer<Result> & { version: string }> {
  const { operation, input, timeout, changes, isOneOfMany = false } = call;
  const { signal } = context;
  const request: Request = {
    operation,
    input,
    timeout,
    cwd: host.cwd,
    version: VERSION,
    is_shown: context.output !== undefined,
    is_lead: isLead(context),
  };
  const timeouts: Timeouts = { failsOnSilence: isOneOfMany, graceMs: isOneOfMany && !changes ? 0 : GRACE_MS };

  let exchanged = await exchange(context, host, request, timeouts).catch(async (error): Promise<ExchangeResult> => {
    const mayAsk = context.isInteractive && !isOneOfMany && hasCode(error, ["host_login"]);
    if (!mayAsk || !await (await sshTo(context, host)).logIn(signal)) throw error;
    return await exchange(context, host, request, timeouts);
  });

  const pauses = input.request_id === undefined ? [] : RETRY_PAUSES_MS.slice(0, isOneOfMany ? 1 : undefined);
  for (const pause of pauses) {
    if (exchanged.answer !== "broke" || signal.aborted) break;
    context.progress(`The connection to ${host.name} was lost; asking it again`);
    try {
      await abortable(delay(pause), signal);
      exchanged = await exchange(context, host, { ...request, is_retry: call.hasNewId === true }, timeouts);
    } catch (error) {
      // Do not throw: a failed retry does not show that the first attempt did nothing.
      if (!hasCode(error, DOWN_CODES)) break;
    }
  }
  const { answer, hello: { version } } = exchanged;
  if (typeof answer === "string") throw unanswered(host, { changes, requestId: input.request_id }, signal);
  return { ...answer as Answer<Result>, version };
}
