import type { Context } from "../platform/context.ts";
import type { AgentLine } from "../pools/protocol.ts";
import { loadConfig } from "../settings/config.ts";
import { type Program, resolveProgram, withAllowance, withoutForgeLogin } from "../terminal/windows/program.ts";

/** A job's agent, with this machine's programs and logins. Where the job is isolated, it needs no sandbox to be let loose. */
export async function programOf(
  context: Context,
  { line, declaration, allow }: AgentLine,
  { cwd, isIsolated }: { cwd: string; isIsolated: boolean },
): Promise<Program> {
  const declarations = [...declaration ? [declaration] : [], ...(await loadConfig(context)).declarations];
  const program = withoutForgeLogin(resolveProgram(context, { agent: line, cwd, declarations }));
  return allow === "all" && isIsolated ? { ...program, isUnrestricted: true } : withAllowance(program, allow);
}
