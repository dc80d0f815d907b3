import { addSilentHost, Machine } from "../../tests/support/hosts.ts";
import { BIN, World } from "../../tests/support/world.ts";
import { compare, time } from "./measure.ts";

/** Through a real sshd on loopback. The floor is what one would type: ssh, with `agentgrid status` as its command. */
export async function hosts() {
  await using local = new World();
  await using far = await Machine.join(local, "far");
  await far.json(["2x2", "cat"]);
  const ours = () => time(local, BIN, ["status", "--json", "--host", "far"]);
  const ssh = (...options) => () => time(local, "ssh", [...options, "far", "agentgrid status --json"]);
  await compare("status --host, against plain ssh", { target: 1, rounds: 21, ours, bare: ssh() });
  const shared = ssh("-oControlMaster=auto", "-oControlPersist=60", "-S", `${local.root}/socket`);
  await compare("status --host, against a shared ssh", { target: 2.5, rounds: 21, ours, bare: shared });

  using silent = new DisposableStack();
  for (const name of ["a", "b", "c", "d"]) silent.use(await addSilentHost(local, name, 2));
  await compare("four silent hosts, against one time-out", {
    target: 1.15,
    rounds: 3,
    ours: () => time(local, BIN, ["status", "--json", "--all-hosts"]),
    bare: () => 2000,
  });
}
