// What an agent's error means. The protocol has a code only for a missing login, so the rest is read from its words.
import { messageOf } from "../../platform/errors.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { withoutSecrets } from "../../platform/secrets.ts";
import { causeOfStatus, type Fault, faultOf } from "../faults.ts";
import type { Cause } from "../turns.ts";

const AUTH_REQUIRED = -32000;
const NOT_FOUND = -32002;
const LONGEST = 2000;
const LOGIN =
  /\b(authenticat(ion|e)[ _](required|failed|error)|unauthori[sz]ed|unauthenticated|not (logged|signed) in|(invalid|incorrect)[ _](x-)?api[ _-]key|api key (is )?(not valid|missing))/i;
const LIMIT =
  /\b(quota|(rate|usage)[ _-]?limit|hit your [\w ]{0,20}limit|too many requests|overloaded|credit balance|resource_exhausted)/i;
const STATUS = /(?:^|\b(?:HTTP|status|code|error)"?:? ?)([45]\d\d)\b/i;

interface ProtocolError {
  code?: number;
  data?: unknown;
}

/** Most agents say "Internal error", and put what happened in the error's data. */
export function textOfError(error: unknown): string {
  const { data } = error as ProtocolError;
  const { details, message } = Object(data);
  const more = [data, details, message].find((value) => typeof value === "string") ?? "";
  const own = messageOf(error).replace(/^Internal error(: |$)/, "");
  const text = own.includes(more) ? own : [own, more].filter(Boolean).join(": ");
  const inner = parseObject<{ error?: { message?: unknown } }>(text)?.error?.message;
  return withoutSecrets((typeof inner === "string" ? inner : text).slice(0, LONGEST)) || "Internal error";
}

function causeOf(text: string, code = 0): Cause {
  const byStatus = causeOfStatus(code > 0 ? code : Number(STATUS.exec(text)?.[1]));
  if (byStatus !== "api") return byStatus;
  // The code for a missing login is also JSON-RPC's first for any error of a server.
  return LIMIT.test(text) ? "limit" : LOGIN.test(text) || code === AUTH_REQUIRED ? "login" : "api";
}

export function faultOfError(error: unknown): Fault {
  const text = textOfError(error);
  return faultOf(causeOf(text, (error as ProtocolError).code), text, Date.now());
}

export function isSessionMissing(error: unknown): boolean {
  return (error as ProtocolError).code === NOT_FOUND ||
    /not found|(invalid|unknown|no such|no previous) session/i.test(textOfError(error));
}
