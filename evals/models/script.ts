// What the scripted model does, whatever the vendor's wire format. The leftmost directive in a prompt chooses:
//
//   (none)            replies "ECHO: <prompt>"
//   [hold]            streams words until the test calls `release`, then echoes
//   [stall]           sends nothing until the test calls `release`, then echoes
//   [run CMD]         calls the shell tool, then replies "DONE: <output>"
//   [ask CMD]         the same, in a way that needs a person's approval
//   [tool NAME JSON]  calls any tool; for Codex, NAME may be NAMESPACE/NAME
//   [fail STATUS]     answers with that HTTP error
//   [refuse KIND N]   answers with a limit that ends in N seconds, or a failed login, as refusals.ts lists them

const ECHO_LIMIT = 200;
const WORD_GAP_MS = 250;

/** The reply to a prompt. A long one is shortened, since Gemini CLI would take its echo for a loop. */
export function echoOf(prompt) {
  const text = prompt.replace(/<\/?pasted_content id="\w+">/g, "").trim();
  return `ECHO: ${text.length > ECHO_LIMIT ? `${text.slice(0, ECHO_LIMIT).trim()}...` : text}`;
}

function directiveIn(text) {
  const start = /\[(hold|stall|run|ask|tool|fail|refuse)(?=[ \]])/.exec(text);
  for (
    let at = start?.index ?? text.length, depth = 0;
    at < text.length;
    at++
  ) {
    if (text[at] === "[") depth++;
    if (text[at] === "]" && --depth === 0) {
      return {
        name: start[1],
        argument: text.slice(start.index + start[0].length, at).trim(),
      };
    }
  }
  return {};
}

export class Script {
  /** Each request of a real turn: `{prompt, toolResult, history}`, where `history` is all that the user has said. */
  requests = [];
  /** Holds the reply that follows a tool's result, as `[hold]` does a first one. */
  holdsAfterTools = false;
  /** Answers in place of the directives, unless it returns nothing. */
  director = undefined;
  /** The whole of each request to the model, in its vendor's format. */
  bodies = [];
  /** Takes a request that offers no tools for a turn too, and not for one that asks for a title. */
  answersWithoutTools = false;
  #gate = Promise.withResolvers();

  /** Lets every held or stalled reply finish. */
  release() {
    this.#gate.resolve();
    this.#gate = Promise.withResolvers();
  }

  /** An answer that streams until `release`, and ends in `last`. */
  held(last) {
    return { words: stream(this.#gate.promise, last) };
  }

  /** The prompts that began a turn and hold `text`. */
  promptsWith(text) {
    return this.requests.filter(({ prompt, toolResult }) => toolResult === undefined && prompt.includes(text))
      .map(({ prompt }) => prompt);
  }

  /**
   * One of `{words}`, `{shell, needsApproval}`, `{tool, input}`, `{tool, text}` (Codex's free-form tools),
   * `{status}` and `{refusal, seconds}`.
   */
  async answer(request) {
    this.requests.push(request);
    const directed = this.director?.(request);
    if (directed) return directed;
    if (request.toolResult !== undefined) {
      const done = `DONE: ${request.toolResult.trim().slice(-300)}`;
      return {
        words: this.holdsAfterTools ? stream(this.#gate.promise, done) : [done],
      };
    }
    const { name, argument } = directiveIn(request.prompt);
    const echo = echoOf(request.prompt);
    switch (name) {
      case "hold":
        return this.held(echo);
      case "stall":
        await this.#gate.promise;
        return { words: [echo] };
      case "run":
      case "ask":
        return { shell: argument, needsApproval: name === "ask" };
      case "tool":
        return {
          tool: argument.split(" ", 1)[0],
          input: JSON.parse(argument.slice(argument.indexOf(" "))),
        };
      case "fail":
        return { status: Number(argument) };
      case "refuse": {
        const [refusal, seconds = 3600] = argument.split(" ");
        return { refusal, seconds: Number(seconds) };
      }
      default:
        return { words: [echo] };
    }
  }
}

async function* stream(released, last) {
  let isReleased = false;
  released.then(() => isReleased = true);
  for (let count = 1; !isReleased; count++) {
    yield `word${count}${count % 4 ? " " : "\n\n"}`;
    await new Promise((resolve) => setTimeout(resolve, WORD_GAP_MS));
  }
  yield last;
}

/** The tool calls of an answer. A director makes several at once with `{calls}`. */
export function callsOf(answer) {
  return answer.calls ?? (answer.words ? [] : [answer]);
}

/** A server-sent event stream. Events with a `type` are named after it. */
export function eventStream(events) {
  async function* lines() {
    for await (const event of events) {
      const data = typeof event === "string" ? event : JSON.stringify(event);
      yield `${event.type ? `event: ${event.type}\n` : ""}data: ${data}\n\n`;
    }
  }
  const body = ReadableStream.from(lines()).pipeThrough(
    new TextEncoderStream(),
  );
  return new Response(body, {
    headers: { "content-type": "text/event-stream" },
  });
}

export function newId(prefix) {
  return `${prefix}_${crypto.randomUUID().replaceAll("-", "")}`;
}
