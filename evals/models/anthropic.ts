// The Messages API, for Claude Code.
import { refuse } from "./refusals.ts";
import { callsOf, eventStream, newId } from "./script.ts";

export const USAGE = {
  input_tokens: 100,
  cache_read_input_tokens: 40,
  cache_creation_input_tokens: 7,
  cache_creation: {
    ephemeral_5m_input_tokens: 4,
    ephemeral_1h_input_tokens: 3,
  },
  output_tokens: 20,
};

const blocksOf = (content = []) => typeof content === "string" ? [{ type: "text", text: content }] : content;
const userBlocks = (messages) =>
  messages.filter(({ role }) => role === "user").flatMap(({ content }) => blocksOf(content));
// Claude Code wraps its own context in reminder tags.
const textsOf = (blocks) => blocks.flatMap(({ text }) => text && !text.startsWith("<system-reminder>") ? text : []);

function readRequest({ messages }) {
  const fresh = userBlocks(
    messages.slice(
      messages.findLastIndex(({ role }) => role === "assistant") + 1,
    ),
  );
  const prompt = textsOf(fresh).at(-1) ?? "";
  const result = prompt ? undefined : fresh.findLast(({ type }) => type === "tool_result");
  return {
    prompt,
    toolResult: result && textsOf(blocksOf(result.content)).join("\n"),
    history: textsOf(userBlocks(messages)),
  };
}

async function* events(model, answer) {
  const delta = (delta) => ({ type: "content_block_delta", index: 0, delta });
  const message = {
    id: newId("msg"),
    type: "message",
    role: "assistant",
    model,
    content: [],
    stop_reason: null,
  };
  yield { type: "message_start", message: { ...message, usage: USAGE } };
  if (answer.words) {
    yield {
      type: "content_block_start",
      index: 0,
      content_block: { type: "text", text: "" },
    };
    for await (const text of answer.words) {
      yield delta({ type: "text_delta", text });
    }
    yield { type: "content_block_stop", index: 0 };
  }
  for (const [index, call] of callsOf(answer).entries()) {
    const block = {
      type: "tool_use",
      id: newId("toolu"),
      name: call.tool ?? "Bash",
      input: {},
    };
    yield { type: "content_block_start", index, content_block: block };
    const input = call.input ??
      { command: call.shell, description: "Run a command" };
    yield {
      ...delta({
        type: "input_json_delta",
        partial_json: JSON.stringify(input),
      }),
      index,
    };
    yield { type: "content_block_stop", index };
  }
  yield {
    type: "message_delta",
    delta: { stop_reason: answer.words ? "end_turn" : "tool_use" },
    usage: USAGE,
  };
  yield { type: "message_stop" };
}

export async function answerAnthropic(script, path, body) {
  if (path.endsWith("/count_tokens")) {
    return Response.json({ input_tokens: 100 });
  }
  // A request that offers no tools is for a title or the like.
  const answer = body.tools?.length || script.answersWithoutTools
    ? await script.answer(readRequest(body))
    : { words: ['{"title":"Scripted title"}'] };
  if (answer.refusal) return refuse("anthropic", answer);
  if (!answer.status) return eventStream(events(body.model, answer));
  const error = { type: "invalid_request_error", message: "scripted failure" };
  return Response.json({ type: "error", error }, { status: answer.status });
}
