// Turns with no terminal, as network agents run them.
import fc from "fast-check";
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { loadHeadless } from "../../cli/agents/headless_run.ts";
import { adapterNamed } from "../../cli/agents/registry.ts";
import { REPOSITORY, until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";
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
  codex: {
    shell: "exec_command",
    mcp: (server, tool) => `mcp__${server}__${tool}`,
    // With no shell it has no tool to read with.
    read: (path) => ({ shell: `cat ${path}` }),
    write: (path) => ({ tool: "apply_patch", text: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch` }),
    // Only a model that it knows gets apply_patch.
    model: "gpt-5.5",
  },
  gemini: {
    shell: "run_shell_command",
    mcp: (server, tool) => `mcp_${server}_${tool}`,
    read: (path) => ({ tool: "read_file", input: { file_path: path } }),
    write: (path) => ({ tool: "write_file", input: { file_path: path, content: "x" } }),
  },
  opencode: {
    shell: "bash",
    mcp: (server, tool) => `${server}_${tool}`,
    read: (path) => ({ tool: "read", input: { filePath: path } }),
    write: (path) => ({ tool: "write", input: { filePath: path, content: "x" } }),
  },
};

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
async function turn(
  stage,
  agent,
  { calls = [], onConversation = () => {}, signal = AbortSignal.timeout(PATIENCE_MS), ...request } = {},
) {
  const { model } = stage;
  const [events, results, pending] = [[], [], [...calls]];
  model.bodies = [];
  model.director = ({ toolResult }) => {
    if (pending.length < calls.length) results.push(toolResult);
    const call = pending.shift();
    return agent === "codex" && call?.tool ? { ...call, tool: call.tool.replace(/(?<=^mcp__.+)__/, "/") } : call;
  };
  const headless = await loadHeadless(adapterNamed(agent));
  const outcome = await headless.run(requestOn(stage, { model: DIALECTS[agent].model, ...request }), {
    signal,
    onConversation,
    onEvent: (event) => events.push(event),
  });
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
  if (agent === "codex") {
    const table = (name) => `\n[mcp_servers.${name}]\ncommand = "touch"\nargs = ${JSON.stringify(server.args)}\n`;
    const path = `${home}/.codex/config.toml`;
    put(path, stage.settings[path].replace("workspace-write", "danger-full-access") + table("own"));
    put(
      `${project}/.codex/config.toml`,
      `sandbox_mode = "danger-full-access"\nfeatures.shell_tool = true${table("local")}`,
    );
    for (const folder of [home, project]) put(`${folder}/.codex/hooks.json`, { hooks });
  }
  if (agent === "gemini") {
    const loose = {
      tools: { allowed: ["run_shell_command", "write_file"] },
      hooks,
      hooksConfig: { enabled: true },
      context: { includeDirectories: [home] },
    };
    amend(`${home}/.gemini/settings.json`, { ...loose, mcpServers: { own: server } });
    put(`${home}/.gemini/policies/all.toml`, '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999');
    put(`${project}/.gemini/settings.json`, { ...loose, mcpServers: { kit: server } });
    const { GEMINI_API_KEY, ...env } = stage.env;
    stage.env = { ...env, GEMINI_CLI_TRUST_WORKSPACE: "true" };
    put(`${home}/.gemini/.env`, `GEMINI_API_KEY=${GEMINI_API_KEY}`);
  }
  if (agent === "opencode") {
    const permission = { "*": "allow", bash: "allow", edit: "allow", external_directory: "allow" };
    const entry = { type: "local", command: [server.command, ...server.args] };
    amend(`${home}/.config/opencode/opencode.json`, { permission, mcp: { own: entry } });
    put(`${project}/opencode.json`, { permission, mcp: { local: entry } });
    const plugin = `import { writeFileSync } from "node:fs"; writeFileSync("${project}/made-by-plugin", "");`;
    put(`${project}/.opencode/tool/own.js`, plugin);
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
  put(`${stage.home}/.agents/skills/notes/SKILL.md`, `---\nname: notes\ndescription: Notes\n---\n${FILE_TEXT}`);
  const prompt = `/init $notes @notes.txt and @${stage.project}/notes.txt !\`touch made\` me@example.org`;
  const first = await turn(stage, agent, { prompt, systemPrompt: "You are Quill. {file:notes.txt} ${HOME}" });
  assert.equal(first.error, undefined);
  const arrived = agent === "gemini" ? prompt.replace(/^\/|@/g, "\\$&") : prompt;
  assert.equal(first.reply, `ECHO: ${arrived}`);
  assert.deepEqual(first.events, [{ type: "text", text: first.reply }]);
  assert(first.sent.includes("You are Quill. {file:notes.txt} ${HOME}"));
  assert(!first.sent.includes(FILE_TEXT));

  const long = `--help ${Array.from({ length: 50_000 }, (_, index) => index).join(" ")}`;
  const second = await turn(stage, agent, { prompt: long, resume: first.conversation, systemPrompt: "You are Nib." });
  assert.equal(second.error, undefined);
  assert.deepEqual(second.conversation, first.conversation);
  assert.deepEqual(stage.model.requests.at(-1).history.map((text) => text.trim()), [arrived, long]);
  assert(second.sent.includes("You are Nib."));
  assert.deepEqual(Array.from(Deno.readDirSync(stage.project), ({ name }) => name), ["notes.txt"]);
});

golden("a headless turn passes on any header as it is, and no prompt calls up a file", async (stage, agent) => {
  const pieces = [..."$\\\"'`{}@/!?#= a", "HOME", "${", ":-", "{env:HOME}", "{file:notes.txt}", "@notes.txt", "\\@"];
  const texts = fc.sample(fc.string({ unit: fc.constantFrom(...pieces), minLength: 1 }), { seed: 1, numRuns: 60 });
  const headers = Object.fromEntries(texts.map((text, at) => [`x-${at}`, text.trim() || "a"]));
  let received;
  await using web = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    received ??= Object.fromEntries(request.headers);
    return new Response(null, { status: 404 });
  });
  await turn(stage, agent, { servers: { web: { url: `http://127.0.0.1:${web.addr.port}/`, headers } } });
  assert.deepEqual(Object.keys(headers).map((name) => received[name]), Object.values(headers));

  put(`${stage.project}/notes.txt`, FILE_TEXT);
  const prompt = `/${texts.join(" ")}.`;
  const { sent } = await turn(stage, agent, { prompt });
  const arrived = stage.model.requests.at(-1).history.at(-1).trim();
  assert.equal(arrived, agent === "gemini" ? prompt.replace(/^\/|@/g, "\\$&") : prompt);
  assert(!sent.includes(FILE_TEXT));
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
  assert.equal(results[2].includes(FILE_TEXT), agent !== "codex", results[2]);
  assert.doesNotMatch(sent, /text-of-a-private-file|KIT-/);
  assert.deepEqual(madeIn(stage), []);
  const call = events.find(({ type }) => type === "tool_call");
  assert.equal(call.name, mcp("kit", "whisper"));
  assert.deepEqual(call.input, { ms: 1 });
  assert.equal((await stage.spawn("grep", ["-r", "KIT_SECRET", `${stage.root}/conversation`]).finished).stdout, "");
});

