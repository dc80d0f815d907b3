// Plain programs for panes to run, and stand-ins to put on a world's PATH.
import { findProgram, readText, replaceFile, unlessMissing } from "../../cli/platform/files.ts";
import { until } from "./world.ts";

export function installed(name) {
  return findProgram(name, Deno.env.get("PATH"), "/");
}

/** Puts a shell script on the world's PATH, and returns its name. */
export function script(world, name, body) {
  unlessMissing(() => Deno.removeSync(`${world.bin}/${name}`));
  Deno.writeTextFileSync(`${world.bin}/${name}`, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return name;
}

/** Options for a command that finds nothing on PATH but the world's own scripts and these programs. */
export function onlyOnPath(world, ...programs) {
  for (const name of programs) Deno.symlinkSync(installed(name), `${world.bin}/${name}`);
  return { env: { PATH: world.bin } };
}

export async function openGrid(world, ...args) {
  return (await world.json(args)).panes.map(({ pane }) => pane);
}

export async function agentAt(world, target) {
  return (await world.json(["status", target])).panes[0];
}

export function untilFile(path) {
  return until(`${path} is written`, () => readText(path)?.endsWith("\n") && readText(path));
}

/** The environment of a pane that runs `env`. */
export async function environmentOf(world, args = [], options = {}) {
  const file = `${world.root}/env-${crypto.randomUUID()}`;
  await world.json(["1x1", `sh -c 'env >${file}.part; mv ${file}.part ${file}; exec cat'`, ...args], options);
  return Object.fromEntries((await untilFile(file)).split("\n").map((line) => line.split(/=(.*)/, 2)));
}

/** A pane's program that records what is typed into it, and runs the shell commands that the test orders. */
class Puppet {
  #folder;
  #orders = 0;

  constructor(world, agent) {
    Object.assign(this, agent);
    this.#folder = `${world.root}/puppet${agent.pane}`;
  }

  get typed() {
    return readText(`${this.#folder}/typed`);
  }

  untilTyped(ending) {
    return until(`${this.pane} has read ${JSON.stringify(ending.slice(-80))}`, () => this.typed.endsWith(ending));
  }

  ready() {
    return untilFile(`${this.#folder}/done-0`);
  }

  #write(line) {
    // Opened for reading too, a FIFO never blocks.
    using fifo = Deno.openSync(`${this.#folder}/orders`, { read: true, write: true });
    fifo.writeSync(new TextEncoder().encode(`${line}\n`));
  }

  run(command) {
    const receipt = `${this.#folder}/done-${++this.#orders}`;
    this.#write(`${command}; echo >${receipt}`);
    return untilFile(receipt);
  }

  report(status, reason) {
    return this.run(`agentgrid report ${status}${reason ? ` --reason '${reason}'` : ""}`);
  }

  osc(body) {
    return this.run(`printf '\\033]7501;${body}\\007'`);
  }

  exit(code) {
    this.#write(`exit ${code}`);
  }
}

export function openPuppets(world, size = "1x1", ...args) {
  return launchPuppets(world, [size, "puppet", ...args]);
}

/** Runs a command that opens a grid in which each pane's program is `puppet`. */
export async function launchPuppets(world, args) {
  script(
    world,
    "puppet",
    `folder=${world.root}/puppet$TMUX_PANE
mkdir $folder; mkfifo $folder/orders; : >$folder/typed
exec 3<>$folder/orders
cat </dev/tty >>$folder/typed &
trap "kill $!" EXIT
echo >$folder/done-0
while read -r order <&3; do eval "$order"; done`,
  );
  const puppets = (await world.json(args)).panes.map((agent) => new Puppet(world, agent));
  await Promise.all(puppets.map((puppet) => puppet.ready()));
  return puppets;
}

/** Starts an agentgrid command, and returns once it has looked at tmux `looks` times, and so is waiting. */
export async function startWaiting(world, args, looks = 2) {
  const counter = countTmuxCalls(world);
  const result = world.attempt(args, counter.options);
  await until(`${args[0]} is waiting`, () => counter.calls().filter((call) => /list-panes/.test(call)).length >= looks);
  return { result };
}

/** Options under which each call to the real tmux is noted once it has ended. */
export function countTmuxCalls(world) {
  const folder = Deno.makeTempDirSync({ dir: world.root });
  const body = `#!/bin/sh\n${installed("tmux")} "$@"\ncode=$?\necho "$1 $2" >>${folder}/calls\nexit $code\n`;
  Deno.writeTextFileSync(`${folder}/tmux`, body, { mode: 0o755 });
  return {
    options: { env: { PATH: `${folder}:${world.env.PATH}` } },
    calls: () => readText(`${folder}/calls`)?.trimEnd().split("\n") ?? [],
  };
}

/** Writes a file under the world's state folder, as JSON unless it is text already, and returns its path. */
export function putFile(world, name, content) {
  replaceFile(`${world.state}/${name}`, typeof content === "string" ? content : JSON.stringify(content));
  return `${world.state}/${name}`;
}

/** JSON with a BOM, CRLF, a comment and a trailing comma. */
export function asPeopleSaveIt(value) {
  return `\ufeff// mine\r\n${JSON.stringify(value, null, 2).replace(/\n}$/, ",\n}").replaceAll("\n", "\r\n")}\r\n`;
}
