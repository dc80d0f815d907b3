import { valueOf } from "../agents/arguments.ts";
import { givenVariables } from "../terminal/windows/confined.ts";
import type { Program } from "../terminal/windows/program.ts";
import type { HeadlessOptions } from "./headless_session.ts";

/** How a program runs with no pane, with its login, model, permissions and allowance. Undefined if it is no known agent. */
export function headlessOptionsOf(program: Program): HeadlessOptions | undefined {
  const { adapter, argv, env, record } = program;
  if (!adapter) return undefined;
  return {
    adapter,
    command: adapter.isDeclared ? argv : undefined,
    cwd: record.cwd,
    env,
    model: adapter.isDeclared
      ? program.addedModel
      : valueOf(argv.slice(1), ["-m", "--model"], adapter.terminal.grammar),
    allow: record.traits.allow,
    givenVariables: givenVariables(program),
    permissionMode: "default",
    allowedTools: [],
    ...adapter.permissionsIn(argv.slice(1)),
    ...(program.isUnrestricted && { permissionMode: "bypassPermissions" }),
    disallowedTools: [],
    systemPrompt: "",
  };
}
