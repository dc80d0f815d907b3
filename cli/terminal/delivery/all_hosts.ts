import { askAll, merged } from "../../hosts/all_hosts.ts";
import { newRequestId } from "../../hosts/call.ts";
import type { HostStatus } from "../../hosts/host_status.ts";
import type { Context } from "../../platform/context.ts";
import { asAgentgridError, EXIT } from "../../platform/errors.ts";
import type { DeliveryReport } from "./results.ts";
import { worstCode } from "./waiting.ts";

export interface BroadcastReport extends DeliveryReport {
  hosts: HostStatus[];
  request_id: string;
  warning?: string;
}

/** All machines get one request id, so repeating it reaches only those that were missed. */
export async function broadcastToAllHosts<Input extends { request_id?: string | undefined }>(
  context: Context,
  given: Input,
  here: (input: Input) => Promise<DeliveryReport & { repeated?: true }>,
): Promise<BroadcastReport> {
  const input = { ...given, request_id: given.request_id ?? newRequestId() };
  const hasNewId = given.request_id === undefined;
  const gathered = await askAll(
    context,
    { operation: "grid_broadcast", input, changes: true, hasNewId },
    () => here(input),
  );
  const { answers, hosts } = gathered;
  const isAnyMissed = hosts.some(({ error }) => error);
  const repeats = hasNewId ? [] : answers.filter(({ result }) => result.repeated).map(({ host }) => host);
  const warning = [
    repeats.length > 0 && `That request id was used before on ${repeats.join(", ")}, so nothing was sent there now.`,
    isAnyMissed && `To reach only those that were missed, repeat this with --request-id ${input.request_id}`,
  ].filter(Boolean).join("\n");
  const isCutShort = context.signal.aborted && (isAnyMissed || answers.some(({ result }) => result.error));
  const stopped = isCutShort ? asAgentgridError(context.signal.reason) : undefined;
  return {
    results: merged(gathered, ({ results }) => results, ({ prompt_id }) => prompt_id),
    exit_code: stopped?.exitCode ??
      worstCode([...answers.map(({ result }) => result.exit_code), isAnyMissed ? EXIT.failed : EXIT.ok]),
    hosts,
    request_id: input.request_id,
    ...warning && { warning },
    ...stopped && { error: stopped.toJSON() },
  };
}
