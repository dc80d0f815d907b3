import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { findProgram, readText } from "../../cli/platform/files.ts";
import { until } from "./world.ts";

export const BROWSER = Deno.env.get("AGENTGRID_TEST_BROWSER") ?? findProgram("chromium", Deno.env.get("PATH"), "/");
const NO_BROWSER = " (skipped: install chromium, or name a browser in AGENTGRID_TEST_BROWSER)";

export function browserTest(name, fn) {
  Deno.test({
    name: BROWSER ? name : name + NO_BROWSER,
    ignore: !BROWSER,
    sanitizeOps: false,
    sanitizeResources: false,
    fn,
  });
}

export async function serve(world, args = ["--port", "0"], options = {}) {
  const printed = Deno.makeTempFileSync({ dir: world.root });
  const { child, finished } = world.spawn("sh", [
    "-c",
    `exec agentgrid web --no-open --json "$@" >${printed}`,
    "sh",
    ...args,
  ], options);
  const { url, error } = JSON.parse(await until("it prints its address", () => readText(printed)));
  assert.equal(error, undefined);
  const { origin, port, hash } = new URL(url);
  const token = hash.replace("#token=", "");
  let isStopped = false;
  function stop() {
    if (!isStopped) child.kill("SIGTERM");
    isStopped = true;
    return finished;
  }
  async function post(id, body = "{}", headers = {}) {
    const response = await fetch(`${origin}/api/${id}`, {
      method: "POST",
      body,
      headers: { authorization: `Bearer ${token}`, ...headers },
    });
    return { ...await response.json(), http: response.status };
  }
  return { url, origin, port, token, pid: child.pid, post, stop, [Symbol.asyncDispose]: stop };
}

/** The app in a browser. A script error, a breach of the CSP or a request to another host fails the test. */
export async function openPage(world, server, options = {}) {
  const browser = await chromium.launch({
    executablePath: BROWSER,
    env: world.env,
    args: ["--disable-gpu", "--disable-quic"],
  });
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Content.Security/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(server.origin) || faults.push(request.url()));
  await page.goto(server.url);
  return Object.assign(page, {
    view: (name) => page.getByRole("link", { name }).click(),
    press: (name) => page.getByRole("button", { name, exact: true }).click(),
    shows: (text) => page.getByText(text).first().waitFor(),
    async [Symbol.asyncDispose]() {
      await browser.close();
      assert.deepEqual(faults, []);
    },
  });
}
