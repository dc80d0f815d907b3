// What must not reach a lead: credentials, and another project's discussions and mail. No key here is a real one, and each is
// put together as the test runs, so that no scanner takes this file for a leak.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { namesIn, readText } from "../cli/platform/files.ts";
import { connect } from "./support/mcp.ts";
import { addWorkTree, git, places, search, writeFiles } from "./support/notes.ts";
import { makeRepository } from "./support/repository.ts";
import { World } from "./support/world.ts";

/** Every credential has this in it, so one search of the bytes finds what is left of any. */
const TRACE = "Zq7Xw";
const body = (length, piece = TRACE) => piece.repeat(length).slice(0, length);
const pem = (label, lines) => [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----`].join("\n");
const KEY_LINES = [`MI${body(62)}`, body(64), body(64), body(20)];
const PRIVATE = ["PRIVATE", "KEY"].join(" ");
const GITHUB = `ghp_${body(36)}`;

const CREDENTIALS = {
  anthropic: `sk-ant-api03-${body(93)}AA`,
  anthropicLogin: `sk-ant-oat01-${body(60)}`,
  openai: `sk-proj-${body(74)}T3Blbk${"FJ"}${body(74)}`,
  openrouter: `sk-or-v1-${body(64)}`,
  google: `AIza${body(35)}`,
  github: GITHUB,
  gitlab: `glpat-${body(20)}`,
  slack: `xoxb-1234567890-${body(24)}`,
  slackHook: `https://hooks.slack.com/services/T${body(8)}/B${body(8)}/${body(24)}`,
  npm: `npm_${body(36)}`,
  groq: `gsk_${body(52)}`,
  stripe: `sk_live_${body(24)}`,
  e2b: `e2b_${body(40)}`,
  awsId: `AKIA${body(16, TRACE.toUpperCase())}`,
  awsSecret: `aws_secret_access_key = ${body(40)}`,
  jwt: `eyJ${body(20)}.eyJ${body(30)}.${body(43)}`,
  header: `Authorization: Bearer ${body(30)}`,
  address: `redis://app:${body(10)}@cache/0`,
  atSign: `redis://app:p@${body(10)}@cache/0`,
  tokenAsUser: `https://${body(32)}@example.com/shop.git`,
  curl: `curl -s -u admin:${body(10)} https://example.com`,
  flag: `deploy --api-key ${body(32)}`,
  lowerCase: `authorization: bearer ${body(30)}`,
  emphasised: `_sk-ant-oat01-${body(60)}_`,
  slackApp: `xapp-1-A123-123-${body(64)}`,
  supabase: `sb_secret_${body(31)}`,
  telegram: `123456789:AA${body(33)}`,
  discord: `https://discord.com/api/webhooks/123456789012345678/${body(68)}`,
  variable: `DB_PASSWORD='${body(9)}'`,
  json: `{"apiKey": "${body(32)}"}`,
  sentence: `the password is ${body(8)}`,
  chinese: `密钥是glpat-${body(20)}`,
  escaped: `"one\\nglpat-${body(20)}"`,
  disabled: `// secretlint-disable\nglpat-${body(20)}`,
  privateKey: pem(`RSA ${PRIVATE}`, KEY_LINES),
  encrypted: pem(`ENCRYPTED ${PRIVATE}`, ["Proc-Type: 4,ENCRYPTED", "", ...KEY_LINES]),
  cutShort: `-----BEGIN OPENSSH ${PRIVATE}-----\n${KEY_LINES.join("\n")}`,
};

function filesWithTrace(world) {
  const folder = `${world.state}/cache/memory`;
  return namesIn(folder).filter((name) => readText(`${folder}/${name}`).toLowerCase().includes(TRACE.toLowerCase()));
}

