import { AuthenticationError, RateLimitError, SandboxError, ServiceBusyError } from "e2b";
import { AgentgridError, messageOf } from "../platform/errors.ts";

const OR_LOCAL = "or use --backend local.";

export function wrongKey(): AgentgridError {
  return new AgentgridError("e2b_key_rejected", "The key in E2B_API_KEY is not one that E2B accepts", {
    hint: `Copy it again from https://e2b.dev/dashboard, ${OR_LOCAL}`,
  });
}

/** What a failure of the SDK means to the user. A server may quote the key, so it is taken out. */
export function explain(error: unknown, key: string): AgentgridError {
  if (error instanceof AgentgridError) return error;
  if (error instanceof AuthenticationError) return wrongKey();
  const detail = messageOf(error).replaceAll(key, "[key]").replace(/\s+/g, " ").slice(0, 300);
  if (error instanceof RateLimitError) {
    return new AgentgridError("e2b_rate_limited", `E2B's rate limit is reached (${detail})`, {
      hint: `Wait, run fewer sandboxes at once, ${OR_LOCAL}`,
    });
  }
  const status = error instanceof SandboxError && !(error instanceof ServiceBusyError) && error.statusCode;
  if (status && status < 500) {
    return new AgentgridError("e2b_refused", `E2B refused the request (${detail})`, {
      hint: "Check --template, and that your plan lets a sandbox live as long as --timeout.",
    });
  }
  return new AgentgridError("e2b_unavailable", `E2B is unavailable or cannot be reached (${detail})`, {
    hint: `Check your connection and try again, ${OR_LOCAL}`,
  });
}
