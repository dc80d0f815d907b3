import assert from "node:assert/strict";
import { terminalAdapterNamed } from "./registry.ts";
import { boxHolds, isSamePrompt } from "./text_match.ts";

const time = (second) => new Date(second * 1000).toISOString();
const user = (second, content) => ({ type: "user", timestamp: time(second), message: { content } });
const assistant = (second, text, more) => (
  {
    type: "assistant",
    timestamp: time(second),
    message: { content: [{ type: "text", text }], stop_reason: "end_turn" },
    ...more,
  }
);

function claudeTurns(entries, since) {
  const home = Deno.makeTempDirSync();
  try {
    Deno.mkdirSync(`${home}/.claude/projects/-elsewhere`, { recursive: true });
    const lines = entries.map((entry) => typeof entry === "string" ? entry : JSON.stringify(entry));
    Deno.writeTextFileSync(`${home}/.claude/projects/-elsewhere/id.jsonl`, lines.join("\n"));
    return terminalAdapterNamed("claude").terminal.readTurns({ cwd: "/shop", settings: { HOME: home } }, "id", since);
  } finally {
    Deno.removeSync(home, { recursive: true });
  }
}

Deno.test("a transcript folds into turns, past torn lines, side chains and a sub-agent's news", () => {
  const turns = claudeTurns([
    user(1, '\n\n<pasted_content id="7">\none\n</pasted_content id="7">\n'),
    assistant(2, "started a helper"),
    user(3, "<task-notification>done</task-notification>"),
    assistant(4, "final"),
    assistant(5, "aside", { isSidechain: true }),
    user(6, "<command-name>/cost</command-name>"),
    '{"type":"user","mess',
    user(7, "two"),
    assistant(8, "API Error: 400", { isApiErrorMessage: true }),
    user(9, "three"),
    user(10, [{ type: "text", text: "[Request interrupted by user]" }]),
  ], 0);
  assert.deepEqual(turns.map(({ prompt, outcome, reply, error }) => [prompt, outcome, reply ?? error]), [
    ["one", "completed", "final"],
    ["two", "failed", "API Error: 400"],
    ["three", "interrupted", undefined],
  ]);
});

Deno.test("the news on resuming that a job did not finish leaves the last turn as it was", () => {
  const before = [user(1, "one"), assistant(2, "started a job")];
  const news = { ...user(3, "<task-notification>stopped</task-notification>"), queueTranscriptOnly: true };
  assert.deepEqual(claudeTurns([...before, news], 0), claudeTurns(before, 0));
});

Deno.test("a long transcript is read back only as far as is asked", () => {
  const entries = Array.from(
    { length: 2000 },
    (_, at) => [user(at * 2, `prompt ${at}`), assistant(at * 2 + 1, "x".repeat(1000))],
  ).flat();
  assert(claudeTurns(entries, Infinity).length < 200);
  assert.equal(claudeTurns(entries, Infinity).at(-1).prompt, "prompt 1999");
  assert(claudeTurns(entries, 2000_000).some(({ prompt }) => prompt === "prompt 1000"));
});

Deno.test("a recorded prompt is ours despite what agents do to white space and accents", () => {
  assert(isSamePrompt("café    au lait ", "cafe\u0301\tau lait"));
  assert(!isSamePrompt("café au", "café au lait"));
  assert(!isSamePrompt(undefined, "!"));
});

Deno.test("a box holds our text when it shows a part or a placeholder, and not once other words join it", () => {
  const { pastePlaceholder } = terminalAdapterNamed("claude").terminal.keyboard;
  const holds = (shown) => boxHolds(shown, "fix the parser and its tests", pastePlaceholder);
  assert(holds("fix the par\nser and its tests") && holds("and its tests") && holds("[Pasted text #1\n+9 lines]"));
  assert(!holds("") && !holds("hmm fix the parser") && !holds("[Pasted text #1 +9 lines] hmm"));
});

Deno.test("a recorded prompt is ours although a picture has taken its path's place", () => {
  assert(isSamePrompt("fix the layout in [Image #1]", "fix the layout in /srv/shop/a.png"));
  assert(!isSamePrompt("mend the layout in [Image #1]", "fix the layout in /srv/shop/a.png"));
});
