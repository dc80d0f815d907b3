// Agents that tests/support/acp_agent.ts plays, for tests that need one with a conversation.
import { namesIn, readText, replaceFile } from "../../cli/platform/files.ts";
import { shellLine } from "../../cli/platform/shell.ts";
import { REPOSITORY } from "./world.ts";

export const AGENT = shellLine([
  ...[Deno.execPath(), "run", "-qA", "--no-config", "--node-modules-dir=manual"],
  `${REPOSITORY}/tests/support/acp_agent.ts`,
]);

/** `agents` gives the command of each. */
export function declare(world, agents) {
  const entries = Object.entries(agents).map(([name, acp]) => [name, { acp }]);
  replaceFile(`${world.state}/config.json`, JSON.stringify({ agents: Object.fromEntries(entries) }));
}

/** The prompts of the one conversation that began with these words, as the agent itself has kept them. */
export function promptsOf(world, start) {
  return namesIn(world.home).filter((name) => name.includes("session-"))
    .map((name) => JSON.parse(readText(`${world.home}/${name}`) || "[]"))
    .findLast(([first]) => first?.startsWith(start));
}

export async function say(world, target, text) {
  return (await world.attempt(["send", target, text, "--wait"])).results[0];
}