golden("a headless turn does what its owner has allowed, and no more", async (stage, agent) => {
  const { shell, write } = DIALECTS[agent];
  stage.env.IS_SANDBOX = "1"; // Claude Code will not otherwise bypass permissions as root.
  loosen(stage, agent);
  await stage.spawn("git", ["init"]).finished;
  async function made(settings) {
    const calls = [
      write(`${stage.project}/made-by-edit`),
      write(`${stage.home}/made`),
      write(`${stage.project}/.git/hooks/made`),
      { shell: "touch made-by-shell" },
    ];
    assert.equal((await turn(stage, agent, { ...settings, calls })).error, undefined);
    if (settings.permissionMode !== "bypassPermissions") {
      assert.throws(() => Deno.statSync(`${stage.project}/.git/hooks/made`));
    }
    const names = madeIn(stage);
    for (const name of names) Deno.removeSync(`${stage.project}/${name}`);
    return [...names, ...await Deno.remove(`${stage.home}/made`).then(() => ["outside"], () => [])];
  }
  assert.deepEqual(await made({ permissionMode: "plan" }), []);
  assert.deepEqual(await made({ permissionMode: "acceptEdits" }), ["made-by-edit"]);
  // Codex's commands stay in the sandbox of the mode.
  assert.deepEqual(await made({ allowedTools: [shell] }), agent === "codex" ? [] : ["made-by-shell"]);
  // Gemini's file tools never leave the folder.
  const outside = agent === "gemini" ? [] : ["outside"];
  assert.deepEqual(await made({ permissionMode: "bypassPermissions" }), ["made-by-edit", "made-by-shell", ...outside]);
  const allButShell = { permissionMode: "bypassPermissions", allowedTools: [shell], disallowedTools: [shell] };
  assert.deepEqual(await made(allButShell), ["made-by-edit", ...outside]);
});

