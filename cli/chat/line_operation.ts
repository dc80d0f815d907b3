import * as z from "zod/mini";
import { hasFlag } from "../agents/arguments.ts";
import { optionNamed } from "../agents/input_request.ts";
import add from "../grids/add_operation.ts";
import kill from "../grids/kill_operation.ts";
import rename from "../grids/name_operation.ts";
import { addTo } from "../launch/add_pane.ts";
import { openGrid } from "../launch/open_grid.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError, EXIT, usageError } from "../platform/errors.ts";
import { defineOperation, described, type Operation, toggle } from "../platform/operation.ts";
import { MASK } from "../platform/secrets.ts";
import { checkLength } from "../platform/text_input.ts";
import type { View } from "../platform/view.ts";
import interrupt from "../sessions/interrupt_operation.ts";
import { defaultAgent, loadConfig } from "../settings/config.ts";
import { commandLineLike, inModeOf, withoutBypassFlags } from "../team/inherited_launch.ts";
import answer from "../terminal/delivery/answer_operation.ts";
import input from "../terminal/delivery/input_operation.ts";
import type { DeliveryReport, DeliveryResult } from "../terminal/delivery/results.ts";
import { sendOperation } from "../terminal/delivery/send_operation.ts";
import { slashCommandOf } from "../terminal/delivery/text.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { checkLabel, normalizeName } from "../terminal/panes/labels.ts";
import { listPanes, type Pane } from "../terminal/panes/listing.ts";
import { isKnownAgent, type ProgramRecord } from "../terminal/panes/records.ts";
import { selectGrid, selectPanes, selectShown } from "../terminal/panes/targets.ts";
import type { Agent, AskingAgent } from "../terminal/status/describe.ts";
import { observeGrids } from "../terminal/status/observe.ts";
import status from "../terminal/status/status_operation.ts";
import { programFor } from "../terminal/windows/inputs.ts";
import { gridOfPanes } from "../terminal/windows/layout.ts";
import type { Program } from "../terminal/windows/program.ts";
import { CHAT_COMMANDS, type ChatLine, parseChatLine } from "./line.ts";

const INPUT = z.object({
  line: described(z.string(), "Such as `@all TEXT`, `@a,b TEXT` or `@a /interrupt`; `/help` lists the rest"),
  wait: toggle("Wait for the replies"),
  shells: sendOperation.input.shape.shells,
  request_id: sendOperation.input.shape.request_id,
  grid: GRID,
});

/** The result of the command that the line stands for. */
export interface ChatResult extends Partial<DeliveryReport> {
  action: Exclude<ChatLine["action"], "error">;
  grid?: string;
  panes?: (Agent & Partial<AskingAgent>)[];
  answer?: string;
  killed?: Agent[];
  commands?: object;
  results?: (DeliveryResult & { interrupted?: boolean })[];
}

const OPERATIONS = {
  send: sendOperation,
  list: status,
  create: add,
  close: kill,
  rename,
  answer,
  return: input,
  interrupt,
} as unknown as Record<Exclude<ChatResult["action"], "help">, Operation>;

/**
 * Adds the default prompt, except for a shell, which would run it, and a slash command, which would become plain text.
 */
async function sendLine(
  context: Context,
  target: string,
  text: string,
  { wait, grid, shells, request_id }: z.output<typeof INPUT>,
): Promise<object> {
  const { defaultPrompt } = await loadConfig(context);
  const panes = selectPanes(context, await listPanes(context), { target, grid });
  const isShell = ({ record }: Pane): boolean => record.program.kind === "shell" && !isKnownAgent(record);
  const isForShell = panes.some(isShell) &&
    (normalizeName(target) !== "all" || !panes.some(({ record }) => isKnownAgent(record)));
  const message = defaultPrompt && !isForShell && !slashCommandOf(text) ? `${defaultPrompt}\n\n${text}` : text;
  return await sendOperation.run(context, { target, message, wait, grid, shells, request_id });
}

