import { readText } from "../../cli/platform/files.ts";
import { followBorder } from "../support/border_tour.ts";
import { ALL_AGENTS, Stage } from "../support/stage.ts";
import { compare, floor, percentile, printFigure, time } from "./measure.ts";

/** The hook that Claude Code runs, each time with no process of ours about, so that it has to start one. */
export async function hook() {
  await using stage = new Stage();
  const [{ pane, id }] = await stage.open("1x1", "claude");
  const env = { ...(await stage.inside(pane)).env, AGENTGRID_AGENT_ID: id };
  const atRest = (measure) => stage.untilNoWatcher().then(measure);
  await compare("a hook", {
    target: 1.5,
    rounds: 11,
    ours: () => atRest(() => time(stage, "sh", [`${stage.state}/assets/claude/scripts/wake.sh`], { env })),
    bare: () => atRest(() => floor(stage, ["set", "-p", "-t", pane, "@bare", "running"])),
  });
}

export async function borderDelay() {
  for (const agent of ALL_AGENTS) {
    await using stage = new Stage();
    const { changes } = await followBorder(stage, agent);
    const worst = Math.max(...changes.map(({ ms }) => ms));
    const each = changes.map(({ name, ms }) => `${name} ${ms.toFixed(0)}`).join(", ");
    printFigure(`border of ${agent}, worst change`, `${worst.toFixed(0)} ms`, `target 1000 ms; ${each}`, worst <= 1000);
  }
}

/** The megabytes of all that runs in the panes, with pages that processes share counted once. */
async function memoryOfPanes(stage) {
  const [, ...inPanes] = await stage.processes();
  const kilobytes = inPanes.map(({ pid }) =>
    /^Pss: +(\d+)/m.exec(readText(`/proc/${pid}/smaps_rollup`) ?? "")?.[1] ?? 0
  );
  return kilobytes.reduce((sum, one) => sum + Number(one), 0) / 1024;
}

export async function sleepers() {
  await using stage = new Stage();
  await stage.open("5x6", "bash");
  await stage.untilNoWatcher();
  const shells = await memoryOfPanes(stage);
  await stage.json(["kill", "all"]);

  await stage.open("5x6", "claude");
  await stage.json(["broadcast", "hello", "--wait"]);
  await stage.untilNoWatcher();
  const awake = await memoryOfPanes(stage);
  await stage.json(["sleep", "all"]);
  await stage.untilNoWatcher();
  const asleep = await memoryOfPanes(stage);
  const detail = `target 1x; ${asleep.toFixed(0)} MB against ${shells.toFixed(0)} MB, and ${awake.toFixed(0)} MB awake`;
  printFigure("30 sleeping agents, against 30 shells", `${(asleep / shells).toFixed(2)}x`, detail, asleep <= shells);
}

/** From the time that Claude Code stamps on the end of a turn to the exit of `wait`. */
export async function agentWaitDelay() {
  await using stage = new Stage();
  const [{ pane }] = await stage.open("1x1", "claude");
  const [file] = Array.from(Deno.readDirSync(`${stage.home}/.claude/sessions`)).filter(({ name }) =>
    name.endsWith(".json")
  );
  const delays = [];
  for (let round = 0; round < 20; round++) {
    await stage.send(pane, `round ${round} [hold]`);
    const waiting = stage.wait(pane);
    await stage.untilScreen(pane, new RegExp(`round ${round} .*word4`, "s"));
    stage.model.release();
    await waiting;
    const returnedAt = Date.now();
    delays.push(
      returnedAt - JSON.parse(Deno.readTextFileSync(`${stage.home}/.claude/sessions/${file.name}`)).statusUpdatedAt,
    );
  }
  const p95 = percentile(delays, 0.95);
  printFigure("wait after a Claude Code turn, p95", `${p95.toFixed(0)} ms`, "target 100 ms", p95 <= 100);
}
