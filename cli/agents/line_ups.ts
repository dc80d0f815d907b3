// Which agents the built-in presets use, and a lead agent gets if it names none.
import { claude } from "./claude/adapter.ts";
import { codex } from "./codex/adapter.ts";
import { gemini } from "./gemini/adapter.ts";

export const DEFAULT_ADAPTER = claude;

export const MIXED_AGENTS: readonly { name: string; agent: string }[] = [
  { name: "Claude 1", agent: claude.name },
  { name: "Claude 2", agent: claude.name },
  { name: "Codex 1", agent: codex.name },
  { name: "Codex 2", agent: codex.name },
  { name: "Gemini", agent: gemini.name },
];
