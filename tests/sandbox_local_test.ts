import assert from "node:assert/strict";
import { namesIn, statOf } from "../cli/platform/files.ts";
import { endlessCommand, HAS_BUBBLEWRAP, SandboxWorld } from "./support/sandbox.ts";
import { until } from "./support/world.ts";

const CONFINED = { ignore: !HAS_BUBBLEWRAP };
const AS_ROOT = { ignore: !HAS_BUBBLEWRAP || Deno.uid() !== 0 };
const CONNECT = ["perl", "-MIO::Socket::UNIX", "-e", "IO::Socket::UNIX->new(Peer => shift) or exit 42"];

Deno.test("with no key and no --backend it runs locally, and says so", CONFINED, async () => {
  await using world = new SandboxWorld("local");
  const { code, stdout, stderr } = await world.run(["sandbox-run", "echo hi"], { env: { E2B_API_KEY: undefined } });
  assert.equal(code, 0);
  assert.equal(stdout, "hi\n");
  assert.match(stderr, /E2B_API_KEY is not set.*local/);
  assert.equal((await world.json(["sandbox-run"], { env: { E2B_API_KEY: "" } })).backend, "local");
  assert.deepEqual(world.e2b.requests, []);
});

async function assertHidden(world) {
  world.write({ secret: "private" }, world.home);
  world.write({ ".gitignore": ".env", ".env": "private" });
  await world.shell(`ln -s ${world.home}/secret link`);
  for (const path of [`${world.home}/secret`, `${world.project}/.env`, "~/secret", "link"]) {
    const { code, stdout } = await world.sandbox("--upload", `cat ${path}`);
    assert.equal(code, 1, path);
    assert.equal(stdout, "", path);
  }
  for (const folder of [world.home, world.project, world.root, "/", ".."]) {
    assert.equal((await world.sandbox("--upload", `echo x >${folder}/written`)).code, 1, folder);
  }
  assert.equal(await world.shell("find .. -name written"), "");

  await world.tmux("-f", "/dev/null", "new-session", "-d");
  const [tmux, ssh, docker] = [
    await world.tmux("display", "-p", "#{socket_path}"),
    `${world.root}/ssh`,
    `${world.root}/docker`,
  ];
  using _ssh = Deno.listen({ transport: "unix", path: ssh });
  using _docker = Deno.listen({ transport: "unix", path: docker });
  Object.assign(world.env, { SSH_AUTH_SOCK: ssh, DOCKER_HOST: `unix://${docker}` });
  for (const socket of [tmux, ssh, docker]) {
    assert.equal((await world.spawn(CONNECT[0], [...CONNECT.slice(1), socket]).finished).code, 0);
    assert.equal((await world.sandbox("--network", ...CONNECT, socket)).code, 42, socket);
  }
}

Deno.test("the home folder, the project and the sockets are out of reach", CONFINED, async () => {
  await using world = new SandboxWorld("local");
  await assertHidden(world);
  assert.equal(await world.stdout("echo a >a; echo b >~/b; echo c >/tmp/c; cat a ~/b /tmp/c"), "a\nb\nc\n");
  assert.equal(await world.stdout("ls -A . ~ /tmp | grep -c '^[abc]$' || :"), "0\n");
  assert.equal((await world.sandbox(`kill -0 ${Deno.pid}`)).code, 1);
});

Deno.test("they are also when they lie in a system folder, and root has no powers there", AS_ROOT, async () => {
  await using world = new SandboxWorld("local", { parent: "/opt" });
  await assertHidden(world);
  assert.match(await world.stdout("grep CapEff /proc/self/status"), /\s0+\n/);

  await using other = new SandboxWorld("local", { parent: "/etc" });
  world.write({ key: "private" }, other.root);
  assert.equal((await world.sandbox("cat", `${other.root}/key`)).code, 1);
  Deno.chmodSync(other.root, 0o755);
  assert.equal(await world.stdout("cat", `${other.root}/key`), "private");
});

