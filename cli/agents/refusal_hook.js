// Runs inside an agent's CLI that keeps quiet about the errors of its model's service. It keeps the last of them in a
// file for agentgrid, and empties that at a success. It changes no request and no response.
import { subscribe } from "node:diagnostics_channel";
import { renameSync, writeFileSync } from "node:fs";
import process from "node:process";

const MODEL_CALL = /(\/(messages|responses|completions|converse-stream)|[gG]enerateContent|:streamRawPredict)(\?|$)/;
const BODY_LENGTH = 4000;

const { env } = process;
const path = env.AGENTGRID_REFUSALS;
let [count, since] = [0, 0];

function note(status, retryAfter, body = "") {
  if (status < 400 && count === 0) return;
  count = status < 400 ? 0 : count + 1;
  const at = Date.now();
  if (count === 1) since = at;
  const refusal = { status, retryAfter, body: body.slice(0, BODY_LENGTH), at, since, count };
  try {
    writeFileSync(`${path}.tmp`, JSON.stringify(count > 0 ? refusal : {}));
    renameSync(`${path}.tmp`, path);
  } catch {
    // Our trouble must not end a turn.
  }
}

function listen() {
  const { fetch } = globalThis;
  let fetching = 0;
  async function noting(...args) {
    const calls = MODEL_CALL.test(args[0]?.url ?? args[0]) ? 1 : 0;
    fetching += calls;
    const response = await fetch(...args).finally(() => fetching -= calls);
    if (!MODEL_CALL.test(response.url)) return response;
    const body = response.ok ? "" : await response.clone().text().catch(() => "");
    note(response.status, response.headers.get("retry-after"), body);
    return response;
  }
  globalThis.fetch = Object.assign(noting, fetch);
  // Qwen Code brings its own copy of undici. Node's `fetch` is heard here too, and must not count twice.
  subscribe("undici:request:headers", ({ request, response: { statusCode, headers } }) => {
    if (fetching > 0 || !MODEL_CALL.test(request.path)) return;
    const words = Array.from(headers ?? [], String);
    note(statusCode, words.find((_, at) => at % 2 === 1 && words[at - 1].toLowerCase() === "retry-after"));
  });
  // Google's own logins go through node:http, where a body cannot be read without taking it.
  subscribe("http.client.response.finish", ({ request, response }) => {
    if (MODEL_CALL.test(request.path)) note(response.statusCode, response.headers["retry-after"]);
  });
}

function start() {
  // Gemini CLI and Qwen Code start themselves again, with the same options for Node.
  const isLauncher = env.NODE_OPTIONS?.includes("/refusal_hook.mjs") && !isRelaunched && !env.SANDBOX;
  // What was set only to load this file must not reach the commands that the agent runs.
  if (env.NODE_OPTIONS) env.NODE_OPTIONS = env.NODE_OPTIONS.replace(/--import=\S+\/refusal_hook\.mjs/, "").trim();
  if (env.NODE_OPTIONS === "") delete env.NODE_OPTIONS;
  if (env.npm_config_fetch_retries === "0") delete env.npm_config_fetch_retries;
  if (isLauncher) process.execArgv.push(`--import=${import.meta.url}`);
  else if (path) {
    delete env.AGENTGRID_REFUSALS;
    listen();
  }
}

const isRelaunched = env.GEMINI_CLI_NO_RELAUNCH || env.QWEN_CODE_NO_RELAUNCH;
// Before that, Qwen Code has a launcher that passes on only its variables.
if (isRelaunched || !/\/(qwen|cli-entry\.js)$/.test(process.argv[1])) start();
