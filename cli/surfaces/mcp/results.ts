import type { CallToolResult } from "@modelcontextprotocol/sdk/types";
import { asAgentgridError, type ErrorReport, EXIT } from "../../platform/errors.ts";
import type { Performance } from "../perform.ts";
import { render } from "../render.ts";
import type { OfferedTool } from "./tools.ts";

function answer(data: object, text = JSON.stringify(data)): CallToolResult {
  return { content: [{ type: "text", text }], structuredContent: data as Record<string, unknown> };
}

function errorText({ message, hint }: ErrorReport): string {
  return `ERROR: ${message}\n${hint}`;
}

export function failure(thrown: unknown): CallToolResult {
  const error = asAgentgridError(thrown).toJSON();
  return { ...answer({ error }, errorText(error)), isError: true };
}

export function outcome({ operation }: OfferedTool, { result, exitCode }: Performance): CallToolResult {
  const { error } = result as { error?: ErrorReport };
  if (error) return { ...answer(result, `${errorText(error)}\n${JSON.stringify(result)}`), isError: true };
  if (exitCode === EXIT.failed && !operation.tool?.passesOnExitCode) return { ...answer(result), isError: true };
  const view = operation.tool?.showsView
    ? render(operation.present(result), { width: Infinity, hasColour: false })
    : undefined;
  return answer(result, view?.trimEnd());
}

export function stillRunning(progress: string): CallToolResult {
  const hint = "Still running: call again with the same arguments to go on waiting. Nothing is done twice.";
  return answer({ still_running: true, progress, hint });
}

export function continued(result: CallToolResult): CallToolResult {
  const text = "This is the result of your earlier call with these arguments. Nothing was done twice.";
  return {
    ...result,
    content: [...result.content, { type: "text", text }],
    structuredContent: { ...result.structuredContent, continued: true },
  };
}