Deno.test(
  "a repository in a system folder is hidden, also where little or none of it is uploaded",
  AS_ROOT,
  async () => {
    await using world = new SandboxWorld("local", { parent: "/opt" });
    world.write({ ".env": "private", "src/a": "" });
    await world.shell("git init -q");
    const runs = [[[], world.project], [[], `${world.project}/src`], [["--upload", `${world.project}/src`], world.bin]];
    for (const [options, cwd] of runs) {
      const { code, stdout } = await world.attempt(world.words([...options, `cat ${world.project}/.env`]), { cwd });
      assert.equal(code, 1, cwd);
      assert.equal(stdout, "", cwd);
    }
  },
);

Deno.test("a hidden socket that goes away during the run does not fail the download", AS_ROOT, async () => {
  await using world = new SandboxWorld("local", { parent: "/opt" });
  world.write({ ssh: "" }, world.root);
  world.env.SSH_AUTH_SOCK = `${world.root}/ssh`;
  const run = world.start("--download", "a", `echo up | tee a; until [ -e ${world.root}/go ]; do sleep 0.05; done`);
  await run.untilPrinted("up");
  await world.shell("mv ../ssh ../go");
  assert.equal((await run.finished).code, 0);
  assert.equal(world.read("a"), "up\n");
});

Deno.test("a loopback server is reached only with --network", CONFINED, async () => {
  await using world = new SandboxWorld("local");
  using server = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const line = `echo hello >/dev/tcp/127.0.0.1/${server.addr.port}`;
  assert.match((await world.sandbox(line)).stderr, /refused/);
  await world.stdout("--network", line);
  assert.equal(await new Response((await server.accept()).readable).text(), "hello\n");
});

Deno.test("without a working bubblewrap, nothing runs", { ignore: Deno.build.os !== "linux" }, async () => {
  await using world = new SandboxWorld("local");
  const attempt = () =>
    world.attempt(["sandbox-run", `: >${world.project}/ran`], {
      env: { PATH: `.:${world.bin}`, E2B_API_KEY: undefined },
    });
  world.write({ bwrap: `#!/bin/sh\n: >${world.project}/ran` });
  Deno.chmodSync(`${world.project}/bwrap`, 0o755);
  const missing = await attempt();
  assert.equal(missing.code, 1);
  assert.equal(missing.error.code, "sandbox_unavailable");
  assert.match(missing.error.hint, /Install.*bubblewrap/);

  Deno.writeTextFileSync(`${world.bin}/bwrap`, "#!/bin/sh\necho 'No permissions' >&2; exit 1", { mode: 0o755 });
  const refused = await attempt();
  assert.equal(refused.code, 1);
  assert.equal(refused.error.code, "sandbox_unavailable");
  assert.match(refused.error.message, /No permissions/);
  assert.equal(statOf(`${world.project}/ran`), undefined);
  world.assertNothingLeft();
});

Deno.test("what the command leaves behind goes too: a daemon, and folders closed to everyone", CONFINED, async () => {
  await using world = new SandboxWorld("local");
  const command = endlessCommand();
  await world.stdout(`setsid ${command} & mkdir -p a/b; touch a/b/c; chmod 0 a/b a .`);
  await until("it has ended", async () => !(await world.commandLines()).includes(command));
  world.assertNothingLeft();
});

Deno.test("after kill -9 the command ends, and the next run removes its copy but no live one", CONFINED, async () => {
  await using world = new SandboxWorld("local");
  const command = endlessCommand();
  const run = world.start(`echo up; ${command}`);
  await run.untilPrinted("up");
  await world.stdout("true");
  assert.equal(namesIn(world.tmp).length, 1);
  run.child.kill("SIGKILL");
  await run.finished;
  await until("it has ended", async () => !(await world.commandLines()).includes(command));
  await world.stdout("true");
  world.assertNothingLeft();
});
