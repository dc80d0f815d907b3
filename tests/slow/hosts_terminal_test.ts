import assert from "node:assert/strict";
import { assertFails, Machine, WITH_SSHD } from "../support/hosts.ts";
import { openPuppets } from "../support/programs.ts";
import { editLine, git, makeRepository, start } from "../support/repository.ts";
import { Terminal } from "../support/terminal.ts";
import { until, World } from "../support/world.ts";

const clientsOf = async (world) =>
  (await world.spawn("tmux", ["list-clients", "-F", "#{pane_id}"]).finished).stdout.trim();

Deno.test("ssh asks its questions only at a terminal, and `start --host` attaches", WITH_SSHD, async () => {
  await using local = new World();
  await using far = await Machine.join(local, "far", { isKnown: false, passphrase: "open sesame" });
  const status = () => local.attempt(["status", "--host", "far"]);
  assertFails(
    await status(),
    1,
    "host_login",
    /Host key verification failed[^]*in a terminal: agentgrid hosts check far/,
  );

  await using terminal = await Terminal.open(local);
  await terminal.enter("agentgrid start --host far; echo ended=$?");
  await terminal.untilScreen(/continue connecting/);
  await terminal.enter("yes");
  await terminal.untilScreen(/Enter passphrase/);
  await terminal.enter("open sesame");
  await until("it is attached", () => clientsOf(far));
  await terminal.enter("echo home=$HOME");
  await terminal.untilScreen(new RegExp(`home=${far.home}`));
  await far.tmux("detach-client", "-s", "agentgrid");
  await terminal.untilScreen(/ended=0/);
  assert.equal((await status()).code, 0);

  await terminal.enter("clear; agentgrid monitor --host far; echo left=$?");
  await terminal.untilScreen(/Monitor[^]*No grid is open/);
  await terminal.type("q");
  await terminal.untilScreen(/left=0/);

  far.cable.cut();
  assertFails(await status(), 1, "host_login", /Permission denied/);
});

Deno.test("dash shows and steers the agents of a host, through an outage", WITH_SSHD, async () => {
  await using local = new World();
  await using far = await Machine.join(local, "far");
  await openPuppets(local);
  const [puppet] = await openPuppets(far);
  await local.json(["name", "1", "Here"]);
  await far.json(["name", "1", "There"]);
  await puppet.run("echo printed-over-there");
  await puppet.report("needs-input", "a question");

  await using terminal = await Terminal.open(local);
  await terminal.enter("agentgrid dash; echo ended=$?");
  await terminal.untilScreen(/There +far .*WAITING.*\n.*Here +local/);
  await terminal.type("g");
  await terminal.untilScreen(/printed-over-there/);
  await terminal.type("ayes\r");
  await puppet.untilTyped("yes\n");
  await terminal.untilScreen(/q quit/);
  await puppet.report("idle");
  await terminal.untilScreen(/There +far .*IDLE/);
  await terminal.type("sfrom the dashboard\r");
  await puppet.untilTyped("from the dashboard\n");

  await terminal.type("p");
  await until("its pane is shown", async () => await clientsOf(far) === puppet.pane);
  await far.tmux("detach-client", "-s", "agentgrid");
  await terminal.untilScreen(/There +far/);

  far.cable.isUnplugged = true;
  far.cable.cut();
  await terminal.untilScreen(/There +far .*UNKNOWN[^]*Host far is down/);
  far.cable.isUnplugged = false;
  await terminal.untilScreen(/There +far .*(IDLE|WORKING)/);
  await terminal.type("q");
  await terminal.untilScreen(/ended=0/);
  await until("the host has stopped", async () => (await far.serving()).length === 0);
});

Deno.test("dash shows a host's diff, merges it there, and kills its pane", WITH_SSHD, async () => {
  await using local = new World();
  await using far = await Machine.join(local, "far");
  await makeRepository(far);
  editLine((await start(far, "feature")).worktree, 1, "edited there");
  await using terminal = await Terminal.open(local);
  await terminal.enter("agentgrid dash");
  await terminal.untilScreen(/feature +far .*\+1 -1/);
  for (const [keys, pattern] of [["d", /\+edited there/], ["q", /q quit/], ["my", /Merged/], ["Ky", /1 finished/]]) {
    await terminal.type(keys);
    await terminal.untilScreen(pattern);
  }
  assert.match(await git(far, far.project, "show", "main:file.txt"), /^edited there/);
});
