import * as z from "zod/mini";
import { usageError } from "../platform/errors.ts";
import { defineOperation, described, optionalText } from "../platform/operation.ts";
import { warningOf } from "../platform/view.ts";
import { sshTo } from "./exchange.ts";
import {
  addHost,
  DEFAULT_CONNECT_SECONDS,
  faultOf,
  type Host,
  hostNamed,
  NO_HOSTS,
  readHosts,
  removeHost,
} from "./hosts.ts";
import { keptGrantWarning, takeGrantBack } from "./push_grants.ts";

const NAME = described(z.string(), "What you call the host");

export const addOperation = defineOperation({
  effect: "write",
  details: "It connects to nothing. Adding the same name and address again replaces the options.",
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

  async run(context, { name }): Promise<{ removed: string; warning?: string }> {
    const host = hostNamed(readHosts(context), name);
    await removeHost(context, host);
    const warning = await takeGrantBack(context, host).catch(() => keptGrantWarning([host.name]));
    // If this fails, the connection times out by itself.
    await sshTo(context, host).then((ssh) => ssh.release()).catch(() => {});
    return { removed: host.name, ...warning && { warning } };
  },
  present: ({ removed, warning }) => [`Removed ${removed}.`, ...warningOf(warning)],
});
