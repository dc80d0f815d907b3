import { CATALOGUE, type Entry } from "../../catalogue.ts";
import { type Caller, createContext } from "../../platform/context.ts";
import { AgentgridError, type ErrorReport, usageError } from "../../platform/errors.ts";
import type { Operation } from "../../platform/operation.ts";
import type { View } from "../../platform/view.ts";
import { perform } from "../perform.ts";
import { answerDialog, readDiscussion, sendComments } from "./page_operations.ts";

/** Granting trust, installing, updating and changing settings are for the command line, and the rest need a terminal. */
const COMMAND_LINE_ONLY = [
  "project_trust",
  "agent_install",
  "agent_install_all",
  "clients_init",
  "update",
  "config_set",
  "config_unset",
  "sound",
  "terminal_setup",
  "setup",
  "session_detach",
  "pane_next",
];
const COMMAND_LINE_INPUTS = ["trust", "follow", "watch"];

const OFFERED: readonly Entry[] = [
  ...CATALOGUE.filter(({ id, group }) => (group || id === "chat_line") && !COMMAND_LINE_ONLY.includes(id)),
  ...Object.entries({ _answer: answerDialog, _comments: sendComments, _discussion: readDiscussion }).map((
    [id, operation],
  ): Entry => (
    { id, names: ["web"], summary: "", load: () => Promise.resolve(operation as Operation) }
  )),
];

/** A result, with what a person would be shown of it. */
export interface Shown<Result = object> {
  result: Result & { error?: ErrorReport };
  exit_code: number;
  view: View;
}

export async function callOperation(caller: Caller, id: string, input: Record<string, unknown>): Promise<Shown> {
  const entry = OFFERED.find((entry) => entry.id === id);
  if (!entry) {
    throw new AgentgridError("unknown_operation", `The web API has no operation "${id.slice(0, 50)}"`, {
      hint: "docs/web.md lists them.",
    });
  }
  const operation = await entry.load();
  const stray = Object.keys(input).find((key) =>
    !Object.hasOwn(operation.input.shape, key) || COMMAND_LINE_INPUTS.includes(key)
  );
  if (stray !== undefined) {
    throw usageError(`${id} takes no "${stray.slice(0, 50)}" here`, `See: agentgrid ${entry.names[0]} --help`);
  }
  using context = createContext(caller);
  const { result, exitCode } = await perform(context, { entry, operation }, input);
  return { result, exit_code: exitCode, view: operation.present(result) };
}
