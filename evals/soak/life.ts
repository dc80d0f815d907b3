// One agent from its start to its last prompt: several senders, and a person who answers its dialogs.
import { setTimeout as sleep } from "node:timers/promises";
import { BIN } from "../../tests/support/world.ts";
import { AGENTS, PATIENCE_MS } from "../support/stage.ts";
import { approvalFile } from "./model.ts";

const SENDERS = 3;
const LOOK_MS = 200;
/** A dialog that is still open this long after its answer did not take the key. */
const ANSWER_AGAIN_MS = 5000;

export const isPromised = ({ reported }) => reported === "confirmed" || reported === "queued";
const isAwaited = (prompt) => isPromised(prompt) && prompt.arrivals.length === 0;
export const inOrderOfArrival = (prompts) =>
  prompts.filter(({ arrivals }) => arrivals.length > 0).sort((a, b) => a.arrivals[0] - b.arrivals[0]);

async function send(stage, { pane }, prompt) {
  const args = [
    "--json",
    "send",
    pane,
    "-",
    "--request-id",
    `soak${prompt.number}`,
    "--timeout",
    PATIENCE_MS / 1000,
  ];
  const start = () => stage.spawn(BIN, args.map(String), { stdin: prompt.text });
  const { child, finished } = start();
  if (
    prompt.killAfterMs &&
    !await Promise.race([finished, sleep(prompt.killAfterMs)])
  ) {
    try {
      child.kill("SIGKILL");
    } catch {
      // It has just ended.
    }
  }
  let { stdout, stderr, code } = await finished;
  prompt.wasKilled = code === 137;
  if (prompt.wasKilled && prompt.isRetried) {
    ({ stdout, stderr, code } = await start().finished);
  }
  if (code === 137 && !stdout) return void (prompt.reported = "nothing");
  const [result] = stdout.endsWith("}\n") && JSON.parse(stdout).results || [];
  Object.assign(prompt, {
    reported: result?.delivery ?? "error",
    reason: result ? result.reason : stdout + stderr,
  });
}

async function sender(stage, life, unsent, signal) {
  while (unsent.length > 0 && !signal.aborted) {
    const ahead = life.prompts.slice(0, -unsent.length).filter((prompt) => !prompt.reported || isAwaited(prompt));
    if (ahead.length > unsent[0].mostAhead) await sleep(LOOK_MS);
    else {
      const prompt = unsent.shift();
      await sleep(prompt.pauseMs);
      await send(stage, life, prompt);
    }
  }
}

/** Looks only at the border, since any command of ours would revive a watcher that ought to be there by itself. */
async function person(stage, life, signal) {
  for (; !signal.aborted; await sleep(LOOK_MS)) {
    const latest = inOrderOfArrival(life.prompts).at(-1);
    const dialog = latest ? !latest.toolResultAt && latest.dialog : life.trust;
    if (!dialog || Date.now() - dialog.lastAnsweredAt < ANSWER_AGAIN_MS) {
      continue;
    }
    if (await stage.format(life.pane, "#{@pane_status}") !== "needs-input") {
      continue;
    }
    await sleep(dialog.afterMs);
    dialog.answeredAt ??= Date.now();
    for (const key of dialog.keys ?? [dialog.approves ? "Enter" : "Escape"]) {
      await stage.run(["input", life.pane, "--key", key]);
    }
    dialog.lastAnsweredAt = Date.now();
  }
}

/** Resolves to false if nothing reaches the model for too long, or the time is up. */
async function runsToItsEnd(stage, life, signal) {
  const startedAt = Date.now();
  for (; !signal.aborted; await sleep(LOOK_MS)) {
    const latest = inOrderOfArrival(life.prompts).at(-1);
    const isAllIn = life.prompts.every((prompt) => prompt.reported && !isAwaited(prompt));
    if (
      isAllIn &&
      (await stage.attempt(["wait", life.pane, "--timeout", "5"])).code === 0
    ) return true;
    if (Date.now() - (latest?.arrivals[0] ?? startedAt) > PATIENCE_MS) break;
  }
  return false;
}

export async function live(stage, life, { panes, signal }) {
  const folder = life.isUntrusted ? `${stage.root}/${life.name}` : stage.project;
  if (life.isUntrusted) {
    await stage.spawn("git", ["init", "-q", folder]).finished;
    life.trust = { keys: AGENTS[life.agent].trust, afterMs: 2000 };
  }
  life.pane = (await stage.json([
    "1x1",
    life.agent,
    "--name",
    life.name,
    "--cwd",
    folder,
  ])).panes[0].pane;
  panes.add(life.pane);

  const ending = new AbortController();
  const unsent = [...life.prompts];
  const actors = Promise.all([
    person(stage, life, ending.signal),
    ...Array.from(
      { length: SENDERS },
      () => sender(stage, life, unsent, ending.signal),
    ),
  ]);
  const isWhole = await Promise.race([
    runsToItsEnd(stage, life, signal),
    actors,
  ]);
  ending.abort();
  if (!isWhole) life.stall = await stage.report();
  panes.delete(life.pane);
  await stage.tmux("kill-pane", "-t", life.pane);
  await actors.catch(() => {});
  const files = Array.from(Deno.readDirSync(folder), ({ name }) => name);
  for (const prompt of life.prompts) {
    prompt.wasApproved = files.includes(approvalFile(prompt));
  }
}
