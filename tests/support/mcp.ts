import { Client } from "@modelcontextprotocol/sdk/client";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import assert from "node:assert/strict";
import { BIN } from "./world.ts";

/** The official SDK's client, connected to a server in a world. Anything but protocol on stdout fails the test. */
export async function connect(world, { args = [], env = {}, command = [BIN, "mcp-serve"] } = {}) {
  const client = new Client({ name: "test", version: "1" });
  const faults = [];
  client.onerror = (error) => faults.push(error.message);
  const [program, ...rest] = [...command, ...args];
  const options = { command: program, args: rest, env: { ...world.env, ...env }, cwd: world.project, stderr: "ignore" };
  await client.connect(new StdioClientTransport(options));
  const call = (name, input = {}, more) => client.callTool({ name, arguments: input }, undefined, more);
  return {
    client,
    call,
    /** The structured result of a call that has to succeed. */
    async data(name, input, more) {
      const { isError, structuredContent, content } = await call(name, input, more);
      assert(!isError, `${name}: ${content[0].text}`);
      return structuredContent;
    },
    /** The code of the error that a call has to give. */
    async refusal(name, input) {
      const { isError, structuredContent: { error }, content } = await call(name, input);
      assert(isError && content[0].text.includes(error.hint), content[0].text);
      return error.code;
    },
    async [Symbol.asyncDispose]() {
      await client.close();
      assert.deepEqual(faults, []);
    },
  };
}
