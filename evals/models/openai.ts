// The Responses API, for Codex, and Chat Completions, for the others.
import { refuse } from "./refusals.ts";
import { callsOf, eventStream, newId } from "./script.ts";

/** Codex and Cline also send their own context as user messages. */
const INJECTED = /^(<(environment_context|turn_aborted|skill|user_shell_command)>|<hook_context |# AGENTS\.md)/;

/** `input` includes `cached`, and `output` includes `reasoning`. */
export const USAGE = { input: 100, cached: 30, output: 10, reasoning: 4 };

const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map(({ text }) => text ?? "").join("");

/** Copilot puts the time before a prompt. */
const promptOf = (item) => textOf(item?.content).replace(/^<current_datetime>.*\n\n/, "");

const offers = ({ tools = [] }, name) => tools.some((tool) => tool.function?.name === name);
const isQwen = (body) => offers(body, "run_shell_command");

/** Qwen Code puts its own context, prompts that got no answer and attached files in one message with a new prompt. */
function promptsIn(item) {
  if (item.role !== "user" || !Array.isArray(item.content)) return [item];
  const parts = item.content.filter(({ text }) => text && !text.startsWith("<system-reminder>"));
  const attachedAt = parts.findIndex(({ text }) => text.includes("--- Content from referenced files ---"));
  return parts.slice(0, attachedAt < 0 ? undefined : attachedAt).map(({ text }) => ({ ...item, content: text }));
}

function readRequest(items) {
  const isPrompt = (item) => item.role === "user" && !INJECTED.test(textOf(item.content));
  const at = items.findLastIndex(isPrompt);
  const result = items.slice(at + 1).findLast((item) => item.role === "tool" || item.type?.endsWith("_output"));
  return {
    prompt: promptOf(items[at]),
    toolResult: result && textOf(result.output ?? result.content),
    history: items.filter(isPrompt).map(promptOf),
  };
}

function callItem({ tool, text, input, shell, needsApproval }) {
  if (text) {
    return {
      type: "custom_tool_call",
      id: newId("ctc"),
      call_id: newId("call"),
      name: tool,
      input: text,
    };
  }
  const escalation = needsApproval &&
    { sandbox_permissions: "require_escalated", justification: "May I?" };
  const [name, namespace] = (tool ?? "exec_command").split("/").reverse();
  const call = {
    name,
    namespace,
    arguments: JSON.stringify(input ?? { cmd: shell, ...escalation }),
  };
  return {
    type: "function_call",
    id: newId("fc"),
    call_id: newId("call"),
    ...call,
  };
}

async function* responseEvents(answer) {
  const id = newId("resp");
  yield { type: "response.created", response: { id } };
  let item;
  if (answer.words) {
    const message = { type: "message", id: newId("msg"), role: "assistant" };
    yield {
      type: "response.output_item.added",
      output_index: 0,
      item: { ...message, content: [] },
    };
    let text = "";
    for await (const delta of answer.words) {
      text += delta;
      yield {
        type: "response.output_text.delta",
        item_id: message.id,
        output_index: 0,
        content_index: 0,
        delta,
      };
    }
    item = { ...message, content: [{ type: "output_text", text }] };
  }
  const output = item ? [item] : callsOf(answer).map(callItem);
  for (const [output_index, item] of output.entries()) {
    yield { type: "response.output_item.done", output_index, item };
  }
  const usage = {
    input_tokens: USAGE.input,
    input_tokens_details: { cached_tokens: USAGE.cached },
    output_tokens: USAGE.output,
    output_tokens_details: { reasoning_tokens: USAGE.reasoning },
    total_tokens: USAGE.input + USAGE.output,
  };
  yield {
    type: "response.completed",
    response: { id, status: "completed", output, usage },
  };
}

async function* chatEvents(answer, body) {
  const shellTool = ["run_shell_command", "run_commands"].find((name) => offers(body, name)) ?? "bash";
  const id = newId("chat");
  const chunk = (delta, finish_reason = null) => ({
    id,
    object: "chat.completion.chunk",
    choices: [{ index: 0, delta, finish_reason }],
  });
  yield chunk({ role: "assistant" });
  if (answer.words) {
    for await (const content of answer.words) yield chunk({ content });
  }
  for (const [index, { tool, input, shell }] of callsOf(answer).entries()) {
    const given = input ??
      (shellTool === "run_commands" ? { commands: [shell] } : { command: shell, description: "Run a command" });
    const call = { name: tool ?? shellTool, arguments: JSON.stringify(given) };
    yield chunk({
      tool_calls: [{
        index,
        id: newId("call"),
        type: "function",
        function: call,
      }],
    });
  }
  yield {
    ...chunk({}, answer.words ? "stop" : "tool_calls"),
    usage: {
      prompt_tokens: USAGE.input,
      prompt_tokens_details: { cached_tokens: USAGE.cached },
      completion_tokens: USAGE.output,
      completion_tokens_details: { reasoning_tokens: USAGE.reasoning },
      total_tokens: USAGE.input + USAGE.output,
    },
  };
  yield "[DONE]";
}

export async function answerOpenAi(script, path, body) {
  const items = isQwen(body) ? body.messages.flatMap(promptsIn) : body.input ?? body.messages;
  const isStructured = body.text?.format?.type === "json_schema";
  const hasTools = body.tools?.length > 0 ||
    items.some((item) => item.tools?.length > 0);
  const isTurn = !isStructured && (hasTools || script.answersWithoutTools);
  const title = isStructured ? '{"title":"Scripted title"}' : "Scripted title";
  const answer = isTurn ? await script.answer(readRequest(items)) : { words: [title] };
  if (answer.refusal) return refuse("openAi", answer);
  if (!answer.status) {
    return eventStream(
      path.endsWith("/responses") ? responseEvents(answer) : chatEvents(answer, body),
    );
  }
  return Response.json({
    error: { message: "scripted failure", type: "invalid_request_error" },
  }, {
    status: answer.status,
  });
}
