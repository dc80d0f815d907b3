// An ACP agent for the faults that real ones will not produce. A prompt's first word says what it does.
// Its flags: --no-load, --fork, --login FILE (it needs one until that file exists), --model NAME and --chatty (rubbish
// on stdout).
import * as acp from "@agentclientprotocol/sdk/unstable";

const has = (flag) => Deno.args.includes(flag);
const loginFile = has("--login") && Deno.args[Deno.args.indexOf("--login") + 1];
const print = (text) => Deno.stdout.writeSync(new TextEncoder().encode(text));
const fileOf = (id) => `${Deno.env.get("HOME")}/${id.replaceAll("/", "-")}.json`;
const OPTIONS = [
  { optionId: "always", name: "Always", kind: "allow_always" },
  { optionId: "once", name: "Once", kind: "allow_once" },
  { optionId: "never", name: "Not now", kind: "reject_once" },
];
let model = has("--model") ? Deno.args[Deno.args.indexOf("--model") + 1] : "small";
let cancelled = Promise.withResolvers();

function promptsOf(sessionId) {
  try {
    return JSON.parse(Deno.readTextFileSync(fileOf(sessionId)));
  } catch {
    throw acp.RequestError.resourceNotFound(sessionId);
  }
}

function settings() {
  const options = ["small", "large"].map((value) => ({ value, name: value }));
  return {
    configOptions: [{ id: "m", name: "Model", category: "model", type: "select", currentValue: model, options }],
  };
}

async function begin(prompts) {
  if (loginFile) await Deno.stat(loginFile).catch(() => Promise.reject(acp.RequestError.authRequired()));
  const sessionId = `../session/${crypto.randomUUID()}`;
  Deno.writeTextFileSync(fileOf(sessionId), JSON.stringify(prompts));
  return { sessionId, ...settings() };
}

async function prompt({ params: { sessionId, prompt: [{ text }] }, client }) {
  const earlier = promptsOf(sessionId);
  Deno.writeTextFileSync(fileOf(sessionId), JSON.stringify([...earlier, text]));
  cancelled = Promise.withResolvers();
  const update = (update) => client.notify("session/update", { sessionId, update });
  const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  async function call(toolCall, act = () => {}) {
    const { toolCallId } = toolCall;
    const { outcome } = await client.request("session/request_permission", { sessionId, toolCall, options: OPTIONS });
    if (outcome.optionId === "once") act();
    await update({
      sessionUpdate: "tool_call_update",
      toolCallId,
      status: outcome.optionId === "once" ? "completed" : "failed",
    });
    return outcome.optionId ?? outcome.outcome;
  }
  const write = (path) =>
    call(
      { toolCallId: path, kind: "edit", title: "Write", content: [{ type: "diff", path, newText: "made" }] },
      () => Deno.writeTextFileSync(path, "made\n"),
    );
  if (has("--chatty")) print("debug: a turn begins \x1b[2J\n{not json\n[1]\n");
  if (has("--chatty")) print(`${JSON.stringify({ jsonrpc: "2.0", id: "debug \x1b[2J", result: {} })}\n`);
  const [, word, rest = ""] = /\b(say|run|write|hold|fail|stop|exit|recall|model|shell)\b ?(.*)/.exec(text) ?? [];
  if (word === "say") { for (const piece of JSON.parse(rest)) await say(piece); }
  else if (word === "run") {
    const calls = rest.split(" & ").map((command) => ({ toolCallId: command, kind: "execute", rawInput: { command } }));
    await say((await Promise.all(calls.map((one) => call(one)))).join());
  } else if (word === "write") await say(await write(rest.split(" ", 1)[0]));
  else if (word === "shell") {
    const { stdout } = await new Deno.Command("sh", { args: ["-c", rest] }).output();
    await say(JSON.parse(new TextDecoder().decode(stdout)).error?.code ?? "ok");
  } else if (word === "hold") await say("holding").then(() => cancelled.promise);
  else if (word === "fail") throw new acp.RequestError(-32603, "Internal error", { details: rest });
  else if (word === "stop") return { stopReason: rest };
  else if (word === "exit") {
    // With a file after its code, it waits until that exists.
    const [code, file] = rest.split(" ");
    while (file && !await Deno.stat(file).catch(() => false)) await new Promise((resolve) => setTimeout(resolve, 25));
    await Deno.stderr.write(new TextEncoder().encode("out of luck, with API_KEY=hunter2\n"));
    Deno.exit(Number(code));
  } else await say(word === "recall" ? earlier.join("|") : word === "model" ? model : `ECHO: ${text.slice(-200)}`);
  return {
    stopReason: "end_turn",
    usage: { inputTokens: 100, outputTokens: 10, cachedReadTokens: 30, totalTokens: 110 },
  };
}

if (has("--chatty")) print("Welcome!\n");
acp.agent({ name: "scripted" })
  .onRequest("initialize", () => ({
    protocolVersion: acp.PROTOCOL_VERSION,
    agentInfo: { name: "Scripted", version: "1.0.0" },
    authMethods: [{ id: "browser", name: "In the browser" }],
    agentCapabilities: { loadSession: !has("--no-load"), sessionCapabilities: has("--fork") ? { fork: {} } : {} },
  }))
  .onRequest("authenticate", () => Deno.writeTextFile(loginFile, ""))
  .onRequest("session/new", () => begin([]))
  .onRequest("session/fork", ({ params }) => begin(promptsOf(params.sessionId)))
  .onRequest("session/load", ({ params }) => promptsOf(params.sessionId) && settings())
  .onRequest("session/set_config_option", ({ params: { value } }) => {
    if (value !== "large") throw acp.RequestError.invalidParams(undefined, "no such model");
    model = value;
    return settings();
  })
  .onRequest("session/prompt", prompt)
  .onNotification("session/cancel", () => cancelled.resolve())
  .connect(
    acp.ndJsonStream(
      new WritableStream({ write: (bytes) => void print(new TextDecoder().decode(bytes)) }),
      Deno.stdin.readable,
    ),
  );
