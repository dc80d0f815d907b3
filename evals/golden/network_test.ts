import assert from "node:assert/strict";
import { namesIn } from "../../cli/platform/files.ts";
import { keyHolder, serve, startAgents, writeFiles } from "../../tests/support/network.ts";
import { until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const send = (stage, agent, text, ...more) =>
  stage.attempt(["net", "send", agent, text, "--wait", "--timeout", String(PATIENCE_MS / 1000), ...more]);

golden("one network agent finds another by skill, which uses its tool and recalls a lesson", async (stage) => {
  const LESSON = "Hyphenated words count as one word";
  await stage.json(["run", "--init"]);
  const settings = `${stage.project}/grid-project.yaml`;
  Deno.writeTextFileSync(settings, Deno.readTextFileSync(settings).replace("idle_timeout_s: 300", "idle_timeout_s: 1"));
  // Each step is made of the last one's result, so it goes wrong unless that was real.
  stage.model.director = ({ prompt, toolResult }) => {
    if (prompt.startsWith("Draw lessons")) return { words: [prompt.includes("count_words") ? `- ${LESSON}` : "none"] };
    if (/from owner:\n\nHow long/.test(prompt)) {
      return { tool: "mcp__network__net_search", input: { query: "count words" } };
    }
    if (/from writer/.test(prompt)) return { tool: "mcp__tools__count_words", input: { text: prompt.split("\n")[2] } };
    if (!toolResult?.startsWith("{")) return undefined;
    const { agents, words, reply } = JSON.parse(toolResult);
    if (!agents) return { words: [words ? `${words} words` : `It has ${reply}.`] };
    return {
      tool: "mcp__network__net_send",
      input: { agent: agents[0].name, text: "a well-known short text", wait: true },
    };
  };
  stage.model.answersWithoutTools = true;
  const chores = () =>
    stage.model.bodies.filter((body) => JSON.stringify(body.messages ?? "").includes("Draw lessons"));
  await using _run = await serve(stage, ["run", "--port", "0"]);

  const first = await send(stage, "writer", "How long is it?");
  assert.equal(first.state, "completed");
  assert.equal(first.reply, "It has 4 words.");
  await until("both have shut down", () => chores().length === 2, PATIENCE_MS);
  for (const { model } of chores()) assert.match(model, /haiku/);
  const memory = `${stage.state}/network/agents/project/counter/memory`;
  await until("the lesson is kept", () => Deno.stat(memory).catch(() => false), PATIENCE_MS);

  const notesFor = async (agent, text, ...more) => {
    await send(stage, agent, text, ...more);
    return stage.model.requests.findLast(({ prompt }) => prompt.includes(text) && prompt.startsWith("Task"));
  };
  assert((await notesFor("counter", "Is a hyphenated word two?")).prompt.includes(LESSON));
  const followUp = await notesFor("writer", "Are hyphenated words fit for an announcement?", "--task", first.task_id);
  assert(followUp.prompt.includes("at most 80 words") && !followUp.prompt.includes(LESSON), followUp.prompt);
  assert(followUp.history.some((said) => said.includes("How long is it?")), "a follow-up resumes the conversation");
  assert.deepEqual((await stage.json(["net", "room", "list"])).rooms[0].members, ["writer", "counter", "owner"]);
}, ["claude"]);

golden(
  "each sender has lessons and a folder of its own, and gets of the kb only what its owner shares",
  async (stage) => {
    writeFiles(stage.project, {
      "grid-project.yaml": "name: shop",
      "agents/a/agent.yaml": "idle_timeout_s: 0\nkb_shared_with: [Ann]\npermission_mode: acceptEdits",
      "kb/prices.md": "The needle of the kb",
    });
    writeFiles(`${stage.state}/network/agents/shop/a`, { "memory/old.md": "The needle of the owner" });
    stage.model.answersWithoutTools = true;
    stage.model.director = ({ prompt, toolResult }) => {
      if (toolResult !== undefined) return { words: [toolResult] };
      const [, sender] = /Task: I am (\w+)/.exec(prompt) ?? [];
      if (prompt.startsWith("Draw lessons")) return { words: [sender ? `- The needle of ${sender}` : "none"] };
      if (prompt.includes("Recall it")) return { tool: "mcp__network__recall", input: { query: "needle" } };
      if (prompt.includes("I am ann")) return { tool: "Write", input: { file_path: "anns.txt", content: "private" } };
      if (prompt.includes("Read it")) return { tool: "Read", input: { file_path: "anns.txt" } };
    };
    await using run = await serve(stage, ["run", "--port", "0"]);
    const members = { owner: await keyHolder(stage, run, `${stage.state}/network`) };
    for (const name of ["ann", "bo"]) {
      const { invitation } = await stage.json(["hub", "invite", "--person"]);
      await (members[name] = await keyHolder(stage, run)).call("join", { name, kind: "person", invitation });
    }
    async function ask(name, text) {
      const { task_id: task } = await members[name].call("task_send", { to: "a", text });
      return await until(
        "it is answered",
        async () => (await members[name].call("task_read", { task })).reply,
        PATIENCE_MS,
      );
    }
    const needlesIn = (text) => Array.from(text.matchAll(/needle of (?:the )?(\w+)/g), ([, whose]) => whose).sort();

    await Promise.all([ask("ann", "I am ann"), ask("bo", "I am bo")]);
    const senders = `${stage.state}/network/agents/shop/a/memory/senders`;
    await until("both lessons are kept", () => namesIn(senders).length === 2, PATIENCE_MS);
    for (const [name, needles] of Object.entries({ ann: ["ann", "kb"], bo: ["bo"], owner: ["kb", "owner"] })) {
      assert.deepEqual(needlesIn(await ask(name, `Recall it for ${name}: needle`)), needles);
      const { prompt } = stage.model.requests.find(({ prompt }) => prompt.includes(`Recall it for ${name}`));
      assert.deepEqual(needlesIn(prompt), needles);
    }
    assert.match(await ask("ann", "Read it"), /private/);
    assert.match(await ask("bo", "Read it"), /does not exist/);
  },
  ["claude"],
);

/** How each agent's model calls a server's tool. */
const TOOL_NAMES = {
  claude: "mcp__SERVER__TOOL",
  codex: "mcp__SERVER/TOOL",
  gemini: "mcp_SERVER_TOOL",
  opencode: "SERVER_TOOL",
};

golden("a network agent asks its owner, calls a tool made in code, and runs nothing banned", async (stage, agent) => {
  const named = (server, tool) => TOOL_NAMES[agent].replace("SERVER", server).replace("TOOL", tool);
  const calling = (server, tool, input) => `[tool ${named(server, tool)} ${JSON.stringify(input)}]`;
  await using agents = await startAgents(
    stage,
    `[{ name: "a", agent: "${agent}", handler: undefined, enable_human_input: true, lessons: false, cwd: ".",
        disallowed_tools: ["${named("network", "net_presence").replace("/", "__")}"],
        tools: [tool("twice", "Doubles", { type: "object", properties: { n: { type: "number" } } }, ({ n }) => n * 2)] }]`,
  );
  const asking = send(stage, "a", calling("network", "ask_owner", { question: "Which colour?" }));
  const { task_id } = await agents.until("it asks", ({ type }) => type === "question");
  await stage.json(["net", "answer", task_id, "Green"]);
  assert.match((await asking).reply, /^DONE: .*Green/s);
  assert.match((await send(stage, "a", calling("tools", "twice", { n: 21 }))).reply, /^DONE: .*\b42\b/s);
  await send(stage, "a", "[run touch made]");
  assert(!stage.exists("made"));
  await send(stage, "a", calling("network", "net_presence", { presence: "away" }));
  assert.equal((await stage.json(["net", "search"])).agents[0].presence, "available");
});

golden(
  "a network agent that is killed mid-turn goes on in its conversation, and answers once",
  async (stage, agent) => {
    writeFiles(stage.project, {
      "grid-project.yaml": "name: shop",
      "agents/a/agent.yaml": `agent: ${agent}\nlessons: false`,
    });
    await using first = await serve(stage, ["run", "--port", "0"]);
    const opening = await send(stage, "a", "opening words");
    assert.match(opening.reply, /^ECHO: Task \w+ from owner:\s+opening words/);
    const { task_id } = await stage.json(["net", "send", "a", "[hold] the long one", "--task", opening.task_id]);
    await stage.untilModelGets("the long one");
    await first.kill();

    stage.model.director = ({ prompt }) => prompt.includes("was interrupted") ? { words: ["finished"] } : undefined;
    await using _second = await serve(stage, ["run", "--port", "0"]);
    const { messages } = await stage.json(["net", "read", task_id, "--wait", "--timeout", String(PATIENCE_MS / 1000)]);
    assert.deepEqual(messages.map(({ text }) => text), ["[hold] the long one", "finished"]);
    assert(stage.model.requests.at(-1).history.some((said) => said.includes("opening words")));
  },
);
