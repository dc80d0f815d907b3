import * as z from "zod/mini";
import { awaitDelivery, type DeliveryResult, presentResults, resultOf } from "../features/delivery/results.ts";
import { send } from "../features/delivery/send.ts";
import { cleanText } from "../features/delivery/text.ts";
import { createGrid, parseShape } from "../features/grid/create.ts";
import { AGENT, AGENT_ARGS } from "../features/grid/inputs.ts";
import type { Size } from "../features/grid/layout.ts";
import { type Program, resolveProgram } from "../features/grid/program.ts";
import { type Agent, describe, presentAgents } from "../features/status/describe.ts";
import { type Sighting, surveyAgents } from "../features/status/observe.ts";
import type { Context } from "../platform/context.ts";
import { type ErrorReport, EXIT } from "../platform/errors.ts";
import { defineOperation, described, optionalText } from "../platform/operation.ts";

/** Below this an agent's input box may not be on screen, and a prompt waits until it is. */
const COMFORTABLE: Size = { width: 40, height: 10 };
/** Linux refuses a variable of 128 KB, and a character takes up to three bytes. */
const PROMPT_VARIABLE_LENGTH = 40_000;

interface Created {
  grid: string;
  panes: Agent[];
  results?: DeliveryResult[];
  warning?: string;
  exit_code?: number;
  error?: ErrorReport;
}

function withPromptVariable(program: Program, text: string | undefined): Program {
  const isWanted = text !== undefined && program.record.kind === "command" && text.length <= PROMPT_VARIABLE_LENGTH;
  return isWanted ? { ...program, env: { ...program.env, AGENTGRID_PROMPT: text } } : program;
}

async function sendFirstPrompt(context: Context, sightings: Sighting[], text: string): Promise<Partial<Created>> {
  const prompts = await send(context, sightings, { text, mayQueue: true });
  // A person is about to watch it go in, and may have a start-up dialog to answer first.
  if (context.isInteractive) return { results: prompts.map(resultOf) };
  const report = await awaitDelivery(context, prompts);
  // A plain command that has already exited had the prompt in its environment.
  const isPlain = sightings.every(({ pane }) => pane.record.program.kind === "command");
  return isPlain && !report.error ? { results: report.results } : report;
}

export default defineOperation({
  effect: "write",
  details:
    "The grid is a new tmux window. Inside tmux it opens in your session; outside, in the session `agentgrid`, " +
    "to which a terminal is attached. When a program exits, its output and exit code stay and the pane drops to a shell.",
  input: z.object({
    size: described(z.string(), "ROWSxCOLS, each from 1 to 10"),
    agent: AGENT,
    args: AGENT_ARGS,
    name: optionalText("The grid's name (default: the project's folder name)"),
    cwd: optionalText("The folder that the panes start in"),
    prompt: optionalText("A first prompt for every pane. A plain command also finds it in AGENTGRID_PROMPT"),
  }),
  commandLine: {
    arguments: ["size", "agent"],
    passthrough: "args",
    examples: [
      "2x2 claude",
      '1x3 codex --name api --prompt "read the docs"',
      "2x1 claude -- --model opus",
      '1x2 "python my_agent.py"',
    ],
  },

  async run(context, input): Promise<Created> {
    const shape = parseShape(input.size);
    const text = input.prompt === undefined ? undefined : cleanText(input.prompt);
    const program = withPromptVariable(resolveProgram(context, input), text);
    const { name, agentIds, paneSize: { width, height } } = await createGrid(context, {
      shape,
      program,
      name: input.name,
    });
    const sightings = await surveyAgents(context, agentIds);
    const created: Created = { grid: name, panes: describe(sightings) };
    if (program.adapter && (width < COMFORTABLE.width || height < COMFORTABLE.height)) {
      created.warning =
        `Panes of ${width}x${height} are small for ${program.adapter.title}. Prompts wait while its input box is off screen.`;
    }
    if (text === undefined) return created;
    const sent = await sendFirstPrompt(context, sightings, text);
    return {
      ...created,
      ...sent,
      ...(!context.signal.aborted && { panes: describe(await surveyAgents(context, agentIds)) }),
    };
  },
  present: ({ panes, results, warning }) => [
    ...presentAgents(panes),
    ...(results ? ["", ...presentResults(results)] : []),
    ...(warning ? [{ text: warning, tone: "attention" as const }] : []),
  ],
  exitCode: (result) => result.exit_code ?? EXIT.ok,
  focus: ({ panes }) => panes[0]?.pane,
});
