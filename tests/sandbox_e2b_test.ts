import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { Header } from "tar";
import { namesIn } from "../cli/platform/files.ts";
import { finished, makeRepository, put } from "./support/repository.ts";
import { SandboxWorld } from "./support/sandbox.ts";
import { until, World } from "./support/world.ts";

const CREATE = "POST /v2/sandboxes";
const START = "POST /process.Process/Start";
const refusal = (status, message) => Response.json({ code: status, message }, { status });

Deno.test("with a key E2B is the default, and the SDK's own time limits are lifted", async () => {
  const [created, limits] = [[], []];
  await using world = new SandboxWorld("e2b", {
    async intercept(route, request) {
      if (route === CREATE) created.push(await request.clone().json());
      if (route === START) limits.push(request.headers.get("connect-timeout-ms"));
    },
  });
  assert.equal((await world.json(["sandbox-run", "true"], { env: { E2B_DEBUG: "true" } })).backend, "e2b");
  await world.stdout("--template", "python", "--timeout", "3600", "true");
  assert.deepEqual(created, [
    { templateID: "base", timeout: 600, allow_internet_access: false },
    { templateID: "python", timeout: 3600, allow_internet_access: false },
  ]);
  assert.deepEqual(limits, [null, null]);
  world.assertNothingLeft();
});

Deno.test("a VM has the network only with --network, or for a check that has a setup", async () => {
  const networks = [];
  await using world = new SandboxWorld("e2b", {
    async intercept(route, request) {
      if (route === CREATE) networks.push((await request.clone().json()).allow_internet_access);
    },
  });
  await world.stdout("--network", "true");
  await makeRepository(world, { ".gitignore": ".agentgrid.json\n" });
  for (const [name, project] of Object.entries({ bare: {}, withSetup: { worktree: { setup: "true" } } })) {
    put((await finished(world, name)).worktree, { [name]: "work" });
    put(world.project, { ".agentgrid.json": { check: "true", ...project } });
    await world.json(["merge", name, "--sandbox", "--trust"]);
  }
  assert.deepEqual(networks, [true, false, true]);
});

Deno.test("a sandboxed check has no limit but its command's, so its VM's life is renewed", async () => {
  const renewals = [];
  await using world = new SandboxWorld("e2b", {
    async intercept(route, request) {
      if (route.endsWith("/timeout")) renewals.push(await request.clone().json());
      if (route === START) await until("the VM's life is renewed", () => renewals.length > 0);
    },
  });
  await makeRepository(world);
  put((await finished(world, "slow")).worktree, { "new.txt": "work" });
  await world.json(["merge", "slow", "--sandbox", "--check", "true"]);
  assert.deepEqual(renewals, [{ timeout: 600 }]);
  assert.deepEqual(world.e2b.live(), []);
});

Deno.test("--env PATH outlasts the profile of the VM's login shell", async () => {
  await using world = new SandboxWorld("e2b");
  // The stand-in starts no login shell, so this file takes the profile's place, for the outer shell alone.
  world.write({ profile: "PATH=/usr/bin:/bin; unset BASH_ENV" });
  const profile = ["--env", `BASH_ENV=${world.project}/profile`];
  assert.equal(await world.stdout(...profile, "--env", "PATH=/mine", "echo $PATH"), "/mine\n");
  assert.equal(await world.stdout(...profile, "echo $PATH"), "/usr/bin:/bin\n");
});

Deno.test("a missing key, a wrong key, a rate limit and an outage each have their own message", async () => {
  let status;
  await using world = new SandboxWorld("e2b", {
    intercept: (_, request) => status && refusal(status, `not for ${request.headers.get("x-api-key")}`),
  });
  const failure = async (env, args = world.words(["true"])) => {
    const { code, error } = await world.attempt(args, { env });
    assert.equal(code, 1);
    assert.doesNotMatch(error.message + error.hint, /e2b_/);
    return error.code;
  };
  assert.equal(await failure({ E2B_API_KEY: undefined }), "e2b_key_missing");
  assert.equal(await failure({ E2B_API_KEY: " " }, ["sandbox-run", "--template", "python", "true"]), "e2b_key_missing");
  assert.equal(await failure({ E2B_API_KEY: "e2b_wrong" }), "e2b_key_rejected");
  assert.equal(await failure({ E2B_API_KEY: "e2b_two\nlines" }), "e2b_key_rejected");
  await world.json(world.words(["true"]), { env: { E2B_API_KEY: `${world.env.E2B_API_KEY}\r\n` } });
  const codes = { 429: "e2b_rate_limited", 503: "e2b_unavailable", 500: "e2b_unavailable", 404: "e2b_refused" };
  for (const [given, code] of Object.entries(codes)) {
    status = Number(given);
    assert.equal(await failure(), code);
  }
  await world.e2b.close();
  assert.equal(await failure(), "e2b_unavailable");
  assert(!Deno.readTextFileSync(`${world.state}/logs/runs.jsonl`).includes(world.env.E2B_API_KEY));
});

