// How time and memory grow with each kind of input that has a limit, and how soon one past its limit is refused.
import assert from "node:assert/strict";
import { writeFiles } from "../../tests/support/network.ts";
import { BIN, World } from "../../tests/support/world.ts";
import { percentile, printFigure } from "./measure.ts";

const ROUNDS = 3;
const times = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join("");
const prose = (count) => times(count, (at) => `Line ${at} of what somebody wrote.\n`);

/** `input(n)` gives the files and the command for a size. `usual` is a large everyday one. */
const INPUTS = {
  "a prompt": {
    usual: 2500,
    over: 300_000,
    before: ["1x1", "stty raw -echo; cat >/dev/null"],
    input: (n) => [{ "text": prose(n) }, "send 1 --file text"],
  },
  "a checklist": {
    usual: 1000,
    over: 25_000,
    input: (
      n,
    ) => [
      { "list.md": times(n, (at) => `- [ ] n${at}: x${at ? ` (after n${at - 1})` : ""}\n`) },
      "board import list.md",
    ],
  },
  "a config": {
    usual: 1000,
    over: 300_000,
    input: (
      n,
    ) => [
      { "../home/.agentgrid/config.json": `{"agents":{${times(n, (at) => `"a${at}":{"command":"cat"},\n`)}}}` },
      "config set theme catppuccin",
    ],
  },
  "a YAML preset": {
    usual: 10_000,
    over: 300_000,
    input: (
      n,
    ) => [
      { "p.yaml": `panes:\n- name: a\n  mission: |\n${prose(n).replace(/^(?=.)/gm, "    ")}` },
      "preset show p.yaml",
    ],
  },
  "YAML keys": {
    usual: 1000,
    over: 600_000,
    input: (n) => [{ "p.yaml": `panes: [{name: a}]\n${times(n, (at) => `key${at}: x\n`)}` }, "preset show p.yaml"],
  },
  "a note": {
    usual: 10_000,
    input: (n) => [{ "note.md": prose(n).replace(/^Line (?=\d*00 )/gm, "## ") }, "mem wrote"],
  },
  "a query": {
    usual: 150,
    over: 5000,
    input: (n) => [{ "note.md": prose(100) }, `mem ${times(n, (at) => `w${at},`)}`],
  },
  "a lesson": { usual: 2500, over: 300_000, input: (n) => [{ "text": prose(n) }, "memory add --file text"] },
};

async function measure({ before, input }, size) {
  const runs = [];
  for (let round = 0; round < ROUNDS; round++) {
    await using world = new World();
    if (before) await world.json(before);
    const [files, command] = input(size);
    writeFiles(world.project, files);
    const startedAt = performance.now();
    const { child, finished } = world.spawn(BIN, [...command.split(" "), "--json"]);
    let peak = 0;
    const sampling = setInterval(async () => {
      const status = await Deno.readTextFile(`/proc/${child.pid}/status`).catch(() => "");
      peak = Math.max(peak, Number(/VmHWM:\s+(\d+)/.exec(status)?.[1] ?? 0) / 1024);
    }, 5);
    const { code, stdout } = await finished.finally(() => clearInterval(sampling));
    runs.push({ ms: performance.now() - startedAt, peak, error: code === 0 ? undefined : JSON.parse(stdout).error });
  }
  const median = (key) => percentile(runs.map((run) => run[key]), 0.5);
  return { ms: median("ms"), peak: median("peak"), error: runs[0].error };
}

export async function growth() {
  for (const [name, kind] of Object.entries(INPUTS)) {
    const [usual, tenfold] = [await measure(kind, kind.usual), await measure(kind, kind.usual * 10)];
    assert.equal(usual.error, undefined, name);
    assert.equal(tenfold.error, undefined, name);
    const [time, memory] = [tenfold.ms / usual.ms, tenfold.peak / usual.peak];
    const detail = `target 10x; ${tenfold.ms.toFixed(0)} ms against ${usual.ms.toFixed(0)} ms; memory ${
      memory.toFixed(1)
    }x`;
    printFigure(`${name}, ten times the size`, `${time.toFixed(1)}x`, detail, Math.max(time, memory) <= 10);
    if (!kind.over) continue;
    const refused = await measure(kind, kind.over);
    assert.match(refused.error.code, /^(usage|bad_file|nothing_to_import)$/);
    const ratio = refused.ms / usual.ms;
    printFigure(
      `${name}, refused past its limit`,
      `${ratio.toFixed(1)}x`,
      "target 2x the usual size's time",
      ratio <= 2,
    );
  }
}
