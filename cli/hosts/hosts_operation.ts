import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { EXIT, usageError } from "../platform/errors.ts";
import { defineOperation, described, optionalText } from "../platform/operation.ts";
import { VERSION } from "../platform/version.ts";
import { hostStatusAfter } from "./all_hosts.ts";
import { callHost } from "./call.ts";
import { sshTo } from "./exchange.ts";
import { type HostStatus, presentHostErrors } from "./host_status.ts";
import { addHost, DEFAULT_CONNECT_SECONDS, faultOf, type Host, hostNamed, readHosts, removeHost } from "./hosts.ts";

const NAME = described(z.string(), "What you call the host");
const NO_HOSTS = "There are no hosts. Add one: agentgrid hosts add NAME SSH_TARGET";

export const addOperation = defineOperation({
  effect: "write",
  details: "It connects to nothing. Adding the same name and target again replaces the options.",
  input: z.object({
    name: NAME,
    ssh_target: described(z.string(), "A name from your ssh config, USER@HOST or ssh://USER@HOST:PORT"),
    cwd: optionalText("The folder there that commands run in (default: the home folder)"),
    program: optionalText("The path of agentgrid there. It is then run with no login shell"),
    connect_timeout: described(
      z._default(z.number(), DEFAULT_CONNECT_SECONDS),
      `Seconds without an answer before it counts as down (default ${DEFAULT_CONNECT_SECONDS})`,
    ),
  }),
  commandLine: { arguments: ["name", "ssh_target"], examples: ["hosts add build me@build.example.net --cwd shop"] },

  async run(context, input): Promise<Host> {
    const host = {
      name: input.name.trim().toLowerCase(),
      target: input.ssh_target.trim(),
      cwd: input.cwd || null,
      program: input.program ?? null,
      connect_timeout: input.connect_timeout,
    };
    const [key, cause] = faultOf(host) ?? [];
    if (key) throw usageError(`The ${key.replace("_", "-")} ${cause}`, "See: agentgrid hosts add --help");
    await addHost(context, host);
    return host;
  },
  present: ({ name, target }) => [`Added ${name} (${target}). Try it: agentgrid hosts check ${name}`],
});

export const listOperation = defineOperation({
  effect: "read",
  input: z.object({}),
  run: (context): { hosts: Host[] } => ({ hosts: readHosts(context) }),
  present: ({ hosts }) =>
    hosts.length === 0 ? [NO_HOSTS] : [{
      columns: ["Name", "Target", "Folder", "Program", "Time-out"],
      rows: hosts.map((
        host,
      ) => [host.name, host.target, host.cwd ?? "", host.program ?? "", `${host.connect_timeout} s`]),
    }],
});

export const removeOperation = defineOperation({
  effect: "write",
  details: "Its agents carry on.",
  input: z.object({ name: NAME }),
  commandLine: { arguments: ["name"] },

  async run(context, { name }): Promise<{ removed: string }> {
    const host = hostNamed(readHosts(context), name);
    await removeHost(context, host);
    // If this fails, the connection times out by itself.
    await sshTo(context, host).then((ssh) => ssh.release()).catch(() => {});
    return { removed: host.name };
  },
  present: ({ removed }) => [`Removed ${removed}.`],
});

type Checked = HostStatus & { target: string; version: string | null; tmux: string | null; latency_ms: number | null };

async function check(context: Context, host: Host, isOneOfMany: boolean): Promise<Checked> {
  const { name, target } = host;
  const startedAt = Date.now();
  try {
    const call = { operation: "ping", input: { tmux: true }, changes: false, isOneOfMany };
    const { version, result: { tmux } } = await callHost<{ tmux: string }>(context, host, call);
    return { name, status: "up", target, version, tmux, latency_ms: isOneOfMany ? Date.now() - startedAt : null };
  } catch (error) {
    return { ...hostStatusAfter(name, error), target, version: null, tmux: null, latency_ms: null };
  }
}

export const checkOperation = defineOperation({
  effect: "read",
  details: "In a terminal, ssh may ask for a password or about a host key. It exits with 1 unless all are up.",
  input: z.object({ name: optionalText("The host (default: all)") }),
  commandLine: { arguments: ["name"] },

  async run(context, { name }): Promise<{ hosts: Checked[] }> {
    const known = readHosts(context);
    const chosen = name === undefined ? known : [hostNamed(known, name)];
    const hosts = await Promise.all(chosen.map((host) => check(context, host, true)));
    // Hosts that need an interactive login are retried one at a time, since they share the terminal.
    for (const [at, host] of chosen.entries()) {
      if (context.isInteractive && hosts[at]?.error?.code === "host_login") {
        hosts[at] = await check(context, host, false);
      }
    }
    return { hosts };
  },
  present: ({ hosts }) =>
    hosts.length === 0 ? [NO_HOSTS] : [{
      columns: ["Name", "Status", "agentgrid", "tmux", "Took", "Target"],
      rows: hosts.map(({ name, status, version, tmux, latency_ms: took, target }) => [
        name,
        { text: status, tone: status === "up" ? "good" : "bad" },
        version && version !== VERSION ? { text: `${version} (${VERSION} here)`, tone: "attention" } : version ?? "",
        tmux ?? "",
        took === null ? "" : `${took} ms`,
        target,
      ]),
    }, ...presentHostErrors(hosts)],
  exitCode: ({ hosts }) => hosts.every(({ status }) => status === "up") ? EXIT.ok : EXIT.failed,
});