Deno.test("Ctrl-C during boot, even twice, waits for the VM and destroys it", async () => {
  const boot = Promise.withResolvers();
  await using world = new SandboxWorld("e2b", { intercept: (route) => route === CREATE && boot.promise });
  const run = world.start("true");
  await until("the VM is asked for", () => world.e2b.requests.includes(CREATE));
  for (const signal of ["SIGINT", "SIGINT"]) {
    run.child.kill(signal);
    await run.untilPrinted("Waiting for the VM");
  }
  boot.resolve();
  assert.equal((await run.finished).code, 130);
  assert.match(world.e2b.requests.join(), /^POST \/v2\/sandboxes,DELETE [^,]+$/);
  world.assertNothingLeft();
});

Deno.test("the VM is destroyed when a transfer or the command fails or hangs", async () => {
  let broken, answer;
  await using world = new SandboxWorld("e2b", { intercept: (route) => route === broken && answer() });
  world.write({ file: "" });
  for (broken of ["POST /files", START, "GET /files"]) {
    answer = () => refusal(500, "broken");
    const { code, error } = await world.sandbox("--upload", "--download", "file", "true");
    assert.equal(code, 1, broken);
    assert.equal(error.code, "e2b_unavailable", broken);
    world.assertNothingLeft();

    const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
    answer = () => (reached.resolve(), released.promise);
    const run = world.start("--upload", "--download", "file", "true");
    await reached.promise;
    run.child.kill("SIGINT");
    assert.equal((await run.finished).code, 130, broken);
    released.resolve(refusal(500, "late"));
    world.assertNothingLeft();
  }
});

Deno.test("a file that vanishes during boot is not blamed on E2B", async () => {
  await using world = new SandboxWorld("e2b", {
    intercept: (route) => route === CREATE && Deno.removeSync(`${world.project}/file`),
  });
  world.write({ file: "" });
  assert.equal((await world.sandbox("--upload", "--", "true")).error.code, "upload_failed");
  world.assertNothingLeft();
});

Deno.test("destroying is tried again, and a VM that stays is named", async () => {
  let failures = 2;
  await using world = new SandboxWorld("e2b", {
    intercept: (route) => route.startsWith("DELETE") && failures-- > 0 && refusal(500, "broken"),
  });
  await world.stdout("true");
  world.assertNothingLeft();
  failures = Infinity;
  const { code, stdout, error } = await world.sandbox("echo kept");
  assert.equal(code, 1);
  assert.equal(stdout, "kept\n");
  assert.equal(error.code, "sandbox_not_destroyed");
  assert(error.message.includes(world.e2b.live()[0]));
});

function archiveOf(members) {
  const blocks = members.map((member) => {
    const header = new Header({ type: "File", size: 0, mode: 0o644, ...member });
    header.encode();
    return header.block;
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

Deno.test("whatever archive the VM sends, only what was asked for lands, below the destination", async () => {
  let archive;
  await using world = new SandboxWorld("e2b", {
    intercept: (route) => route === "GET /files" && new Response(gzipSync(archive)),
  });
  world.write({ secret: "private" }, world.home);
  archive = archiveOf([
    { path: "out", type: "Directory" },
    ...["../escaped", "out/../../escaped", `${world.home}/escaped`, "Makefile"].map((path) => ({ path })),
    { path: "out/hard", type: "Link", linkpath: `${world.home}/secret` },
    { path: "out/link", type: "SymbolicLink", linkpath: world.home },
    { path: "out/link/escaped" },
  ]);
  const { code, downloads } = await world.sandbox("--download", "out", "true");
  assert.equal(code, 1);
  assert.equal(downloads.failed.length, 4);
  assert.equal(
    await world.shell("cd ..; find . -name escaped -o -name hard -o -name Makefile"),
    "./project/out/link/escaped\n",
  );

  const faults = [
    [archiveOf([{ path: "new", size: 2 ** 31 }]), "download_too_large"],
    [archiveOf([{ path: "new", size: 5000 }]), "download_failed"],
    [Buffer.from("no archive".repeat(200)), "download_failed"],
  ];
  for (const [sent, fault] of faults) {
    archive = sent;
    assert.equal((await world.sandbox("--download", "new", "true")).error.code, fault);
  }
  assert.deepEqual(namesIn(world.project), ["out"]);
  world.assertNothingLeft();
});

const LIVE_KEY = Deno.env.get("E2B_API_KEY");

Deno.test(
  "live, with E2B_API_KEY set: a round trip through a real VM, past the SDK's 60 s",
  { ignore: !LIVE_KEY },
  async () => {
    await using world = new World();
    Deno.writeTextFileSync(`${world.project}/in`, "sent");
    const line = 'sleep 65; echo "$(cat in) $WORD" >out; echo said >&2; exit 7';
    const args = ["sandbox-run", "--upload", "--download", "out", "--env", "WORD=back", line];
    const { backend, code, stderr, error } = await world.attempt(args, { env: { E2B_API_KEY: LIVE_KEY } });
    assert.equal(error, undefined);
    assert.equal(backend, "e2b");
    assert.equal(code, 7);
    assert.equal(stderr, "said\n");
    assert.equal(Deno.readTextFileSync(`${world.project}/out`), "sent back\n");
  },
);
