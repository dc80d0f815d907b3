import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { namesIn, readText, statOf } from "../../cli/platform/files.ts";
import { assertServesMcp, openHookedGrid, succeed } from "../support/installed.ts";
import { installed, onlyOnPath, script } from "../support/programs.ts";
import { BAD_RELEASES, PLATFORM, Releases, sha256, standIn } from "../support/releases.ts";
import { Terminal } from "../support/terminal.ts";
import { REPOSITORY, World } from "../support/world.ts";

/** With no address of its own, so that no test can reach a real release. */
const SCRIPT = Deno.readTextFileSync(`${REPOSITORY}/install.sh`).replace(/^RELEASE_URL=.*/m, "RELEASE_URL=''");

function pipe(world, args = [], { shell = "sh", ...options } = {}) {
  return world.spawn(installed(shell), ["-s", "--", ...args], { stdin: SCRIPT, ...options }).finished;
}

Deno.test("piped to sh, install.sh gives an agentgrid and an agentgrid-mcp that work, and asks nothing", async () => {
  await using world = new World();
  Deno.removeSync(`${world.home}/.cache`, { recursive: true });
  await using releases = new Releases();
  releases.publish("9.0.0");
  // The folder is a checkout, which must not count.
  const { code, stdout, stderr } = await pipe(world, [], { env: releases.env, cwd: REPOSITORY });
  const bin = `${world.home}/.local/bin`;
  assert.equal(code, 0, stderr);
  assert.equal(stdout, "", stderr);
  assert.deepEqual(namesIn(bin).sort(), ["agentgrid", "agentgrid-mcp"], stderr);
  assert.match(stderr, /Installed agentgrid 9\.0\.0 [^]*is not on your PATH[^]*run: agentgrid init/);
  assert.doesNotMatch(stderr, /\[y\/N\]/);
  assert.deepEqual(namesIn(world.home), [".local"]);
  await (await openHookedGrid(world, `${bin}/agentgrid`))();
  await assertServesMcp(world, [`${bin}/agentgrid-mcp`]);
});

for (const shell of ["bash", "zsh"]) {
  Deno.test(
    `${shell} installs a named version to an awkward prefix, over a link`,
    { ignore: !installed(shell) },
    async () => {
      await using world = new World();
      await using releases = new Releases();
      releases.publish("8.0.0-rc.1");
      releases.publish("9.0.0");
      const prefix = "it's $HOME `id` *";
      const bin = `${world.project}/${prefix}/bin`;
      Deno.mkdirSync(bin, { recursive: true });
      Deno.writeTextFileSync(`${world.root}/linked`, "the user's");
      Deno.symlinkSync(`${world.root}/linked`, `${bin}/agentgrid`);
      const env = { ...releases.env, PATH: `${world.env.PATH}:${bin}` };
      const { code, stderr } = await pipe(world, ["--prefix", prefix, "--version=v8.0.0-rc.1"], { env, shell });
      assert.equal(code, 0, stderr);
      assert(stderr.includes(`Another agentgrid comes first on your PATH: ${world.bin}/agentgrid`), stderr);
      assert.equal(await succeed(world, `${bin}/agentgrid`, ["--version"]), "agentgrid 8.0.0-rc.1\n");
      assert.match(await succeed(world, `${bin}/agentgrid-mcp`, ["--help"]), /--toolsets/);
      assert.equal(readText(`${world.root}/linked`), "the user's");
    },
  );
}

