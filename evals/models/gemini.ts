// The Gemini API, for Gemini CLI.
import { refuse } from "./refusals.ts";
import { callsOf, eventStream } from "./script.ts";

/** Side calls (model routing, the next-speaker check) want JSON, and this satisfies them all. */
const VERDICT = {
  reasoning: "-",
  model_choice: "flash",
  complexity_reasoning: "-",
  complexity_score: 1,
  next_speaker: "user",
};
export const USAGE = {
  promptTokenCount: 1200,
  cachedContentTokenCount: 200,
  candidatesTokenCount: 34,
  thoughtsTokenCount: 5,
  totalTokenCount: 1239,
};

function chunk(part, isLast) {
  const candidate = {
    index: 0,
    content: { role: "model", parts: [part] },
    ...(isLast && { finishReason: "STOP" }),
  };
  return { candidates: [candidate], ...(isLast && { usageMetadata: USAGE }) };
}

function typedIn({ parts = [] }) {
  const texts = parts.flatMap(({ text }) => text && !/^\s*<(session|hook)_context>/.test(text) ? text : []);
  const attachedAt = texts.findIndex((text) => text.includes("--- Content from referenced files ---"));
  return attachedAt > 0 ? texts.slice(0, attachedAt) : texts;
}

function readRequest({ contents }) {
  const said = contents.filter(({ role }) => role === "user");
  const prompt = typedIn(said.at(-1)).at(-1) ?? "";
  const result = prompt ? undefined : said.at(-1).parts.findLast((part) => part.functionResponse)
    ?.functionResponse;
  return {
    prompt,
    toolResult: result &&
      String(result.response.output ?? result.response.error),
    history: said.flatMap(typedIn),
  };
}

async function* events(answer) {
  const calls = callsOf(answer);
  for (const call of calls) {
    const functionCall = {
      name: call.tool ?? "run_shell_command",
      args: call.input ?? { command: call.shell },
    };
    yield chunk(
      { functionCall, thoughtSignature: "c2NyaXB0ZWQ=" },
      call === calls.at(-1),
    );
  }
  if (!answer.words) return;
  for await (const text of answer.words) yield chunk({ text }, false);
  yield chunk({ text: "" }, true);
}

export async function answerGemini(script, path, body) {
  if (path.endsWith(":countTokens")) {
    return Response.json({ totalTokens: 1200 });
  }
  if (path.endsWith(":generateContent")) {
    return Response.json(chunk({ text: JSON.stringify(VERDICT) }, true));
  }
  const answer = await script.answer(readRequest(body));
  if (answer.refusal) return refuse("gemini", answer);
  if (!answer.status) return eventStream(events(answer));
  const error = {
    code: answer.status,
    message: "scripted failure",
    status: "INVALID_ARGUMENT",
  };
  return Response.json({ error }, { status: answer.status });
}
