import type { Context } from "../platform/context.ts";
import { AgentgridError, usageError } from "../platform/errors.ts";

export type Backend =
  | { name: "e2b"; hasNetwork: boolean; key: string; template: string | undefined; limitSeconds: number | undefined }
  | { name: "local"; hasNetwork: boolean };

interface Choice {
  backend?: Backend["name"] | undefined;
  template?: string | undefined;
  network?: boolean | undefined;
  /** In seconds. With none, the sandbox lasts until the caller's signal aborts. */
  timeout?: number | undefined;
}

export function backendOf(context: Context, { backend, template, network, timeout }: Choice): Backend {
  const key = (context.env.E2B_API_KEY ?? context.hostEnv?.E2B_API_KEY)?.trim();
  const hasNetwork = network === true;
  if (backend === "local" && template !== undefined) {
    throw usageError("--template is for E2B", "Leave it out, or use --backend e2b.");
  }
  if (backend === "local" || (!backend && !key && template === undefined)) {
    if (!backend) context.notice?.("E2B_API_KEY is not set, so this runs in the local sandbox");
    return { name: "local", hasNetwork };
  }
  if (key) return { name: "e2b", hasNetwork, key, template, limitSeconds: timeout && Math.ceil(timeout) };
  throw new AgentgridError("e2b_key_missing", "E2B needs a key, and E2B_API_KEY is not set", {
    hint: "Get one at https://e2b.dev/dashboard, or use --backend local, which needs no account.",
  });
}
