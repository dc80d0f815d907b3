// What `new` and `resume` give back.
import type { Launched } from "../launch/launch_agents.ts";
import { type Context, forCleanUp } from "../platform/context.ts";
import { type ErrorReport, EXIT } from "../platform/errors.ts";
import { type View, warningOf } from "../platform/view.ts";
import { type DeliveryResult, presentResults } from "../terminal/delivery/results.ts";
import { type AgentInfo, findAgent } from "../terminal/registry/agents.ts";
import { describeAgentInfo, type ListedAgent } from "../terminal/registry/describe.ts";

export interface Started extends ListedAgent {
  results?: DeliveryResult[];
  warning?: string;
  error?: ErrorReport;
  /** The command's own. `exit_code` is the agent's. */
  outcome?: number;
}

export async function describeStarted(
  context: Context,
  launched: Launched & { ids: readonly string[] },
): Promise<Started> {
  const { ids: [id = ""], results, warning, error, exit_code } = launched;
  return {
    ...describeAgentInfo(await findAgent(forCleanUp(context), id) as AgentInfo),
    ...(results && { results }),
    ...(warning && { warning }),
    ...(error && { error }),
    ...(exit_code && { outcome: exit_code }),
  };
}

export const SHOW_STARTED = {
  present: ({ label, id, agent, cwd, branch, port, results, warning }: Started): View => [
    `${label} (${id}) runs ${agent} in ${cwd}`,
    ...(port ? [`Branch ${branch}, ports from ${port}`] : []),
    ...(results ? ["", ...presentResults(results)] : []),
    ...warningOf(warning),
  ],
  exitCode: ({ outcome }: Started): number => outcome ?? EXIT.ok,
  focus: ({ pane, results }: Started): string | undefined => results?.[0]?.status ? undefined : pane ?? undefined,
};
