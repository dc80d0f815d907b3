import { valueOf } from "../agents/arguments.ts";
import type { Program } from "../terminal/windows/program.ts";
import type { HeadlessOptions } from "./headless_session.ts";

/** How a program runs with no pane, with its login, model and allowance. Undefined if it is no known agent. */
export function headlessOptionsOf({ adapter, argv, env, record }: Program): HeadlessOptions | undefined {
  if (!adapter) return undefined;
  return {
    adapter,
    cwd: record.cwd,
    env,
    model: valueOf(argv.slice(1), ["-m", "--model"], adapter.terminal.grammar),
    allow: record.traits.allow,
    permissionMode: "default",
    allowedTools: [],
    disallowedTools: [],
    systemPrompt: "",
  };
}