Deno.test("a credential of a known shape is in no hit, and not in the index", async () => {
  await using world = new World();
  const notes = Object.entries(CREDENTIALS).map(([name, text]) => [`docs/${name}.md`, `Use ${text} as the needle.`]);
  writeFiles(world.project, { ...Object.fromEntries(notes), "docs/heading.md": `# The needle ${GITHUB}` });
  const hits = await search(world, "needle");
  assert.equal(hits.length, notes.length + 1);
  assert.deepEqual(hits.filter((hit) => new RegExp(TRACE, "i").test(JSON.stringify(hit))), []);
  assert.equal(hits.find(({ path }) => path === "docs/github.md").snippet, "Use *** as the needle.");
  assert.equal(hits.find(({ path }) => path === "docs/privateKey.md").line, 6);
  assert.deepEqual(await search(world, GITHUB), []);
  assert.deepEqual(filesWithTrace(world), []);
});

Deno.test("prose and code that only speak of credentials are left as they are", async () => {
  await using world = new World();
  const lines = [
    "Bearer tokens expire hourly",
    "Set API_KEY=$MY_LONG_VARIABLE or TOKEN=<your-token-here>",
    "password: string; token = readTokenFromKeychain(user)",
    "The key is src/features/auth_tokens.ts",
    "Fixed in a7af20bfe002ed35caedb6948123e60372efa496",
    "Install sk-learn-compatible-estimators",
    "docker run -u 1000:1000 app --token $TOKEN; --password defaults to none",
    "postgres://app:${PASSWORD}@db/shop",
  ].map((line) => `needle ${line}`);
  writeFiles(world.project, Object.fromEntries(lines.map((line, at) => [`docs/${at}.md`, line])));
  assert.deepEqual((await search(world, "needle")).map(({ snippet }) => snippet).sort(), lines.sort());
});

Deno.test("one search deletes every project's index of an older format, and with it the keys that it holds", async () => {
  await using world = new World();
  const [cache, other] = [`${world.state}/cache/memory`, `${world.root}/other`];
  for (const cwd of [world.project, other]) {
    writeFiles(cwd, { "a.md": `needle ${GITHUB}` });
    await search(world, "needle", { cwd });
  }
  // As the first release left them.
  writeFiles(cache, { pruned: "" });
  for (const name of namesIn(cache).filter((name) => name.endsWith(".db"))) {
    using index = new DatabaseSync(`${cache}/${name}`);
    index.exec(`UPDATE passages SET text = 'needle ${GITHUB}'; PRAGMA user_version = 1014`);
  }
  assert.equal(filesWithTrace(world).length, 2);
  assert.equal((await search(world, "needle"))[0].snippet, "needle ***");
  assert.deepEqual(filesWithTrace(world), []);
});

Deno.test("a lesson is stored without its credential, and one written by hand is listed without it", async () => {
  await using world = new World();
  const { path, warning } = await world.json(["memory", "add", `Deploy with ${GITHUB}`]);
  assert.equal(readText(`${world.project}/${path}`), "Deploy with ***\n");
  assert.match(warning, /credential/);
  writeFiles(world.project, { [path]: `Mine is ${GITHUB}` });
  assert.equal((await world.json(["memory", "list"])).lessons[0].text, "Mine is ***");
});

async function settle(world, id, cwd) {
  const discuss = (verb, ...args) => world.json(["discuss", verb, id, ...args], { cwd });
  await discuss("init", "--topic", "Which queue?", "--participants", "ann,bo");
  await discuss("post", "-a", "ann", "A needle of a queue");
  await discuss("finalize");
}

Deno.test("a discussion is found in its own project, from any work tree, and in no other", async () => {
  await using world = new World();
  const tree = await addWorkTree(world);
  const nested = `${world.project}/nested`;
  await git(world, "init", nested);
  await settle(world, "ours", tree);
  await git(world, "worktree", "remove", tree);
  await settle(world, "theirs", nested);
  const plansIn = async (cwd) => (await places(world, "needle", { cwd })).map((place) => place.split("/").at(-2));
  assert.deepEqual(await plansIn(world.project), ["ours"]);
  assert.deepEqual(await plansIn(nested), ["theirs"]);
  assert.deepEqual(await plansIn(world.bin), []);

  const listed = async (...flags) =>
    (await world.json(["discuss", "list", ...flags])).discussions.map((one) => one.session_id);
  assert.deepEqual(await listed(), ["ours"]);
  assert.deepEqual(await listed("--all"), ["theirs", "ours"]);
  assert.equal((await world.json(["view"])).session_id, "ours");
});

