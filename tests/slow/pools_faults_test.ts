import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { DISPATCH, prepare, states } from "../support/dispatch.ts";
import { WITH_SSHD } from "../support/hosts.ts";
import { joinPool, leftoversOf, logOf, signalAllOn, untilLogged } from "../support/pools.ts";
import { git, put, subjectsOf } from "../support/repository.ts";
import { until, World } from "../support/world.ts";

const TASKS = 60;
const PATIENCE_MS = 300_000;

Deno.test(
  { name: "60 tasks over three hosts, one frozen and one killed on the way, each merge once", ...WITH_SSHD },
  async () => {
    await using world = new World();
    const titles = Array.from({ length: TASKS }, (_, at) => `Task ${at + 1}`);
    await prepare(
      world,
      titles,
      // The faults come while each of the two hosts has work in hand.
      `echo "$host" >>$task
if [ $host != sound -a $(wc -l <$root/starts) -gt 15 -a ! -e $root/go ]; then
  touch $root/holds-$host; until [ -e $root/go ]; do sleep 0.1; done; echo late >>$task
fi`,
    );
    const add = ["--connect-timeout", "5"];
    await using sound = await joinPool(world, "sound");
    await using frozen = await joinPool(world, "frozen", { add });
    await using killed = await joinPool(world, "killed", { add });
    await world.json(["config", "set", "lost_after", "1s"]);
    const running = world.json([...DISPATCH, "--merge", "--retries", "0", "--on", "sound:4,frozen:4,killed:4"]);

    const holds = (name) => readText(`${world.root}/holds-${name}`) !== undefined;
    await until("both have work in hand", () => holds("frozen") && holds("killed"), PATIENCE_MS);
    frozen.cable.isFrozen = killed.cable.isUnplugged = true;
    signalAllOn(frozen, "SIGSTOP");
    killed.cable.cut();
    signalAllOn(killed, "SIGKILL");
    await untilLogged(world, /lost on frozen[^]*lost on killed|lost on killed[^]*lost on frozen/, PATIENCE_MS);
    put(world.root, { go: "" });
    signalAllOn(frozen, "SIGCONT");
    // The bytes that it has dropped would break its old connections.
    frozen.cable.cut();
    frozen.cable.isFrozen = false;

    const { report } = await running;
    assert.deepEqual(await states(world), Array(TASKS).fill("done"));
    const ids = titles.map((_, at) => `T${at + 1}`);
    const merged = (await subjectsOf(world)).flatMap((subject) => /^(T\d+):/.exec(subject)?.[1] ?? []);
    assert.deepEqual(merged.sort(), ids.toSorted());
    const changes = await git(world, world.project, "log", "--format=", "--name-only", "--no-merges", "main");
    assert.deepEqual(changes.split("\n").filter((path) => path.startsWith("T")).sort(), ids.toSorted());
    assert.deepEqual(report.tasks.filter(({ attempts }) => attempts > 1), []);
    assert.match(
      report.warnings.join("\n"),
      /Its worker on frozen came back .* kept as refs\/agentgrid\/late\//,
      await logOf(world),
    );
    assert.match(report.warnings.join("\n"), /^killed was down: /m);
    assert.match(report.warnings.join("\n"), /on killed could not be removed/);

    killed.cable.isUnplugged = false;
    await world.json(["gc"]);
    assert.deepEqual(await leftoversOf(world, sound, frozen, killed), []);
  },
);
