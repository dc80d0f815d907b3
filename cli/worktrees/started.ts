// What `new` and `resume` give back.
import { sendInitialPrompts } from "../launch/open_grid.ts";
import { type Context, forCleanUp } from "../platform/context.ts";
import { type ErrorReport, EXIT } from "../platform/errors.ts";
import { type View, warningOf } from "../platform/view.ts";
import { type DeliveryResult, presentResults } from "../terminal/delivery/results.ts";
import { type AgentInfo, listAgents } from "../terminal/registry/agents.ts";
import { describeAgentInfo, type ListedAgent } from "../terminal/registry/describe.ts";
import type { Program } from "../terminal/windows/program.ts";

export interface Started extends ListedAgent {
  results?: DeliveryResult[];
  warning?: string;
  error?: ErrorReport;
  /** The command's own. `exit_code` is the agent's. */
  outcome?: number;
}

export interface Start {
  id: string;
  label: string;
  program: Program;
  prompt: string | undefined;
  requestId?: string | undefined;
  wait?: boolean | undefined;
}

/** Sends a new agent its first prompt, and describes it. */
export async function finishStart(context: Context, { id, wait, ...pane }: Start): Promise<Started> {
  const { results, error, exit_code } = await sendInitialPrompts(context, [id], {
    panes: [pane],
    skipsShells: true,
    waitsForReplies: wait,
  });
  const entry = (await listAgents(forCleanUp(context))).find(({ record }) => record.id === id) as AgentInfo;
  return {
    ...describeAgentInfo(entry),
    ...(results && { results }),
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
