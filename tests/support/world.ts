// A scratch home, a project folder and a private tmux server for one test. Nothing of this machine's gets in but PATH.
import assert from "node:assert/strict";
import { resolve } from "node:path";

export const REPOSITORY = resolve(import.meta.dirname, "../..");
export const BIN = resolve(Deno.env.get("AGENTGRID_BIN") || `${REPOSITORY}/dist/agentgrid`);

// The worlds of one test file share Deno's cache of compiled code. Filling it takes longer than most commands.
const DENO_CACHE = Deno.makeTempDirSync({ prefix: "ag-deno-" });
addEventListener("unload", () => Deno.removeSync(DENO_CACHE, { recursive: true }));

/** Returns what `probe` gives as soon as that is truthy. */
export async function until(what, probe, limitMs = 30_000) {
  const deadline = Date.now() + limitMs;
  while (true) {
    const value = await probe();
    if (value) return value;
    assert(Date.now() < deadline, `Gave up waiting until ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
}

export class World {
  #orphans = [];

  constructor(parent = "/tmp", { home = "home", project = "project" } = {}) {
    // A socket's path holds about 100 bytes, so this one is kept short.
    this.root = Deno.realPathSync(Deno.makeTempDirSync({ dir: parent, prefix: "ag-" }));
    this.home = `${this.root}/${home}`;
    this.project = `${this.root}/${project}`;
    this.state = `${this.home}/.agentgrid`;
    this.bin = `${this.root}/bin`;
    for (const folder of [this.home, this.project, this.bin, `${this.home}/.cache`]) Deno.mkdirSync(folder);
    Deno.symlinkSync(DENO_CACHE, `${this.home}/.cache/deno`);
    Deno.symlinkSync(BIN, `${this.bin}/agentgrid`);
    // No test may make a sound on the machine that runs it.
    for (const player of ["afplay", "paplay"]) Deno.symlinkSync("/usr/bin/true", `${this.bin}/${player}`);
    this.env = {
      HOME: this.home,
      TMUX_TMPDIR: this.root,
      PATH: `${this.bin}:${Deno.env.get("PATH")}`,
      SHELL: "/bin/sh",
      LANG: "C.UTF-8",
      TERM: "xterm-256color",
    };
  }

  /** Starts a program. `finished` gives its exit code and output. */
  spawn(program, args, { env = {}, cwd = this.project, stdin } = {}) {
    const child = new Deno.Command(program, {
      args,
      cwd,
      clearEnv: true,
      env: Object.fromEntries(Object.entries({ ...this.env, ...env }).filter(([, value]) => value !== undefined)),
      stdin: stdin === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    // A program may refuse its input before it has read it all.
    const fed = stdin !== undefined && new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
    const finished = Promise.all([child.output(), fed]).then(([{ code, stdout, stderr }]) => (
      { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) }
    ));
    return { child, finished };
  }

  run(args, options) {
    return this.spawn(BIN, args, options).finished;
  }

  /** Runs agentgrid with --json, and returns the object with the exit code as `code`. */
  async attempt(args, options) {
    const { code, stdout, stderr } = await this.run(["--json", ...args], options);
    assert.match(stdout, /^\{.*\}\n$/, `agentgrid ${args[0]} printed no JSON object: ${stderr}`);
    return { ...JSON.parse(stdout), code };
  }

  /** Like `attempt`, for a command that has to succeed. */
  async json(args, options) {
    const result = await this.attempt(args, options);
    assert.equal(result.code, 0, `agentgrid ${args.join(" ").slice(0, 200)}: ${JSON.stringify(result).slice(0, 2000)}`);
    return result;
  }

  async tmux(...args) {
    const { code, stdout, stderr } = await this.spawn("tmux", ["-u", ...args]).finished;
    assert.equal(code, 0, `tmux ${args.join(" ")}: ${stderr}`);
    return stdout.replace(/\n$/, "");
  }

  format(pane, format) {
    return this.tmux("display", "-p", "-t", pane, format);
  }

  /** With no spaces at the ends of lines, where tmux 3.2 adds some of its own. */
  async screen(pane) {
    return (await this.tmux("capture-pane", "-p", "-J", "-S", "-", "-t", pane)).replace(/ +$/gm, "");
  }

  untilScreen(pane, pattern, limitMs) {
    return until(`${pane} shows ${pattern}`, async () => pattern.test(await this.screen(pane)), limitMs);
  }

  /** Reads only tmux, so it shows what the border does with no agentgrid command being run. */
  untilBorder(pane, status, limitMs) {
    const isThere = async () => await this.format(pane, "#{@pane_status}") === status;
    return until(`the border of ${pane} is ${status}`, isThere, limitMs);
  }

  /** The options for running a command as if from inside a pane. */
  async inside(pane) {
    return { env: { TMUX: await this.format(pane, "#{socket_path},#{pid},0"), TMUX_PANE: pane } };
  }

  /** Every process under the tmux server. */
  async processes() {
    const server = Number((await this.spawn("tmux", ["display", "-p", "#{pid}"]).finished).stdout);
    if (!server) return [];
    const { stdout } = await this.spawn("ps", ["-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "args="]).finished;
    const all = [...stdout.matchAll(/^\s*(\d+)\s+(\d+) (.*)$/gm)]
      .map(([, pid, parent, command]) => ({ pid: Number(pid), parent: Number(parent), command }));
    const found = all.filter(({ pid }) => pid === server);
    for (const { pid } of found) found.push(...all.filter(({ parent }) => parent === pid));
    return found;
  }

  /** `kill -9` of the tmux server alone. What ran under it is left to be hung up on, as in a real crash. */
  async crash() {
    const [server, ...others] = await this.processes();
    Deno.kill(server.pid, "SIGKILL");
    this.#orphans.push(...others);
    await until("the server is down", async () => (await this.spawn("tmux", ["has"]).finished).code !== 0);
  }

  async #liveOrphans() {
    if (this.#orphans.length === 0) return [];
    const { stdout } = await this.spawn("ps", ["-A", "-ww", "-o", "pid=", "-o", "args="]).finished;
    const alive = new Set(stdout.split("\n").map((line) => line.trim()));
    return this.#orphans.filter(({ pid, command }) => alive.has(`${pid} ${command}`.trim()));
  }

  async [Symbol.asyncDispose]() {
    const orphans = await this.#liveOrphans();
    // Each is, or was, a descendant of this test's own server.
    for (const { pid } of [...await this.processes(), ...orphans]) {
      try {
        Deno.kill(pid, "SIGKILL");
      } catch {
        // It has ended by itself.
      }
    }
    await until(
      "the scratch folder is gone",
      () => Deno.remove(this.root, { recursive: true }).then(() => true, () => false),
    );
  }
}