Deno.test("install.sh picks each platform's binary, and names what it cannot serve", async () => {
  await using world = new World();
  await using releases = new Releases();
  releases.publish("9.0.0");
  const on = (system, machine, { rosetta = 0, libc = "GNU libc" } = {}) => {
    script(world, "uname", `[ "$1" = -s ] && echo ${system} || echo ${machine}`);
    script(world, "sysctl", `echo ${rosetta}`);
    script(world, "ldd", `echo ${libc} >&2`);
    return pipe(world, [], { env: releases.env });
  };
  const served = [
    ["linux-x64", "Linux", "x86_64"],
    ["linux-arm64", "Linux", "aarch64"],
    ["darwin-x64", "Darwin", "x86_64"],
    ["darwin-arm64", "Darwin", "arm64"],
    ["darwin-arm64", "Darwin", "x86_64", { rosetta: 1 }],
  ];
  for (const [platform, ...machine] of served) {
    assert.equal((await on(...machine)).code, 0);
    assert.equal(readText(`${world.home}/.local/bin/agentgrid`), standIn("9.0.0", platform));
  }
  const refused = [
    [/WSL/, "MINGW64_NT-10.0", "x86_64"],
    [/no release for FreeBSD/, "FreeBSD", "amd64"],
    [/no release for armv7l/, "Linux", "armv7l"],
    [/musl/, "Linux", "x86_64", { libc: "musl libc" }],
  ];
  for (const [message, ...machine] of refused) {
    const { code, stderr } = await on(...machine);
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
});

for (const downloader of ["curl", "wget"]) {
  Deno.test(
    `with ${downloader}, a bad release leaves the old program`,
    { ignore: !installed(downloader) },
    async () => {
      await using world = new World();
      await using releases = new Releases();
      const basics = "awk chmod cut grep gzip head mkdir mktemp mv rm sed tmux tr uname".split(" ");
      const hasher = downloader === "curl" && installed("sha256sum") ? "sha256sum" : "shasum";
      const env = { ...releases.env, ...onlyOnPath(world, downloader, hasher, "echo", ...basics).env };
      const bin = `${world.home}/.local/bin`;
      releases.publish("8.0.0");
      assert.equal((await pipe(world, [], { env })).code, 0);
      for (const [name, [spoil, , message]] of Object.entries(BAD_RELEASES)) {
        releases.publish("9.0.0");
        spoil(releases);
        const { code, stderr } = await pipe(world, [], { env });
        assert.equal(code, 1, name);
        assert.match(stderr, message);
        assert.equal(readText(`${bin}/agentgrid`), standIn("8.0.0", PLATFORM), name);
        assert.deepEqual(namesIn(bin).sort(), ["agentgrid", "agentgrid-mcp"], name);
      }
    },
  );
}

Deno.test("install.sh reads checksums and the version with a BOM, CRLF, capitals and a binary mark", async () => {
  await using world = new World();
  await using releases = new Releases();
  const packed = gzipSync(standIn("9.0.0", PLATFORM));
  releases.publishFiles("9.0.0", [
    [`agentgrid-${PLATFORM}.gz`, packed],
    ["SHA256SUMS", `\ufeff${sha256(packed).toUpperCase()} *agentgrid-${PLATFORM}.gz\r\n`],
    ["VERSION", "\ufeffv9.0.0\r\n"],
  ]);
  assert.match((await pipe(world, [], { env: releases.env })).stderr, /Installed agentgrid 9\.0\.0/);
});

Deno.test("an install.sh that is cut short does nothing", async () => {
  await using world = new World();
  Deno.removeSync(`${world.home}/.cache`, { recursive: true });
  await using releases = new Releases();
  releases.publish("9.0.0");
  const whole = SCRIPT.trimEnd().length;
  const lineEnds = [...SCRIPT.trimEnd().matchAll(/\n/g)].map(({ index }) => index);
  const lastBytes = Array.from({ length: 60 }, (_, back) => whole - 1 - back);
  for (const length of [...lineEnds, ...lastBytes]) {
    await pipe(world, [], { env: releases.env, stdin: SCRIPT.slice(0, length) });
    assert.deepEqual(releases.requests, [], `at ${length}`);
    assert.deepEqual(namesIn(world.home), [], `at ${length}`);
    assert.deepEqual(namesIn(world.project), [], `at ${length}`);
  }
});

Deno.test("a lone copy with no address, and wrong usage, say what to do and leave nothing", async () => {
  await using world = new World();
  Deno.writeTextFileSync(`${world.project}/install.sh`, SCRIPT);
  const run = (...args) => world.spawn("sh", ["install.sh", ...args]).finished;
  const { code, stderr } = await run();
  assert.equal(code, 1);
  assert.match(stderr, /in a clone of agentgrid, or set AGENTGRID_RELEASE_URL/);
  for (const args of [["--prefx"], ["--prefix"], ["--version", "1.2/../3.4"]]) {
    assert.equal((await run(...args)).code, 2);
  }
  assert.match((await run("--help")).stdout, /^Usage/);
  assert.match((await run("--prefix", "install.sh")).stderr, /cannot write to/);
  assert.deepEqual(namesIn(`${world.home}/.local/bin`), []);
});

Deno.test("at a terminal, curl | sh offers tmux and init, and takes no for an answer", async () => {
  await using world = new World();
  await using releases = new Releases();
  releases.publish("9.0.0");
  releases.files.set("download/v9.0.0/install.sh", SCRIPT);
  await using terminal = await Terminal.open(world, { env: releases.env });
  // Only the installer sees an old tmux, and its package manager is ours.
  const [offers, brewed] = [`${world.root}/offers`, `${world.root}/brewed`];
  Deno.mkdirSync(offers);
  script({ bin: offers }, "tmux", "echo tmux 3.1c");
  script({ bin: offers }, "brew", `echo "$@" >${brewed}`);
  script({ bin: offers }, "claude", "exit");
  const install = (flags = "") =>
    `clear; curl -fsSL ${releases.url}/latest/download/install.sh | PATH=${offers}:$PATH sh -s -- ${flags}`;

  assert.equal(await terminal.run(install("--no-questions")), 0);
  await terminal.enter(install());
  await terminal.untilScreen(/this is tmux 3\.1c\.\nRun `brew install tmux` now\? \[y\/N\]/);
  await terminal.enter("");
  await terminal.untilScreen(/Run `agentgrid init` now/);
  await terminal.enter("no");
  await terminal.untilScreen(/Next, .*agentgrid demo/);
  assert.equal(statOf(brewed), undefined);
  assert.equal(statOf(`${world.home}/.claude.json`), undefined);

  await terminal.enter(install());
  await terminal.untilScreen(/`brew install tmux` now\? \[y\/N\]\s*$/);
  await terminal.enter("Y");
  await terminal.untilScreen(/Run `agentgrid init` now/);
  await terminal.enter("yes");
  await terminal.untilScreen(/Which should get the MCP server[^]*Claude Code/);
  await terminal.enter("");
  await terminal.untilScreen(/Next, .*agentgrid demo/);
  assert.equal(readText(brewed), "install tmux\n");
  assert.deepEqual(JSON.parse(readText(`${world.home}/.claude.json`)).mcpServers.agentgrid.args, ["mcp-serve"]);
});
