// Which requests for permission our client answers by itself.
import type { PermissionOption, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { unlessUnreadable } from "../../platform/files.ts";
import { absolute, basename, dirname, isWithin } from "../../platform/paths.ts";
import type { Allowance } from "../allowance.ts";
import type { RequestOption } from "../input_request.ts";
import { ACP_SUFFIX, SHIPPED } from "./shipped.ts";
import { pathsOf } from "./tool_calls.ts";

export type Unasked = Allowance | "reads";

interface Asker {
  name: string;
  cwd: string;
  unasked?: Unasked | undefined;
}

const KINDS = { reads: ["read", "search"], edits: ["read", "search", "edit", "delete", "move"] };
/** Where git and agents keep their permissions, hooks and servers. An edit there can run anything. */
const GUARDED = [
  ...SHIPPED.map(([name]) => `.${name}`),
  ...[".git", ".husky", ".githooks", ".github/hooks", ".github/copilot", ".mcp.json", ".agents", ".agentgrid.json"],
  ...[".augment", ".cline", ".clinerules", ".factory", ".kilocode"],
  ...["kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc"],
];

const EFFECTS: Readonly<Record<PermissionOption["kind"], RequestOption["effect"]>> = {
  allow_once: "allow",
  allow_always: "allow_more",
  reject_once: "refuse",
  // A refusal that is saved as a rule is more than `no` means.
  reject_always: null,
};

/** As many as one digit can choose from, with what allows once first. An agent's other ways to allow may grant more. */
export function choicesOf(options: readonly PermissionOption[]): (PermissionOption & Pick<RequestOption, "effect">)[] {
  const kinds = Object.keys(EFFECTS);
  return options.toSorted((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind)).slice(0, 9).map((option, at) => (
    { ...option, effect: option.kind === "allow_once" && at > 0 ? "allow_more" : EFFECTS[option.kind] }
  ));
}

/** Where a path leads, though its file may not be there yet. Undefined for a link that leads nowhere. */
function destinationOf(path: string): string | undefined {
  if (unlessUnreadable(() => Deno.lstatSync(path))) return unlessUnreadable(() => Deno.realPathSync(path));
  const folder = destinationOf(dirname(path));
  return folder && `${folder}/${basename(path)}`;
}

function isOwnFile(path: string, { name, cwd }: Asker): boolean {
  // After a link, `..` leads elsewhere than it seems to.
  if (/^~|(^|\/)\.\.(\/|$)/.test(path)) return false;
  const [real, root] = [destinationOf(absolute(path, cwd)), Deno.realPathSync(cwd)];
  if (real === undefined || !isWithin(real, root)) return false;
  const inside = `${real.slice(root.length).toLowerCase()}/`;
  return ![...GUARDED, `.${name.slice(0, -ACP_SUFFIX.length)}`].some((part) => inside.includes(`/${part}/`));
}

/** Below `all`, a call has to name its files, and all of them have to be in the agent's folder. */
export function isAllowed(call: ToolCallUpdate, asker: Asker): boolean {
  const { unasked } = asker;
  if (unasked === undefined || unasked === "all") return unasked === "all";
  const paths = pathsOf(call);
  return KINDS[unasked].includes(call.kind ?? "") && paths.length > 0 && paths.every((path) => isOwnFile(path, asker));
}