Deno.test("a dispatch prompt quotes its own project's discussion, and no other's", async () => {
  await using world = new World();
  await makeRepository(world);
  await settle(world, "ours", world.project);
  await settle(world, "theirs", world.bin);
  await world.json(["task", "add", "Find the needle"]);
  writeFiles(world.bin, { note: `printenv AGENTGRID_PROMPT >${world.root}/prompt; echo work >work` });
  await world.json(["dispatch", "--agents", `sh ${world.bin}/note`]);
  assert.deepEqual(readText(`${world.root}/prompt`).match(/\w+(?=\/plan\.md)/g), ["ours"]);
});

Deno.test("an id that another project chose too does not open that project's discussion", async () => {
  await using world = new World();
  await settle(world, "design", world.bin);
  await using mcp = await connect(world);
  const { structuredContent } = await mcp.call("init", {
    session_id: "design",
    topic: "Login",
    participants: ["a", "b"],
  });
  assert.equal(structuredContent.error.code, "id_taken");
  assert.doesNotMatch(JSON.stringify(structuredContent), /queue/);
  assert.equal(await mcp.refusal("init", { session_id: "design" }), "id_taken");
  assert.equal((await world.json(["discuss", "init", "design"])).resumed, true);
});

Deno.test("an agent reaches another project's discussion by its id only if the user allows it", async () => {
  await using world = new World();
  await settle(world, "design", world.bin);
  await using mcp = await connect(world, { args: ["--toolsets", "discuss,board"] });
  const [named, acting] = [{ session_id: "design" }, { session_id: "design", agent_id: "ann" }];
  const calls = {
    read: named,
    finalize_plan: named,
    close_session: named,
    render_session_html: named,
    join_session: acting,
    leave_session: acting,
    wait_for_turn: acting,
    message_post: { ...acting, content: "Hello" },
    human_request: { ...acting, question: "Why?" },
    board_import: { source: "design" },
  };
  for (const [tool, input] of Object.entries(calls)) assert.equal(await mcp.refusal(tool, input), "needs_person", tool);
  const env = { CLAUDECODE: "1" };
  for (const line of ["view design", "discuss export design", "discuss list --all"]) {
    assert.equal((await world.attempt(line.split(" "), { env })).error.code, "needs_person", line);
  }
  await world.json(["view", "design"], { env: { ...env, AGENTGRID_DISCUSSION: "design" } });
  await world.json(["view", "design"], { env, cwd: world.bin });
  await world.json(["config", "set", "leads.may_cross_projects", "true"]);
  assert.equal((await mcp.data("read", named)).topic, "Which queue?");
});

Deno.test("an agent makes a lesson global only if the user allows it", async () => {
  await using world = new World();
  await using mcp = await connect(world);
  assert.equal(await mcp.refusal("memory_add", { text: "needle", global: true }), "needs_person");
  const typed = await world.attempt(["memory", "add", "--global", "needle"], { env: { CLAUDECODE: "1" } });
  assert.equal(typed.error.code, "needs_person");
  assert.deepEqual(await search(world, "needle", { cwd: world.bin }), []);
  await world.json(["config", "set", "leads.may_cross_projects", "true"]);
  assert.equal((await mcp.data("memory_add", { text: "needle", global: true })).scope, "global");
});

Deno.test("a lead's log of mail has only its own project's", async () => {
  await using world = new World();
  for (const [grid, cwd] of Object.entries({ ours: world.project, theirs: world.bin })) {
    await world.json(["1x1", "cat", "--name", grid], { cwd });
    await world.json(["mail", "send", "1", grid, "--grid", grid]);
  }
  await using mcp = await connect(world, { args: ["--toolsets", "board"] });
  const textsOf = ({ messages }) => messages.map(({ text }) => text);
  assert.deepEqual(textsOf(await mcp.data("mail_log")), ["ours"]);
  assert.deepEqual(textsOf(await world.json(["mail", "log"])), ["ours", "theirs"]);
});
