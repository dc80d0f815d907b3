import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { until } from "./world.ts";

export async function serve(world, args = ["--port", "0"], options = {}) {
  const printed = Deno.makeTempFileSync({ dir: world.root });
  const { child, finished } = world.spawn("sh", [
    "-c",
    `exec agentgrid web --no-open --json "$@" >${printed}`,
    "sh",
    ...args,
  ], options);
  const { url, pairing, error } = JSON.parse(await until("it prints its address", () => readText(printed)));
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
  return { url, pairing, origin, port, token, pid: child.pid, post, stop, [Symbol.asyncDispose]: stop };
}
