// Which requests for permission our client answers by itself.
import type { PermissionOption, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { unlessUnreadable } from "../../platform/files.ts";
import { absolute, basename, dirname, isWithin } from "../../platform/paths.ts";
import type { Allowance } from "../allowance.ts";
import type { RequestOption } from "../input_request.ts";
import { pathsOf } from "./tool_calls.ts";

export type Unasked = Allowance | "reads";

const KINDS = { reads: ["read", "search"], edits: ["read", "search", "edit", "delete", "move"] };
/** Git's files, and those in which agents keep their permissions, hooks and servers. An edit there can run anything. */
const GUARDED =
  /(^|\/)(\.(git|claude|codex|gemini|qwen|opencode|copilot|cursor|pi|kiro|mcp\.json)|\.github\/(hooks|copilot)|opencode\.jsonc?)(\/|$)/i;

export const EFFECTS: Readonly<Record<PermissionOption["kind"], RequestOption["effect"]>> = {
  allow_once: "allow",
  allow_always: "allow_more",
  reject_once: "refuse",
  // A refusal that is saved as a rule is more than `no` means.
  reject_always: null,
};

/** Where a path leads, though its file may not be there yet. Undefined for a link that leads nowhere. */
function destinationOf(path: string): string | undefined {
  if (unlessUnreadable(() => Deno.lstatSync(path))) return unlessUnreadable(() => Deno.realPathSync(path));
  const folder = destinationOf(dirname(path));
  return folder && `${folder}/${basename(path)}`;
}

function isOwnFile(path: string, cwd: string): boolean {
  // After a link, `..` leads elsewhere than it seems to.
  if (/^~|(^|\/)\.\.(\/|$)/.test(path)) return false;
  const [real, root] = [destinationOf(absolute(path, cwd)), Deno.realPathSync(cwd)];
  return real !== undefined && isWithin(real, root) && !GUARDED.test(real.slice(root.length));
}

/** Below `all`, a call has to name its files, and all of them have to be in the agent's folder. */
export function isAllowed(call: ToolCallUpdate, unasked: Unasked | undefined, cwd: string): boolean {
  if (unasked === undefined || unasked === "all") return unasked === "all";
  const paths = pathsOf(call);
  return KINDS[unasked].includes(call.kind ?? "") && paths.length > 0 && paths.every((path) => isOwnFile(path, cwd));
}
