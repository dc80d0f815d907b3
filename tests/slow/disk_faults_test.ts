import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { declareListener, untilHeard } from "../support/bots.ts";
import { diskTest } from "../support/disk.ts";
import { until, World } from "../support/world.ts";
import { populate, runUnder, sh, WRITES } from "../support/writes.ts";

const ALL = Object.keys(WRITES);
const FULL = /disk is (not )?full/;

diskTest("on a full disk each command says so, and loses nothing", async (world) => {
  await populate(world);
  assert.deepEqual(await runUnder(world, () => world.fill(), FULL), ALL);
});

diskTest("with a read-only state folder each command says so, and loses nothing", async (world) => {
  await populate(world);
  assert.deepEqual(await runUnder(world, () => world.makeReadOnly(world.state), /read-only/), ALL);
});

const DAMAGE = {
  "state.db": ALL.filter((name) => !["config set", "init", "memory add"].includes(name)),
  "config.json": ["grid", "restore", "config set", "new"],
  "sessions/kept.json": ["restore"],
  "logs": ALL.filter((name) => name !== "init"),
  "logs/runs.jsonl": [],
};

for (const [path, stopped] of Object.entries(DAMAGE)) {
  Deno.test(`with rubbish in place of ${path}, commands work or name it, and lose nothing`, async () => {
    await using world = new World();
    await populate(world);
    const [damaged, aside] = [`${world.state}/${path}`, `${world.root}/aside`];
    async function damage() {
      await sh(world, `mkdir ${aside}; mv ${damaged}* ${aside}`);
      Deno.writeFileSync(damaged, Uint8Array.from({ length: 9000 }, (_, at) => at * 37));
      return () => sh(world, `rm ${damaged}*; mv ${aside}/* $(dirname ${damaged})`);
    }
    assert.deepEqual(await runUnder(world, damage, new RegExp(path)), stopped);
  });
}

diskTest("a merge that has no room for the checkout does not begin it", async (world) => {
  world.env.DENO_DIR = `${world.root}/cache`;
  await populate(world);
  // It packs small, so the commit fits where the file does not.
  await sh(world, `cd ${world.state}/worktrees/*; yes | head -c 2000000 >>file.txt`);
  assert.deepEqual(await runUnder(world, () => world.fill(500_000), FULL, ["merge"]), ["merge"]);
});

diskTest("a merge whose checkout fills the disk half way is rolled back", async (world) => {
  world.env.DENO_DIR = `${world.root}/cache`;
  await populate(world);
  // As with Git LFS, the file is far larger than its blob, so the room for it cannot be known beforehand.
  await sh(
    world,
    `git config filter.grow.smudge 'yes | head -c 2000000'; git config filter.grow.clean 'head -1'
    echo 'new.txt filter=grow' >.git/info/attributes`,
  );
  assert.deepEqual(await runUnder(world, () => world.fill(900_000), FULL, ["merge"]), ["merge"]);
});

diskTest("a worktree that fills the disk half way is taken back", async (world) => {
  world.env.DENO_DIR = `${world.root}/cache`;
  await populate(world);
  await sh(world, "yes | head -c 2000000 >large; git add large; git commit -qm Large");
  assert.deepEqual(await runUnder(world, () => world.fill(500_000), FULL, ["new"]), ["new"]);
});

diskTest("terminal-setup leaves tmux.conf whole on a full disk", async (world) => {
  // Deno's cache shrinks when it tidies its databases, which would make room again.
  world.env.DENO_DIR = `${world.root}/cache`;
  await sh(world, "seq 2000 | sed 's/^/# /' >~/.tmux.conf");
  await world.json(["terminal-setup", "--yes"]);
  const look = () => sh(world, "cksum ~/.tmux.conf*");
  const before = await look();
  await world.fill();
  assert.equal((await world.attempt(["terminal-setup", "--undo"])).error.code, "disk_full");
  assert.equal(await look(), before);
});

diskTest("a prompt that is queued when the disk fills goes in by itself once there is room", async (world) => {
  const log = `${world.root}/watcher.log`;
  declareListener(world);
  // The small disk hides what this process wrote in its place.
  await sh(world, `mkdir -p ${world.state}/logs; cd ${world.state}; ln -s ${log} logs`);
  await sh(world, `echo '${readText(`${world.state}/config.json`)}' >${world.state}/config.json`);
  const { panes: [bot] } = await world.json(["1x1", "bot"]);
  await world.json(["send", "1", "work"]);
  await world.untilBorder(bot.pane, "running");
  assert.equal((await world.json(["send", "1", "patient"])).results[0].delivery, "queued");

  const makeRoom = await world.fill();
  Deno.writeTextFileSync(`${world.root}/go`, "");
  await until("the watcher has failed six times", () => readText(log).match(/^agentgrid: .*full/gm)?.length >= 6);
  await makeRoom();
  await untilHeard(world, bot, /^work\npatient\n$/);
});

diskTest("a pane's log goes on once there is room again", async (world) => {
  const { panes: [{ id, pane }] } = await world.json(["1x1", "sh"]);
  const makeRoom = await world.fill();
  await world.tmux("send-keys", "-t", pane, "seq 100000", "Enter");
  await until("it has printed", async () => /^100000$/m.test(await world.tmux("capture-pane", "-p", "-t", pane)));
  await makeRoom();
  await world.tmux("send-keys", "-t", pane, "echo $((6 * 7))nd", "Enter");
  await until("that is logged", async () => /42nd/.test(await sh(world, `cat ${world.state}/agents/${id}/output.log`)));
});
