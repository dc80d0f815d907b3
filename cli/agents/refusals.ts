// Reads what refusal_hook.js has seen inside an agent.
import { readText } from "../platform/files.ts";
import { parseObject } from "../platform/json_lines.ts";
import type { Environment } from "../platform/state_folder.ts";
import { causeOfStatus, type Fault, faultOf } from "./faults.ts";
import hook from "./refusal_hook.js" with { type: "text" };

interface Noted {
  status: number;
  retryAfter?: string | null;
  body: string;
  at: number;
  /** When the first of `count` refusals in a row came. */
  since: number;
  count: number;
}

export type Refusal = Fault & Pick<Noted, "at" | "since" | "count">;

export const REFUSAL_HOOK: string = hook;
export const HOOK_NAME = "refusal_hook.mjs";

export function refusalFile(folder: string): string {
  return `${folder}/refusal.json`;
}

/** The variables with which Node loads the hook, and has that write into `folder`. */
export function hookVariables(env: Environment, hook: string, folder: string): Record<string, string> {
  const url = `file://${hook.split("/").map(encodeURIComponent).join("/")}`;
  return { NODE_OPTIONS: `${env.NODE_OPTIONS ?? ""} --import=${url}`.trim(), AGENTGRID_REFUSALS: refusalFile(folder) };
}

function retryTimeOf({ retryAfter, body, at }: Noted): number | undefined {
  const delay = retryAfter ?? /"retryDelay": ?"([\d.]+)s"/.exec(body)?.[1];
  return delay ? Math.round(at + Number(delay) * 1000) || Date.parse(delay) || undefined : undefined;
}

/** Undefined unless the agent's last call of its model was refused. */
export function readRefusal(folder: string): Refusal | undefined {
  const noted = parseObject<Noted>(readText(refusalFile(folder)));
  if (!noted?.status) return undefined;
  const { status, body, at, since, count } = noted;
  const message = parseObject<{ error?: { message?: unknown } }>(body)?.error?.message;
  const text = typeof message === "string" ? message : `The model's service answers with HTTP ${status}`;
  const cause = body.includes('"API_KEY_INVALID"') ? "login" : causeOfStatus(status);
  return { ...faultOf(cause, text, at, retryTimeOf(noted)), at, since, count };
}
