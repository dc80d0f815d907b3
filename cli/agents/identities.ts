// What is known of each agent without loading its adapter.
import type { Identity } from "./adapter.ts";
import { IDENTITY as claude } from "./claude/identity.ts";
import { IDENTITY as cline } from "./cline/identity.ts";
import { IDENTITY as codex } from "./codex/identity.ts";
import { IDENTITY as copilot } from "./copilot/identity.ts";
import { IDENTITY as gemini } from "./gemini/identity.ts";
import { IDENTITY as opencode } from "./opencode/identity.ts";
import { IDENTITY as pi } from "./pi/identity.ts";
import { IDENTITY as qwen } from "./qwen/identity.ts";

export const IDENTITIES: readonly Identity[] = [claude, codex, gemini, opencode, copilot, cline, qwen, pi];

export const AGENT_NAMES = IDENTITIES.map(({ name }) => name);

const MENTIONS_AGENT = new RegExp(`\\b(${AGENT_NAMES.join("|")})(?![a-z])`);

export function mentionsAgent(line: string): boolean {
  return MENTIONS_AGENT.test(line);
}