/** Adds an agent modelled on the grid's first or, if there is a default agent, on the first that runs that one. */
async function createAgent(context: Context, label: string | undefined, grid: string | undefined): Promise<object> {
  const allPanes = await listPanes(context);
  if (allPanes.length === 0) {
    const program = await programFor(context, {});
    const panes = [{ label: checkLabel(label ?? "Agent 1"), program }];
    return await openGrid(context, { layout: gridOfPanes({ rows: 1, columns: 1 }), panes, name: grid });
  }
  // Observe the panes, since a mode that was chosen by a key shows only on the screen.
  const members = await observeGrids(context, selectGrid(context, allPanes, grid), allPanes);
  const config = await loadConfig(context);
  const nameOf = ({ traits, name }: ProgramRecord): string => traits.alias?.split(" ", 1)[0] ?? name;
  const wanted = config.defaultAgent ? await defaultAgent(context, config) : undefined;
  const model = members.map(({ pane }) => pane.record.program)
    .find((one) => (one.kind === "agent" || one.traits.declared) && (!wanted || nameOf(one) === normalizeName(wanted)));
  const command = model?.traits.alias ?? model?.command ?? "";
  // A command with a masked secret cannot be reused, so only the agent's name is.
  const agent = model &&
    (command.includes(MASK)
      ? nameOf(model)
      : withoutBypassFlags(model, commandLineLike(model, command, config.declarations)));
  const neighbours = members.flatMap(({ pane, foreground }) => foreground.kind === "agent" ? pane.record : []);
  const adjust = (program: Program): Program =>
    !model && program.adapter && hasFlag(program.argv, program.adapter.terminal.modes.flags)
      ? program
      : inModeOf(program, neighbours);
  // The settings are passed on because the agent's config folder holds its permission rules.
  return await addTo(context, { label, agent, grid }, { joinsTeam: true, env: model?.settings ?? {}, adjust });
}

/** Answers a dialog. Text that names no option is given as an answer or a reason, and never chooses one. */
async function answerLine(context: Context, target: string, words: string, grid: string | undefined): Promise<object> {
  const request = (await status.run(context, { target, grid })).panes[0]?.request;
  const isOption = !request || optionNamed(request, words);
  const given = !isOption && request.takes_text
    ? { text: words }
    : !isOption && request.takes_reason && /^no\b/i.test(words)
    ? { reason: words }
    : { option: words };
  return await answer.run(context, { target, grid, expect: request?.id, ...given });
}

/**
 * Refuses at a list of options: a typed `no` would only be queued, and Enter would then take the highlighted option.
 */
async function pressReturn(context: Context, target: string, grid: string | undefined): Promise<object> {
  const { panes } = await status.run(context, { target, grid });
  const asking = panes.find(({ request }) => request && request.options.length > 0);
  if (!asking) return await input.run(context, { target, key: "Enter", grid });
  throw new AgentgridError("input_refused", `${asking.label} is at a list of options, where Enter would choose one`, {
    hint: "/list shows what it asks. Use /answer to choose.",
  });
}

function resultOf(context: Context, line: ChatLine, given: z.output<typeof INPUT>): object | Promise<object> {
  const { grid } = given;
  const target = "targets" in line ? line.targets.join() : "";
  switch (line.action) {
    case "error":
      throw usageError(line.message, "See: agentgrid chat /help");
    case "help":
      return { commands: CHAT_COMMANDS };
    case "send":
      return sendLine(context, target, line.text, given);
    case "create":
      return createAgent(context, line.name, grid);
    case "rename":
      return rename.run(context, { pane: target, label: line.name, grid });
    case "return":
      return pressReturn(context, target, grid);
    case "answer":
      return answerLine(context, target, line.text, grid);
    default:
      return OPERATIONS[line.action].run(context, { target: target || undefined, grid });
  }
}

async function labelsFor(context: Context, grid: string | undefined): Promise<string[]> {
  const allPanes = await listPanes(context);
  return (allPanes.length > 0 ? selectShown(context, allPanes, { grid }) : []).map(({ label }) => label);
}

const HELP: View = [
  '@all TEXT, @a,b TEXT, @a @b TEXT or @"My Pane" TEXT sends a prompt. Names may come before a command too: @a @b /interrupt',
  {
    columns: ["Command", "Does"],
    rows: Object.entries(CHAT_COMMANDS).map(([name, [usage, does]]) => [`/${name} ${usage}`, does]),
  },
  "Any other slash command goes to the agent.",
];

export default defineOperation({
  effect: "write",
  input: INPUT,
  commandLine: { text: "line" },
  async run(context, given): Promise<ChatResult> {
    checkLength(given.line);
    const line = parseChatLine(given.line, await labelsFor(context, given.grid));
    return { ...await resultOf(context, line, given), action: line.action as ChatResult["action"] };
  },
  present: (result) => result.action === "help" ? HELP : OPERATIONS[result.action].present(result),
  exitCode: (result) => result.action === "help" ? EXIT.ok : OPERATIONS[result.action].exitCode?.(result) ?? EXIT.ok,
});