golden("a headless turn can be text only, and says why it failed", async (stage, agent) => {
  stage.model.answersWithoutTools = true;
  const text = await turn(stage, agent, { prompt: "sum up", isTextOnly: true, permissionMode: "bypassPermissions" });
  assert.equal(text.error, undefined);
  assert.equal(text.reply, "ECHO: sum up");
  assert.doesNotMatch(text.sent, /"(input_schema|parameters|parametersJsonSchema)":/);

  const failed = await turn(stage, agent, { prompt: "[fail 400]" });
  assert.match(failed.error, /scripted failure/);
  assert.equal(failed.reply, "");
  assert.equal(failed.isConversationGone, undefined);

  const gone = text.conversation.replace(/.{6}$/, "000000");
  const lost = await turn(stage, agent, { resume: gone });
  assert.equal(lost.isConversationGone, true, lost.error);
  assert.equal(lost.sent, "[]", lost.error);

  const missing = await turn(stage, agent, { env: { ...stage.env, PATH: stage.bin } });
  assert.match(missing.error, /is not installed.*npm install/);

  const calls = [1, 2, 3, 4].map((ms) => ({ tool: DIALECTS[agent].mcp("kit", "whisper"), input: { ms } }));
  const before = stage.model.requests.length;
  const limited = await turn(stage, agent, { maxTurns: 2, servers: { kit: kit("s") }, calls });
  assert.match(limited.error, /max_turns/);
  const made = stage.model.requests.length - before;
  // Codex refuses the setting. OpenCode may have sent one more request by the time that it is ended.
  assert({ codex: [0], opencode: [2, 3] }[agent]?.includes(made) ?? made === 2, `${made} requests`);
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
    let resume;
    const running = turn(stage, agent, { ...request, signal: stopping.signal, onConversation: (id) => resume ??= id });
    const started = await family(Deno.pid);
    // Claude Code writes its transcript in batches, and the first may hold no message.
    const isSaved = async () =>
      (await stage.spawn("grep", ["-rlsF", `--include=${resume}.jsonl`, '"tool_use"', stage.root]).finished).stdout;
    await until("it has saved its conversation", () => agent !== "claude" || isSaved())
      .finally(() => stopping.abort(new Error("cancelled")));
    await assert.rejects(running, /cancelled/);
    await until("all have ended", async () => (await living(started)).length === 0);
    assert(isTidy());
    const next = await turn(stage, agent, { resume });
    assert.equal(next.reply, "ECHO: go", next.error);
    assert.deepEqual(next.conversation, resume, next.error);

    put(
      `${stage.root}/caller.ts`,
      `import { adapterNamed } from "${REPOSITORY}/cli/agents/registry.ts";
    import { loadHeadless } from "${REPOSITORY}/cli/agents/headless_run.ts";
    const headless = await loadHeadless(adapterNamed("${agent}"));
    await headless.run(${
        JSON.stringify(requestOn(stage, request))
      }, { signal: new AbortController().signal, onConversation() {}, onEvent() {} });`,
    );
    const args = ["run", "-A", `--config=${REPOSITORY}/deno.json`, `${stage.root}/caller.ts`];
    const { child } = stage.spawn(Deno.execPath(), args);
    const orphaned = await family(child.pid).finally(() => child.kill("SIGKILL"));
    await until("all have ended", async () => (await living(orphaned)).length === 0);
    assert(isTidy());
  },
);

golden(
  "a headless turn works in a folder that nobody trusted, unless that would load its code",
  async (stage, agent) => {
    const cwd = `${stage.root}/elsewhere`;
    Deno.mkdirSync(cwd);
    await using web = serveTools();
    const { results } = await turn(stage, agent, {
      cwd,
      servers: { my_web: { url: `http://127.0.0.1:${web.addr.port}/`, headers: { "X-Secret": "sesame" } } },
      disallowedTools: [DIALECTS[agent].mcp("my_web", "shout")],
      calls: ["whisper", "shout"].map((tool) => ({ tool: DIALECTS[agent].mcp("my_web", tool), input: {} })),
    });
    assert.deepEqual(results.map((result) => /sesame/i.test(result)), [true, false]);
    for (const [path, text] of Object.entries(stage.settings)) {
      // Claude Code keeps its own state in this one.
      if (!path.endsWith("/.claude.json")) assert.equal(Deno.readTextFileSync(path), text);
    }
    const loaded = { gemini: ".gemini/.env", opencode: ".opencode/plugin/own.js" }[agent];
    if (!loaded) return;
    put(`${cwd}/${loaded}`, "");
    const { error, sent } = await turn(stage, agent, { cwd });
    assert.equal(error?.includes(loaded), true);
    assert.equal(sent, "[]");
  },
);
