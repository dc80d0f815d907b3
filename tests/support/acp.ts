import { replaceFile } from "../../cli/platform/files.ts";
import { shellLine } from "../../cli/platform/shell.ts";
import { REPOSITORY } from "./world.ts";

export const AGENT = shellLine([
  ...[Deno.execPath(), "run", "-qA", "--no-config", "--node-modules-dir=manual"],
  `${REPOSITORY}/tests/support/acp_agent.ts`,
]);

/** Declares scripted ACP agents, each by its name and its flags. */
export function declare(world, agents) {
  const entries = Object.entries(agents).map(([name, flags]) => [name, { acp: `${AGENT} ${flags}` }]);
  replaceFile(`${world.state}/config.json`, JSON.stringify({ agents: Object.fromEntries(entries) }));
}
