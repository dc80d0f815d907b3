import assert from "node:assert/strict";
import { namesIn, readText, replaceFile, statOf } from "../cli/platform/files.ts";
import { connect } from "./support/mcp.ts";
import { onlyOnPath, script } from "./support/programs.ts";
import { Terminal } from "./support/terminal.ts";
import { World } from "./support/world.ts";

const SETTINGS = {
  claude: [
    ".claude.json",
    '{\n  "projects": {},\n  "mcpServers": {\n    "other": {\n      "command": "x"\n    }\n  }\n}\n',
  ],
  codex: [".codex/config.toml", '# mine\r\nlimit = 1.0\r\n\r\n[mcp_servers.other] # theirs\r\ncommand = "x"\r\n'],
  gemini: [
    ".gemini/settings.json",
    '\ufeff// mine\r\n{\r\n\t"mcpServers": {\r\n\t\t"other": {} // theirs\r\n\t}\r\n}\r\n',
  ],
  opencode: [".config/opencode/opencode.jsonc", '{\n    /* mine */\n    "mcp": {\n        "other": {},\n    },\n}'],
  amp: [".config/amp/settings.json", '{\n  "amp.mcpServers": {\n    "other": {}\n  }\n}\n'],
  cursor: [".cursor/mcp.json", '{\n  "mcpServers": {\n    "other": {}\n  }\n}\n'],
};
const results = ({ clients }) => clients.map(({ result }) => result);
const bytesOf = (path) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(Deno.readFileSync(path));

Deno.test("init registers every client once, through a symlink too, and --remove gives back each byte", async () => {
  await using world = new World();
  const files = Object.values(SETTINGS).map(([name, text]) => [`${world.home}/${name}`, text]);
  for (const [path, text] of files) replaceFile(path, text);
  Deno.mkdirSync(`${world.home}/.claude`);
  Deno.renameSync(files[1][0], `${world.root}/dotfile.toml`);
  Deno.symlinkSync(`${world.root}/dotfile.toml`, files[1][0]);
  const texts = () => files.map(([path]) => bytesOf(path));
  const before = texts();

  assert.equal((await world.attempt(["init"])).code, 3);
  assert.deepEqual(results(await world.json(["init", "--dry-run"])), Array(6).fill("registered"));
  assert.deepEqual(texts(), before);
  assert.equal(statOf(world.state + "/assets"), undefined);
  assert.deepEqual(results(await world.json(["init", "--all"])), Array(6).fill("registered"));
  for (const text of texts()) assert.match(text, /agentgrid[^]*mcp-serve/);
  assert.deepEqual(namesIn(`${world.home}/.codex/skills`).sort(), [
    "agentgrid",
    "agentgrid-discussion",
    "agentgrid-orchestrate",
    "agentgrid-sessions",
    "agentgrid-team",
  ]);
  assert.deepEqual(results(await world.json(["init", "--all"])), Array(6).fill("unchanged"));
  assert(Deno.lstatSync(files[1][0]).isSymlink);

  assert.deepEqual(results(await world.json(["init", "--all", "--remove"])), Array(6).fill("removed"));
  assert.deepEqual(texts(), before);
  assert.deepEqual(namesIn(`${world.home}/.codex/skills`), []);
});

Deno.test("a file that does not parse, a skill that was edited and a client with the plugin are left alone", async () => {
  await using world = new World();
  replaceFile(`${world.home}/.codex/config.toml`, "model = 1\nmodel = 2\n");
  replaceFile(`${world.home}/.config/opencode/opencode.json`, '{\n"mcp": {\n');
  replaceFile(`${world.home}/.gemini/extensions/agentgrid/gemini-extension.json`, "{}");
  const skill = `${world.home}/.cursor/skills/agentgrid/SKILL.md`;
  replaceFile(skill, "mine");
  const { code, clients } = await world.attempt(["init", "--clients", "Codex, opencode,gemini,cursor"]);
  assert.equal(code, 1);
  assert.deepEqual(results({ clients }), ["failed", "failed", "skipped", "registered"]);
  assert.match(clients[0].reason, /config\.toml is not valid TOML: .* on line 2/);
  assert.match(clients[1].reason, /opencode\.json is not valid JSON: .* on line 3/);
  await world.json(["init", "--clients", "cursor", "--remove"]);
  assert.equal(readText(`${world.home}/.codex/config.toml`), "model = 1\nmodel = 2\n");
  assert.equal(readText(skill), "mine");
  assert.equal((await world.attempt(["init", "--clients", "emacs"])).code, 2);
});

Deno.test("with agentgrid not on PATH, what is registered still starts the server", async () => {
  await using world = new World();
  await world.json(["init", "--clients", "cursor"], { env: { PATH: "/nowhere" } });
  const { command, args } = JSON.parse(readText(`${world.home}/.cursor/mcp.json`)).mcpServers.agentgrid;
  await using mcp = await connect(world, { command: [command, ...args] });
  assert.equal(command[0], "/");
  assert.deepEqual(await mcp.data("grid_status"), { panes: [] });
});

Deno.test("in a terminal, init lets the user choose among the clients that it finds", async () => {
  await using world = new World();
  for (const name of ["codex", "amp"]) script(world, name, "");
  await using terminal = await Terminal.open(world, onlyOnPath(world));
  await terminal.enter("agentgrid init");
  await terminal.untilScreen(/Codex[^]*Amp/);
  await terminal.enter(" ");
  await terminal.untilScreen(/amp: registered/);
  assert.equal(statOf(`${world.home}/.codex`), undefined);
});
