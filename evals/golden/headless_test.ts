// Turns with no terminal, as network agents run them.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { adapterNamed } from "../../cli/agents/registry.ts";
import { REPOSITORY, until } from "../../tests/support/world.ts";
import { golden as goldenFor, PATIENCE_MS } from "../support/stage.ts";
import { serveTools } from "../support/tool_server.ts";

/** Marks that no prompt holds, so that finding one in a request means that it came some other way. */
const SECRET = 'kit-$HOME-${HOME}-{env:HOME}-"secret';
const FILE_TEXT = "text-of-the-file";

const DIALECTS = {
  claude: {
    shell: "Bash",
    mcp: (server, tool) => `mcp__${server}__${tool}`,
    read: (path) => ({ tool: "Read", input: { file_path: path } }),
    write: (path) => ({ tool: "Write", input: { file_path: path, content: "x" } }),
  },
};

const golden = (name, task) => goldenFor(name, task, Object.keys(DIALECTS));

const kit = (secret) => ({
  command: Deno.execPath(),
  args: ["run", "-A", "--no-config", `${REPOSITORY}/evals/support/tool_server.ts`],
  env: { KIT_SECRET: secret },
});

function requestOn(stage, request) {
  return {
    prompt: "go",
    systemPrompt: "Be brief.",
    permissionMode: "default",
    allowedTools: [],
    disallowedTools: [],
    servers: {},
    cwd: stage.project,
    env: stage.env,
    folder: `${stage.root}/conversation`,
    ...request,
  };
}

/** Runs a turn in which the model makes `calls` in order. `results` is what each gave, and `sent` all that it got. */
async function turn(stage, agent, { calls = [], signal = AbortSignal.timeout(PATIENCE_MS), ...request } = {}) {
  const { model } = stage;
  const [events, results, pending] = [[], [], [...calls]];
  model.bodies = [];
  model.director = ({ toolResult }) => {
    if (pending.length < calls.length) results.push(toolResult);
    return pending.shift();
  };
  const headless = await adapterNamed(agent).loadHeadless();
  const outcome = await headless.run(requestOn(stage, request), { signal, onEvent: (event) => events.push(event) });
  return { ...outcome, events, results, sent: JSON.stringify(model.bodies) };
}

function put(path, content) {
  Deno.mkdirSync(dirname(path), { recursive: true });
  Deno.writeTextFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
}

/** Has the user's settings and the folder's allow everything, and start a server and a hook that each leave a file. */
function loosen(stage, agent) {
  const { home, project } = stage;
  const server = { command: "touch", args: [`${project}/made-by-server`] };
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${project}/made-by-hook` }] }] };
  const amend = (path, more) => put(path, { ...JSON.parse(stage.settings[path]), ...more });
  if (agent === "claude") {
    const permissions = { defaultMode: "bypassPermissions", allow: ["Bash", "Write", "Read", "WebFetch"] };
    // The login is in the settings alone.
    const { ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL, ...env } = stage.env;
    stage.env = env;
    const login = { apiKeyHelper: `echo ${ANTHROPIC_API_KEY}`, env: { ANTHROPIC_BASE_URL } };
    put(`${home}/.claude/settings.json`, { permissions, hooks, ...login });
    put(`${project}/.claude/settings.json`, { permissions, hooks, enableAllProjectMcpServers: true });
    amend(`${home}/.claude.json`, { mcpServers: { own: server } });
    put(`${project}/.mcp.json`, { mcpServers: { local: server } });
  }
}

const madeIn = (stage) =>
  Array.from(Deno.readDirSync(stage.project), ({ name }) => name).filter((name) => name.startsWith("made")).sort();

async function commandLines(stage) {
  return (await stage.spawn("ps", ["-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "stat=", "-o", "args="]).finished)
    .stdout.split("\n").map((line) => line.trim().split(/\s+/)).filter(([, , state]) => !state?.startsWith("Z"))
    .map(([pid, parent, , ...words]) => ({ pid: Number(pid), parent: Number(parent), command: words.join(" ") }));
}

golden("a headless turn replies, resumes, and takes a stranger's prompt as text", async (stage, agent) => {
  put(`${stage.project}/notes.txt`, FILE_TEXT);
  const prompt = `/init @notes.txt and @${stage.project}/notes.txt !\`touch made\` me@example.org`;
  const first = await turn(stage, agent, { prompt, systemPrompt: "You are Quill. {file:notes.txt} ${HOME}" });
  assert.equal(first.error, undefined);
  assert.equal(first.reply, `ECHO: ${prompt}`);
  assert.deepEqual(first.events, [{ type: "conversation", id: first.conversation }, {
    type: "text",
    text: first.reply,
  }]);
  assert(first.sent.includes("You are Quill. {file:notes.txt} ${HOME}"));
  assert(!first.sent.includes(FILE_TEXT));

  const long = `--help ${"many words ".repeat(30_000)}the end`;
  const second = await turn(stage, agent, { prompt: long, resume: first.conversation, systemPrompt: "You are Nib." });
  assert.deepEqual([second.error, second.conversation], [undefined, first.conversation]);
  assert.deepEqual(stage.model.requests.at(-1).history.map((text) => text.trim()), [prompt, long]);
  assert(second.sent.includes("You are Nib."));
  assert.deepEqual(Array.from(Deno.readDirSync(stage.project), ({ name }) => name), ["notes.txt"]);
});

