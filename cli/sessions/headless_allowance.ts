import type { Adapter } from "../agents/adapter.ts";
import type { Allowance } from "../agents/allowance.ts";
import type { TurnRequest } from "../agents/headless.ts";
import type { Context } from "../platform/context.ts";

interface Allowing {
  adapter: Adapter;
  allow?: Allowance | undefined;
  givenVariables?: readonly string[];
}

/** A turn with what its allowance gives it. With `all`, this readies the sandbox. */
export async function allowedRequest(
  context: Context,
  request: TurnRequest,
  { adapter, allow, givenVariables: given = [] }: Allowing,
): Promise<TurnRequest> {
  if (allow === "all") {
    const { prepareSandbox } = await import("../sandbox/worker.ts");
    const args = request.model ? ["--model", request.model] : [];
    const { env, wrapper } = await prepareSandbox(context, {
      adapter,
      args,
      env: request.env,
      cwd: request.cwd,
      given,
    });
    const confine: TurnRequest["confine"] = (program, writable) =>
      wrapper({ programs: [program, ...request.command ?? []], writable });
    return { ...request, env, permissionMode: "bypassPermissions", confine };
  }
  const isWidened = allow === "edits" && request.permissionMode !== "bypassPermissions";
  return isWidened ? { ...request, permissionMode: "acceptEdits" } : request;
}
