// Hosts as pools, for tests of `--on`.
import { namesIn } from "../../cli/platform/files.ts";
import { ProcessTable } from "../../cli/platform/processes/table.ts";
import { Machine } from "./hosts.ts";
import { git } from "./repository.ts";
import { until } from "./world.ts";

/** The processes of a machine's jobs: the workers, and all that they run. */
export function processesOn(machine) {
  const { source } = new ProcessTable();
  return source.all().filter(({ pid }) =>
    source.environment(pid)?.HOME === machine.home && !source.argv(pid).includes("_serve")
  ).map(({ pid }) => pid);
}

/** Sends a signal to each, as a machine's crash or suspension would. */
export function signalAllOn(machine, signal) {
  for (const pid of processesOn(machine)) {
    try {
      Deno.kill(pid, signal);
    } catch {
      // It has ended by itself.
    }
  }
}

/** A host that has the world's `worker` program, and knows its own name as `$host`. */
export async function joinPool(world, name, options) {
  const machine = await Machine.join(world, name, options);
  const worker = Deno.readTextFileSync(`${world.bin}/worker`).replace("\n", `\nhost=${name}\n`);
  Deno.writeTextFileSync(`${machine.bin}/worker`, worker, { mode: 0o755 });
  const dispose = machine[Symbol.asyncDispose].bind(machine);
  machine[Symbol.asyncDispose] = () => (signalAllOn(machine, "SIGKILL"), dispose());
  return machine;
}

/** All that is left of any job, here and on some hosts. */
export async function leftoversOf(world, ...machines) {
  const refs = await git(world, world.project, "for-each-ref", "--format=%(refname)", "refs/agentgrid/jobs");
  return [
    ...refs.split("\n").filter(Boolean),
    ...namesIn(`${world.state}/pools/jobs`),
    ...machines.flatMap(({ state, home }) => [
      ...namesIn(`${state}/worktrees`),
      ...namesIn(`${home}/.cache/agentgrid/pools`).flatMap((cache) =>
        namesIn(`${home}/.cache/agentgrid/pools/${cache}/agentgrid-jobs`)
      ),
    ]),
  ];
}

export async function logOf(world) {
  return (await world.json(["dispatch", "log"])).log.map(({ text }) => text).join("\n");
}

export function untilLogged(world, pattern, limitMs) {
  return until(`the log has ${pattern}`, async () => pattern.test(await logOf(world).catch(() => "")), limitMs);
}
