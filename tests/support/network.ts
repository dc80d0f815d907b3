// Hubs and network agents for a test.
import assert from "node:assert/strict";
import { identityIn, signRequest } from "../../cli/network/identity.ts";
import { BIN, REPOSITORY, until } from "./world.ts";

/** Starts a program that runs until it is stopped. `lines` has the JSON objects that it has printed. */
function keepRunning(world, program, args, { env = {} } = {}) {
  const streams = { stdin: "null", stdout: "piped", stderr: "piped" };
  const options = { args, cwd: world.project, clearEnv: true, env: { ...world.env, ...env }, ...streams };
  const child = new Deno.Command(program, options).spawn();
  const output = { stdout: "", stderr: "" };
  const reading = Object.keys(output).map(async (name) => {
    for await (const text of child[name].pipeThrough(new TextDecoderStream())) output[name] += text;
  });
  let code;
  const ended = child.status.then((status) => code = status.code);
  const running = {
    pid: child.pid,
    output,
    ended,
    lines: () => output.stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line)),
    until: (what, isIt) =>
      until(what, () => {
        const found = running.lines().find(isIt);
        assert(found || code === undefined, `It ended before ${what}: ${output.stdout}${output.stderr}`);
        return found;
      }, 120_000),
    async kill(signal = "SIGKILL") {
      if (code === undefined) child.kill(signal);
      await Promise.all(reading);
      return await ended;
    },
    [Symbol.asyncDispose]: () => running.kill(),
  };
  return running;
}

/** Starts `hub` or `run`, and waits for its address. */
export async function serve(world, args, options) {
  const running = keepRunning(world, BIN, [...args, "--json"], options);
  const ready = await running.until("it is ready", ({ url }) => url);
  return Object.assign(running, ready, { port: new URL(ready.url).port });
}

export const startHub = (world, port = "0", ...args) => serve(world, ["hub", "--port", port, ...args]);

/**
 * Runs agents through the SDK, in a process that prints their events. `configs` is the source of a list.
 * By default each echoes. With "hold" in its text a task waits for the file `go`, and with "throw" it fails.
 */
export async function startAgents(world, configs, options) {
  const path = `${world.project}/agents-${crypto.randomUUID()}.ts`;
  Deno.writeTextFileSync(
    path,
    `import { AgentDispatcher, tool } from "${REPOSITORY}/sdk/index.js";
    async function handler({ text, signal }) {
      while (text.includes("hold") && !signal.aborted && !await Deno.stat("go").catch(() => false)) {
        await new Promise((resolve) => setTimeout(resolve, 20));
      }
      if (text.includes("throw")) throw new Error("it broke");
      return "echo: " + text;
    }
    const dispatcher = new AgentDispatcher();
    const configs = ${configs};
    const on_message = (event) => console.log(JSON.stringify(event));
    for (const config of configs) dispatcher.register({ handler, on_message, ...config });
    Deno.addSignalListener("SIGTERM", () => dispatcher.stop());
    await dispatcher.run({ port: 0 });`,
  );
  const running = keepRunning(world, Deno.execPath(), ["run", "-qA", "--no-config", path], options);
  const { url } = await running.until("the agents are ready", ({ type }) => type === "ready");
  return Object.assign(running, {
    url: new URL(url).origin,
    events: (type) => running.lines().filter((event) => event.type === type),
    untilEvent: (type, task) => running.until(`${type} ${task}`, (one) => one.type === type && one.task_id === task),
  });
}

export function release(world) {
  Deno.writeTextFileSync(`${world.project}/go`, "");
}

/** A key of its own, with which a test speaks to a hub directly. */
export async function keyHolder(world, hub, folder = `${world.root}/key-${crypto.randomUUID()}`) {
  const identity = await identityIn(folder);
  const holder = {
    identity,
    async request(method, input = {}, more = {}) {
      const [url, body] = [`${hub.url}/rpc/${method}`, JSON.stringify({ id: crypto.randomUUID(), input, ...more })];
      return {
        url,
        method: "POST",
        body,
        headers: { authorization: `Signature ${await signRequest(identity, url, body)}` },
      };
    },
    attempt: async (...args) => answerTo(await holder.request(...args)),
    async call(...args) {
      const { error, status: _, ...result } = await holder.attempt(...args);
      assert.equal(error, undefined);
      return result;
    },
    refusal: async (...args) => (await holder.attempt(...args)).error?.code,
  };
  return holder;
}

export async function answerTo({ url, ...request }) {
  const response = await fetch(url, request);
  return { ...await response.json(), status: response.status };
}

export const ownerOf = (world, hub) => keyHolder(world, hub, `${world.state}/network`);

/** An agent that the test plays itself. */
export async function joinAs(world, hub, name, profile = {}) {
  const holder = await keyHolder(world, hub);
  await holder.call("join", { name, kind: "agent", ...await (await ownerOf(world, hub)).call("invite_agent") });
  const usual = { title: name, description: "", skills: [], autonomous: true, may_ask_owner: false };
  await holder.call("register", { ...usual, ...profile });
  return holder;
}

export function writeFiles(root, files) {
  for (const [path, text] of Object.entries(files)) {
    Deno.mkdirSync(`${root}/${path}`.replace(/\/[^/]*$/, ""), { recursive: true });
    Deno.writeTextFileSync(`${root}/${path}`, text);
  }
}
