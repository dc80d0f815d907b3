import * as z from "zod/mini";
import { described, optionalText } from "../../platform/operation.ts";

export const AGENT = optionalText("`claude`, `codex`, `gemini`, `opencode` or any command line; none gives a shell");
export const AGENT_ARGS = described(z.optional(z.array(z.string())), "Arguments for the agent");
