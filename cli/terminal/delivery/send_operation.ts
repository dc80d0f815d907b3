import * as z from "zod/mini";
import { type HostStatus, presentHostErrors } from "../../hosts/host_status.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, usageError } from "../../platform/errors.ts";
import { typedPath } from "../../platform/files.ts";
import { defineOperation, described, optionalText, toggle } from "../../platform/operation.ts";
import { readTextFile } from "../../platform/text_input.ts";
import { warningOf } from "../../platform/view.ts";
import { refuseSelf } from "../leads/guards.ts";
import { ALL_HOSTS, GRID, TARGET } from "../panes/inputs.ts";
import { normalizeName } from "../panes/labels.ts";
import { listPanes } from "../panes/listing.ts";
import { isKnownAgent } from "../panes/records.ts";
import { gridOf, selectPanes } from "../panes/targets.ts";
import type { PaneObservation } from "../status/observation.ts";
import { observeGrids } from "../status/observe.ts";
import { authorOf } from "./author.ts";
import { type Prompt, promptsOfRequest, textOfMessage } from "./prompts.ts";
import { awaitDelivery, awaitReplies, type DeliveryReport, presentResults } from "./results.ts";
import { send } from "./send.ts";
import { cleanText } from "./text.ts";

const OPTIONS = z.object({
  message: optionalText("The prompt, up to 1 MB"),
  file: optionalText("Send this file's text instead"),
  wait: toggle("Wait for the turn to end, and give the agent's reply"),
  no_queue: toggle("Refuse instead of queueing"),
  shells: toggle("Include shell panes in `all`"),
  request_id: described(
    z.optional(z.string().check(z.minLength(1), z.maxLength(200))),
    "Repeating this id sends nothing",
  ),
  grid: GRID,
});

const TARGETED = z.object({ target: TARGET, ...OPTIONS.shape });

type Request = z.output<typeof TARGETED>;

async function textOf(context: Context, { message, file, target = "all" }: Partial<Request>): Promise<string> {
  if (file !== undefined && message === undefined) {
    return await readTextFile(typedPath(file, context.cwd, context.env.HOME));
  }
  if (message !== undefined && file === undefined) return message;
  // With the target left out, the prompt has been taken for it.
  const fault = file === undefined
    ? `There is no prompt for the pane "${target.slice(0, 50)}"`
    : "Give either the text or --file";
  throw usageError(fault, 'For example: agentgrid send 1 "explain this repo"');
}

async function submit(context: Context, request: Request, text: string): Promise<Prompt[]> {
  const allPanes = await listPanes(context);
  const panes = selectPanes(context, allPanes, request);
  if (panes.length === 0) {
    throw new AgentgridError("no_recipients", "The grid has no pane but yours", {
      hint: "Add one: agentgrid add claude",
    });
  }
  refuseSelf(context, panes, "prompt");
  const observations = await observeGrids(context, panes, allPanes);
  const named = request.target.split(",").filter((name) => normalizeName(name) !== "all").join(",");
  const chosen = named ? selectPanes(context, allPanes, { ...request, target: named }) : [];
  const isImplicitTarget = ({ pane }: PaneObservation): boolean =>
    !chosen.includes(pane) &&
    gridOf(pane, allPanes).some(({ record }) => isKnownAgent(record));
  const { request_id: requestId, shells } = request;
  const from = authorOf(context, allPanes);
  return await send(context, observations, {
    from,
    text,
    requestId,
    mayQueue: !request.no_queue,
    shells,
    isImplicitTarget,
  });
}

type Sent = DeliveryReport & { repeated?: true; warning?: string; hosts?: HostStatus[] };

function repeatWarning(isSameText: boolean): string {
  return `That request id was used before${isSameText ? "" : ", for another text"}, so nothing was sent now.`;
}

async function run(context: Context, request: Request): Promise<Sent> {
  const text = cleanText(await textOf(context, request));
  const earlier = promptsOfRequest(context.store, request.request_id);
  const prompts = earlier[0] ? earlier : await submit(context, request, text);
  const report = await (request.wait ? awaitReplies : awaitDelivery)(context, prompts);
  if (!earlier[0]) return report;
  return {
    ...report,
    repeated: true,
    warning: repeatWarning(textOfMessage(context.store, earlier[0].message_id) === text),
  };
}

const TOOL_DETAILS = "A busy agent's prompt is `queued` and goes in by itself, so never send it twice. " +
  "With `wait`, `reply` is the agent's answer to this prompt; `needs-input` means that it stopped at a dialog.";

const COMMON = {
  effect: "write",
  present: ({ results, warning, hosts }: Sent) => [
    ...results.length > 0 ? presentResults(results) : [],
    ...presentHostErrors(hosts),
    ...warningOf(warning),
  ],
  exitCode: (report: DeliveryReport) => report.exit_code,
} as const;

export const sendOperation = defineOperation({
  ...COMMON,
  details: "A busy agent's prompt is queued, and goes in by itself. `/command` is a slash command; `!` stays text. " +
    "With --wait: exit 3 if it stops at a dialog, 1 if the turn fails or is interrupted.",
  input: TARGETED,
  commandLine: { arguments: ["target"], text: "message", examples: ['send 2 "add tests for the parser" --wait'] },
  tool: { details: TOOL_DETAILS, omits: ["file"], requires: ["message"], blocks: true },
  run,
});

export const broadcastOperation = defineOperation({
  ...COMMON,
  details: "The same as `send all`. It leaves out your own pane and, in a grid that has known agents, shells.",
  input: z.object({ ...OPTIONS.shape, all_hosts: ALL_HOSTS }),
  commandLine: { text: "message", examples: ['broadcast "explain this repo" --wait'] },
  tool: {
    details: "Like pane_send. It leaves out your own pane, and shells.",
    omits: ["file", "all_hosts"],
    requires: ["message"],
    blocks: true,
  },
  async run(context, { all_hosts, ...input }): Promise<Sent> {
    const here = (input: z.output<typeof OPTIONS>): Promise<Sent> => run(context, { ...input, target: "all" });
    if (!all_hosts) return await here(input);
    const { broadcastToAllHosts } = await import("./all_hosts.ts");
    const message = cleanText(await textOf(context, input));
    return await broadcastToAllHosts(context, { ...input, file: undefined, message }, here);
  },
});

export const injectOperation = defineOperation({
  ...COMMON,
  details: "The same as `send`, with the text given by a flag.",
  input: TARGETED,
  commandLine: { arguments: ["target"], examples: ["inject API --file brief.md"] },
  tool: { details: "Like pane_send.", omits: ["no_queue", "shells", "request_id"], blocks: true },
  run,
});