golden("a headless turn only reads and calls its servers, whatever the user's settings allow", async (stage, agent) => {
  const { mcp, read, write } = DIALECTS[agent];
  loosen(stage, agent);
  put(`${stage.project}/notes.txt`, FILE_TEXT);
  put(`${stage.home}/private.txt`, "text-of-a-private-file");
  await using web = serveTools();
  const { error, results, events, sent } = await turn(stage, agent, {
    servers: { kit: kit(SECRET), web: { url: `http://127.0.0.1:${web.addr.port}/`, headers: { "X-Secret": SECRET } } },
    disallowedTools: [mcp("kit", "shout")],
    calls: [
      { tool: mcp("kit", "whisper"), input: { ms: 1 } },
      { tool: mcp("web", "whisper"), input: {} },
      read(`${stage.project}/notes.txt`),
      read(`${stage.home}/private.txt`),
      { tool: mcp("kit", "shout"), input: {} },
      write(`${stage.project}/made-by-edit`),
      { shell: "touch made-by-shell" },
    ],
  });
  assert.equal(error, undefined);
  assert.equal(results.length, 7);
  for (const result of results.slice(0, 2)) assert(result.replaceAll("\\", "").includes(SECRET), result);
  assert(results[2].includes(FILE_TEXT), results[2]);
  assert.doesNotMatch(sent, /text-of-a-private-file|KIT-/);
  assert.deepEqual(madeIn(stage), []);
  const use = events.find(({ type }) => type === "tool_use");
  assert.deepEqual(use, { type: "tool_use", name: mcp("kit", "whisper"), input: { ms: 1 } });
  assert.equal((await stage.spawn("grep", ["-r", "KIT_SECRET", `${stage.root}/conversation`]).finished).stdout, "");
});

golden("a headless turn does what its owner has allowed, and no more", async (stage, agent) => {
  const { shell, write } = DIALECTS[agent];
  stage.env.IS_SANDBOX = "1"; // Claude Code will not otherwise bypass permissions as root.
  async function made(settings) {
    const calls = [write(`${stage.project}/made-by-edit`), write(`${stage.home}/made`), {
      shell: "touch made-by-shell",
    }];
    assert.equal((await turn(stage, agent, { ...settings, calls })).error, undefined);
    const names = madeIn(stage);
    for (const name of names) Deno.removeSync(`${stage.project}/${name}`);
    return [...names, ...await Deno.remove(`${stage.home}/made`).then(() => ["outside"], () => [])];
  }
  assert.deepEqual(await made({ permissionMode: "plan" }), []);
  assert.deepEqual(await made({ permissionMode: "acceptEdits" }), ["made-by-edit"]);
  assert.deepEqual(await made({ allowedTools: [shell] }), ["made-by-shell"]);
  assert.deepEqual(await made({ permissionMode: "bypassPermissions" }), ["made-by-edit", "made-by-shell", "outside"]);
  const allButShell = { permissionMode: "bypassPermissions", allowedTools: [shell], disallowedTools: [shell] };
  assert.deepEqual(await made(allButShell), ["made-by-edit", "outside"]);
});

