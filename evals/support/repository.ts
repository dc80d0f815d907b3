// This repository as a host would get it: what git tracks, from a git server on loopback.
import assert from "node:assert/strict";
import { REPOSITORY } from "../../tests/support/world.ts";

/** Commits the working tree to a scratch repository, and serves that. `clone` is a checkout of it. */
export async function publish(world) {
  const bare = `${world.root}/agentgrid.git`;
  const git = async (...args) => {
    const { code, stderr } = await world.spawn("git", [
      "-c",
      "user.name=test",
      "-c",
      "user.email=test@example.invalid",
      ...args,
    ]).finished;
    assert.equal(code, 0, stderr);
  };
  await git("init", "-q", "--bare", "-b", "main", bare);
  for (
    const step of [["add", "-A", REPOSITORY], ["commit", "-qm", "Everything"]]
  ) {
    await git(
      "-C",
      REPOSITORY,
      `--git-dir=${bare}`,
      `--work-tree=${REPOSITORY}`,
      ...step,
    );
  }
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async (request) => {
      const isGreeting = request.method === "GET";
      const args = [
        "upload-pack",
        "--stateless-rpc",
        ...(isGreeting ? ["--advertise-refs"] : []),
        bare,
      ];
      const child = new Deno.Command("git", {
        args,
        clearEnv: true,
        env: world.env,
        stdin: isGreeting ? "null" : "piped",
        stdout: "piped",
      }).spawn();
      const [{ stdout }] = await Promise.all([
        child.output(),
        request.body?.pipeTo(child.stdin),
      ]);
      const type = `application/x-git-upload-pack-${isGreeting ? "advertisement" : "result"}`;
      return new Response(
        new Blob([
          isGreeting ? "001e# service=git-upload-pack\n0000" : "",
          stdout,
        ]),
        {
          headers: { "content-type": type },
        },
      );
    },
  );
  const url = `http://127.0.0.1:${server.addr.port}/agentgrid.git`;
  await git("clone", "-q", url, `${world.root}/clone`);
  return {
    url,
    clone: `${world.root}/clone`,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}
