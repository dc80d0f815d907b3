import { Buffer } from "node:buffer";
import { asAgentgridError, refusal } from "../../platform/errors.ts";
import { MAX_BODY_BYTES } from "../protocol.ts";

const STATUSES: Readonly<Record<string, number>> = {
  unauthorized: 401,
  not_invited: 401,
  forbidden: 403,
  too_large: 413,
  rate_limited: 429,
  state_unusable: 503,
  unexpected: 500,
};

/** Gives up as soon as the body is past the limit. */
export async function bodyOf(request: Request): Promise<string> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    if ((size += chunk.length) > MAX_BODY_BYTES) throw refusal("too_large", "The request is over 4 MB", "Send less.");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

export function responseFor(thrown: unknown): Response {
  const error = asAgentgridError(thrown);
  const status = STATUSES[error.code] ?? (error.code.startsWith("unknown_") ? 404 : 400);
  return Response.json({ error }, { status, headers: status === 401 ? { "www-authenticate": "Bearer" } : {} });
}