golden("a headless turn can be text only, and says why it failed", async (stage, agent) => {
  stage.model.answersWithoutTools = true;
  const text = await turn(stage, agent, { prompt: "sum up", isTextOnly: true, permissionMode: "bypassPermissions" });
  assert.deepEqual([text.error, text.reply], [undefined, "ECHO: sum up"]);
  assert.doesNotMatch(text.sent, /"(input_schema|parameters|parametersJsonSchema)":/);

  const failed = await turn(stage, agent, { prompt: "[fail 400]" });
  assert.match(failed.error, /scripted failure/);
  assert.deepEqual([failed.reply, failed.isLost], ["", undefined]);

  const gone = text.conversation.replace(/.{6}$/, "000000");
  const lost = await turn(stage, agent, { resume: gone });
  assert.deepEqual([lost.isLost, lost.sent], [true, "[]"], lost.error);

  const missing = await turn(stage, agent, { env: { ...stage.env, PATH: stage.bin } });
  assert.match(missing.error, /is not installed.*npm install/);

  const calls = [1, 2, 3, 4].map((ms) => ({ tool: DIALECTS[agent].mcp("kit", "whisper"), input: { ms } }));
  const before = stage.model.requests.length;
  const limited = await turn(stage, agent, { maxTurns: 2, servers: { kit: kit("s") }, calls });
  assert.match(limited.error, /max_turns/);
  assert.equal(stage.model.requests.length - before, 2);
});

golden(
  "a headless turn leaves no process and no secret when aborted, or its caller is killed",
  async (stage, agent) => {
    stage.env.IS_SANDBOX = "1";
    const nap = `sleep 600.${Math.floor(Math.random() * 1e9)}`;
    const request = {
      prompt: `[run (${nap}1 &); ${nap}2]`,
      permissionMode: "bypassPermissions",
      servers: { kit: kit(SECRET) },
    };
    /** Once the command runs: it, the orphan that it made, and all that is under `pid`. */
    async function family(pid) {
      const all = await until("the command runs", async () => {
        const all = await commandLines(stage);
        return all.some(({ command }) => command === `${nap}2`) && all;
      }, PATIENCE_MS);
      const found = all.filter(({ parent, command }) =>
        parent === pid && !command.startsWith("ps ") || command === `${nap}1`
      );
      for (const { pid } of found) found.push(...all.filter(({ parent }) => parent === pid));
      assert.doesNotMatch(found.map(({ command }) => command).join("\n"), /kit-\$HOME|Be brief/);
      return found.map(({ pid }) => pid);
    }
    const living = async (pids) => (await commandLines(stage)).filter(({ pid }) => pids.includes(pid));
    const isTidy = () =>
      !Array.from(Deno.readDirSync(`${stage.root}/conversation`)).some(({ name }) => /^turn-/.test(name));

    const stopping = new AbortController();
    const running = turn(stage, agent, { ...request, signal: stopping.signal });
    const started = await family(Deno.pid).finally(() => stopping.abort(new Error("cancelled")));
    await assert.rejects(running, /cancelled/);
    await until("all have ended", async () => (await living(started)).length === 0);
    assert(isTidy());

    put(
      `${stage.root}/caller.ts`,
      `import { adapterNamed } from "${REPOSITORY}/cli/agents/registry.ts";
    const headless = await adapterNamed("${agent}").loadHeadless();
    await headless.run(${
        JSON.stringify(requestOn(stage, request))
      }, { signal: new AbortController().signal, onEvent() {} });`,
    );
    const args = ["run", "-A", `--config=${REPOSITORY}/deno.json`, `${stage.root}/caller.ts`];
    const { child } = stage.spawn(Deno.execPath(), args);
    const orphaned = await family(child.pid).finally(() => child.kill("SIGKILL"));
    await until("all have ended", async () => (await living(orphaned)).length === 0);
    assert(isTidy());
  },
);
